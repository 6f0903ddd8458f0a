//go:build !race

package team_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/holds"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

func TestOnTheBoard(t *testing.T) {
	c := open(t)
	for _, test := range []struct {
		name string
		run  func(t *testing.T, c crew, lead *ct.Client)
	}{
		{"a form with an error keeps what was typed", formsKeepWhatWasTyped},
		{"two people answering get one outcome", twoPeopleAnswer},
		{"two people reviewing get one outcome", twoPeopleReview},
		{"an approval is of the submission that was read", approvalNamesItsSubmission},
		{"open decisions are answered or approved as they are", openDecisions},
		{"two people deciding a memory get one outcome", twoPeopleDecideAMemory},
		{"a system can be left locked", leftLocked},
		{"what others decide is not offered", othersOnlyRead},
		{"text stays text", textStaysText},
		{"an unknown outcome needs a person", unknownOutcome},
		{"an admin hands a task to its outside client", handOver},
		{"a held call may ask for someone else, or be kept from them", siteRules},
		{"a long trace comes a page at a time", longTrace},
		{"a long queue has a few boxes and lists the rest", longQueue},
	} {
		t.Run(test.name, func(t *testing.T) {
			defer c.clear()
			test.run(t, c, ct.As(t, c.Gateway, "lead"))
		})
	}
}

func formsKeepWhatWasTyped(t *testing.T, c crew, lead *ct.Client) {
	p := lead.Get(board).Submit("Give the task", "agent", "analyst/PU", "title", strings.Repeat("long ", 200), "description", "Every alarm")
	p.Is(http.StatusUnprocessableEntity).In("#new-task[open]").Shows("the limit is 500", "Every alarm").In("option[selected]").Shows("analyst")

	asked := c.start("analyst", "Ask").do("ask_human", twoQuestions)
	lead.Get(board).In(asked.box()).Submit("Send answers").Is(http.StatusUnprocessableEntity).Shows("Pick an option, or write an answer.")

	j := c.start("analyst", "Submit").do("submit_for_approval", result)
	lead.Get(board).In(j.box()).Submit("Send back").Is(http.StatusUnprocessableEntity).Shows("The feedback cannot be empty.")
	p = lead.Get(j.page()).Submit("Approve", "feedback", "Add the units").Is(http.StatusUnprocessableEntity)
	p.Shows("the agent does not read an approval").In("[name=feedback]").Shows("Add the units")
	c.Stands(j.id, wire.TaskAwaitingApproval)
	p.Submit("Send back").Is(http.StatusOK)
	if news := j.news(); !strings.Contains(news, "Add the units") || strings.Contains(news, "Teach, from") {
		t.Errorf("without Teach, the agent is told: %s", news)
	}

	lead.Get(j.page()).Submit("Send comment", "text", "Use SI").In("#history").Shows("lead commented", "Use SI")
	lead.Get(j.page()).Submit("Cancel the task", "text", "Not needed").Shows("This task was cancelled. Not needed").Lacks("Send comment")
}

// race has the lead and the deputy act at once on a page that both have open, and returns who won and what the other is shown.
func race(t *testing.T, c crew, path string, act func(person string, p *ct.Page) *ct.Page) (winner string, lost *ct.Page) {
	people := []string{"lead", "deputy"}
	pages := []*ct.Page{ct.As(t, c.Gateway, people[0]).Get(path), ct.As(t, c.Gateway, people[1]).Get(path)}
	var both sync.WaitGroup
	for i, person := range people {
		both.Go(func() { pages[i] = act(person, pages[i]) })
	}
	both.Wait()
	won := slices.IndexFunc(pages, func(p *ct.Page) bool { return p.Status == http.StatusOK })
	if won < 0 {
		t.Fatalf("neither succeeded: %s", pages[0].Text())
	}
	return people[won], pages[1-won].Is(http.StatusConflict)
}

func twoPeopleAnswer(t *testing.T, c crew, _ *ct.Client) {
	j := c.start("analyst", "Ask").do("ask_human", twoQuestions)
	winner, lost := race(t, c, board, func(person string, p *ct.Page) *ct.Page {
		return p.Submit("Send answers", "option.q1", "5 minutes", "words.q1", "at night", "words.q2", "Ask "+person)
	})
	lost.Shows("Nothing was sent, because "+winner+" has already answered it.", "You had answered: 5 minutes at night Ask ")
	news := j.news()
	st.Mentions(t, news, "Answer: 5 minutes\n  at night", "Answer: Ask "+winner)
	st.Same(t, "answers that the agent is told", strings.Count(news, "An answer, from"), 1)
}

func twoPeopleReview(t *testing.T, c crew, lead *ct.Client) {
	j := c.start("analyst", "Submit").do("submit_for_approval", result)
	winner, lost := race(t, c, board, func(_ string, p *ct.Page) *ct.Page { return p.Submit("Approve") })
	lost.Shows("Nothing was sent, because " + winner + " has already approved it.")
	st.Same(t, "messages", len(c.Stands(j.id, wire.TaskDone).Messages), 3)

	j = c.start("analyst", "Submit").do("submit_for_approval", result)
	late := lead.Get(j.page())
	ct.As(t, c.Gateway, "deputy").Get(board).Submit("Approve").Is(http.StatusOK)
	late.Submit("Send back", "feedback", "Too short").Is(http.StatusConflict).Shows("deputy has already approved it", "which was not sent Too short")
}

func approvalNamesItsSubmission(t *testing.T, c crew, lead *ct.Client) {
	j := c.start("analyst", "Submit").do("submit_for_approval", result)
	late := lead.Get(board)
	ct.As(t, c.Gateway, "deputy").Get(board).Submit("Send back", "feedback", "Again")
	j.do("submit_for_approval", `{"headline":"Something else","summary":"New."}`)
	late.Submit("Approve").Is(http.StatusConflict).Shows("deputy has already sent it back", "Something else")
	c.Stands(j.id, wire.TaskAwaitingApproval)
}

func openDecisions(t *testing.T, c crew, lead *ct.Client) {
	const undecided = `{"headline":"Nearly","summary":"One thing is open.","questions":[{"question":"Which unit?","options":["ml","l"]}]}`
	j := c.start("analyst", "Submit").do("submit_for_approval", undecided)
	lead.Get(board).Shows("1 open decision", "Which unit?").Submit("Send answer", "option.q1", "ml").Shows("Nothing needs you")
	st.Mentions(t, j.news(), "Answer: ml", "submit again")
	j.do("submit_for_approval", undecided)
	lead.Get(board).Submit("Approve as is")
	c.Stands(j.id, wire.TaskDone)
}

func twoPeopleDecideAMemory(t *testing.T, c crew, lead *ct.Client) {
	j := c.start("analyst", "Learn")
	c.memory(j, "Be brief.")
	late := lead.Get(j.page())
	ct.As(t, c.Gateway, "deputy").Get(board).Submit("Reject").Is(http.StatusOK)
	late.Submit("Approve memory").Is(http.StatusConflict).Shows("Deputy has already decided on this memory, and it is rejected.")

	lead.Get("/memories").Lacks("Be brief.").Follow("Rejected").Submit("Approve after all")
	lead.Get("/memories").Shows("Be brief.", "approved by lead").Submit("Take out of use").Lacks("Be brief.")

	id := c.memory(j, "Be long.")
	lead.Post("/memories/"+id+"/approve", url.Values{"seen": {"proposed"}, "text": {"Be long."}, "for": {"all"}}).Is(http.StatusUnprocessableEntity)
	lead.Get(board).Submit("Approve memory", "text", "Be thorough.", "for", "team")
	st.Mentions(t, c.start("tester", "Work").news(), "- Be thorough.")
}

func leftLocked(t *testing.T, c crew, lead *ct.Client) {
	j := c.locked("Test")
	late := lead.Get(board).Follow("Show what tracker offers")
	late.Submit("Grant access").Is(http.StatusUnprocessableEntity).Shows("Say what the agent may work on")
	lead.Post(j.page()+"/access", url.Values{"question": {"q1"}, "scope": {"acme/secrets"}}).Is(http.StatusUnprocessableEntity).Shows("does not offer")

	// The refusal comes while the grant is being checked against the system's options.
	refusal := lead.Get(board)
	c.Tracker.Handle("list_repos", func(*upstreamtest.Request) string {
		refusal.Submit("Leave it locked")
		return upstreamtest.Text(`{"repos":[{"name":"acme/app"}]}`)
	})
	late.Submit("Grant access", "scope", "acme/app").Is(http.StatusConflict).Shows("lead has already answered it")
	st.Mentions(t, j.news(), "tracker stays locked")
	j.Expect("refuse scope.locked", "tracker__get_issue", st.InScope)
}

func othersOnlyRead(t *testing.T, c crew, _ *ct.Client) {
	j := c.start("analyst", "Trace the hazards").do("submit_for_approval", result)
	for _, person := range []string{"member", "auditor"} {
		reader := ct.As(t, c.Gateway, person)
		reader.Get("/").Shows("Nothing needs you").In("#others").Follow("Trace the hazards").Shows("It is settled", "supervisor or a deputy").Lacks("Send back", "Cancel this task")
	}
	ct.As(t, c.Gateway, "auditor").Get(j.page()).Lacks("Send comment")
	c.Apply("people: [{id: newcomer}]")
	ct.As(t, c.Gateway, "newcomer").Get("/").Is(http.StatusOK).Shows("You are in no project yet")
}

func textStaysText(t *testing.T, c crew, lead *ct.Client) {
	const hostile = `"><img src=x onerror=alert(1)></textarea><script>alert(1)</script>`
	quoted := fmt.Sprintf("%q", hostile)
	asked := c.start("analyst", hostile).do("ask_human", `{"questions":[{"question":`+quoted+`,"options":[`+quoted+`,"a\u202eb"]}]}`)
	submitted := c.start("analyst", "Submit")
	memory := c.memory(submitted, hostile)
	submitted.do("submit_for_approval", `{"headline":`+quoted+`,"summary":`+quoted+`}`)
	for _, path := range []string{board, asked.page(), submitted.page(), "/tasks", "/memories?status=proposed"} {
		st.Same(t, "elements made on "+path, len(lead.Get(path).Is(http.StatusOK).Shows(hostile).All("main img, main script")), 0)
	}
	lead.Get(board).In(asked.box()).Shows("aU+202Eb")
	lead.Get(board).In("#memory-" + memory).Submit("Reject")
}

func unknownOutcome(t *testing.T, c crew, lead *ct.Client) {
	id := c.Agent("analyst", "PU").Hold("tracker__create_issue", st.InScope)
	h := st.Must(c.Core().Holds.Get(id))(t)
	move := func() {
		st.Must(0, c.Core().Store.Write(func(tx *store.Tx) error { return c.Core().Holds.Save(tx, h) }))(t)
	}
	for _, h.Status = range []holds.Status{holds.Running, holds.Unknown} {
		move()
	}
	lead.Get(board).In("#needs #need-" + id).Shows("tracker__create_issue")
	h.Acknowledged = &holds.Acknowledgement{Person: "lead"}
	move()
	lead.Get(board).Shows("Nothing needs you")
}

func handOver(t *testing.T, c crew, lead *ct.Client) {
	id := c.Assign("intern", "Sort the backlog")
	lead.Get(board).Shows("Waiting for an outside client").Lacks("Make its token")
	ct.As(t, c.Gateway, "admin").Get(board).In("#needs").Submit("Make its token").Is(http.StatusOK)
	c.Stands(id, wire.TaskRunning)
}

func siteRules(t *testing.T, c crew, lead *ct.Client) {
	c.Apply("people: [{id: guard, roles: [security]}]")
	c.Site(`hold contains {"rule": "site.guarded", "reason": "ask security", "approvers": {"count": 1, "role": "security"}} if {
		input.kind == "tool"
		input.tool == "tracker__get_issue"
	}
	refuse contains {"rule": "site.closed", "reason": "not for members"} if {
		input.operation == "held.read"
		input.person.id == "member"
		input.held.tool
	}`)
	defer c.Site("")
	j := c.start("analyst", "Read")
	j.Hold("tracker__get_issue", st.InScope)
	loose := c.Agent("analyst", "PU").Hold("tracker__create_issue", st.InScope)
	p := ct.As(t, c.Gateway, "guard").Get(board)
	p.In("#needs " + j.box()).Shows("Approve and run")
	p.In("#others").Shows("tracker__create_issue")
	ct.As(t, c.Gateway, "member").Get(board).Is(http.StatusOK).Lacks("tracker__create_issue")
	lead.Get(board).In("#need-"+loose).Submit("Deny", "note", "No")
}

func longTrace(t *testing.T, c crew, lead *ct.Client) {
	j := c.start("analyst", "Read")
	for range 27 {
		j.do("tracker__get_issue", st.InScope)
	}
	p := lead.Get(j.page()).In("#trace")
	st.Same(t, "the latest calls", len(p.All("li")), 25)
	st.Same(t, "the older calls", len(p.Follow("Older").All("#trace li")), 2)
}

func longQueue(t *testing.T, c crew, lead *ct.Client) {
	first := c.start("analyst", "The oldest")
	second := c.start("analyst", "Asks first").do("ask_human", twoQuestions)
	first.Hold("tracker__create_issue", st.InScope)
	var ids []string
	for i, agent := 0, c.Agent("analyst", "PU"); i < 22; i++ {
		ids = append(ids, agent.Hold("tracker__create_issue", fmt.Sprintf(`{"repo":"acme/app","n":%d}`, i)))
	}
	st.Must(c.Lead.Comment(t.Context(), first.id, "A comment does not cost a task its place."))(t)

	p := lead.Get(board).In("#needs").Shows("Needs you 24")
	st.Same(t, "the boxes", len(p.All("#needs > article")), 5)
	p.In(second.box() + " + " + first.box() + " + #need-" + ids[0])
	p.In("li:first-child#row-" + ids[21])
	st.Same(t, "the rows", len(p.All("li[id^=row-]")), 15)
	st.Same(t, "the older rows", len(p.Follow("Older").All("li[id^=row-]")), 4)

	lead.Get("/tasks?status=needs_person").In("tbody").Shows("The oldest", "Asks first").Lacks("Submit")
	lead.Get("/tasks?status=closed&project=PU").In("tbody").Shows("Submit").Lacks("The oldest")
}
