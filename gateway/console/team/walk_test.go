//go:build !race

package team_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/runner"
	"remit/runner/scripted"
)

// script has each call that the model makes, after the words that it waits to hear.
var script = []struct{ after, tool, args string }{
	{"Settle the escalation", "read_work_item", `{"ids":["ITEM"]}`},
	{"", "ask_human", `{"questions":[
		{"question":"ITEM: after how long does an unacknowledged medium alarm escalate?","options":["2 minutes","5 minutes","10 minutes"]},
		{"question":"Who is told?"}]}`},
	{"Answer: The ward nurse", "update_field", `{"id":"ITEM","field":"title","value":"Escalate an alarm after 5 minutes","remit_reason":"As you answered."}`},
	{"approved by lead, and done", "create_document", `{"name":"Escalation","title":"Alarm escalation report","chapters":[
		{"heading":"Findings","text":"The time was missing."},{"heading":"Medium alarms","level":3,"text":"Now 5 minutes."},{"heading":"Next steps","text":"Test it."}]}`},
	{"", "submit_for_approval", `{"headline":"The escalation time is settled","summary":"**ITEM** now gives the time.\n\n- It is 5 minutes.\n- The ward nurse is told."}`},
	{"call propose_memory", "propose_memory", `{"text":"Name the source of every limit."}`},
	{"", "submit_for_approval", `{"headline":"Settled, with its source","summary":"The time is the supervisor's decision."}`},
}

// startScripted starts a workshop whose analyst follows the script about an item.
func startScripted(t *testing.T) (w *st.Workshop, item string) {
	w = st.StartWorkshop(t, standin.Options{})
	item = w.Write("requirement", "Escalate an alarm", "")
	model := httptest.NewServer(scripted.New(scripted.Options{Key: "a-dummy-key", Script: func(c scripted.Conversation) scripted.Reply {
		heard, taken := "", 0
		for _, turn := range c.Turns {
			heard, taken = heard+turn.Text, taken+len(turn.Results)
		}
		if taken == len(script) || !strings.Contains(heard, script[taken].after) {
			return scripted.Reply{Text: "I will wait."}
		}
		return scripted.Reply{Calls: []scripted.Call{{Tool: script[taken].tool, Arguments: strings.ReplaceAll(script[taken].args, "ITEM", item)}}}
	}}))
	t.Cleanup(model.Close)
	st.Must(w.Admin.SetSecret(t.Context(), "model-key", "a-dummy-key"))(t)
	provider := fmt.Sprintf("providers: [{id: maker, format: anthropic, url: %q, secret: model-key, models: {small: {input_usd: 30, output_usd: 40, max_output: 4000}}}]\n", model.URL)
	w.Apply(provider + w.Team("role: Requirements engineer,", `role: Requirements engineer, model: "maker:small",`,
		"[create_work_item,", "[ask_human, submit_for_approval, create_work_item,", "calls_per_minute: 100000,", "budget_usd: 25,"))

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		_ = runner.Run(ctx, runner.Options{URL: w.URL, Token: w.RunnerToken(), Backoff: time.Millisecond})
	})
	t.Cleanup(func() { stop(); running.Wait() })
	return w, item
}

func TestFromANewTaskToItsApproval(t *testing.T) {
	w, item := startScripted(t)
	b := ct.Open(t, w.Gateway, "lead", board)
	b.WaitText("Nothing needs you")
	b.Press("New task")
	b.Select("[name=agent]", "analyst/PU")
	b.Type("[name=title]", "Settle the escalation time")
	b.Screenshot("new-task")
	b.Press("Give the task")

	b.WaitText("analyst has 2 questions")
	id := st.Must(w.Lead.Tasks(t.Context(), wire.TaskFilter{}))(t)[0].ID
	b.WaitGone("Who is told?")
	b.Press("5 minutes")
	b.Screenshot("question")
	b.Press("Next")
	b.Type(`[name="words.q2"]`, "The ward nurse")
	b.Press("Review")
	b.WaitText("escalate? 5 minutes Who is told? The ward nurse")
	b.Press("Send answers")

	b.WaitText("As you answered.")
	st.Same(t, "the title while the change is held", w.Item(item).Title, "Escalate an alarm")
	b.Screenshot("held")
	b.Press("Approve and run")

	b.WaitText("Alarm escalation report _default/Escalation Open in Polarion Findings Medium alarms Next steps")
	st.Same(t, "the title", w.Item(item).Title, "Escalate an alarm after 5 minutes")
	st.Same(t, "the report's link", b.Eval(`document.querySelector(".outline a").href`), w.PolarionURL+"/#/project/PU/wiki/Escalation")
	b.WaitGone("Teach the agent")
	b.Type("[name=feedback]", "Name the source of the time.")
	st.Same(t, "Teach at first", b.Eval(`document.querySelector("[name=teach]").checked`), "false")
	b.Press("Teach the agent")
	b.Screenshot("result")
	b.Press("Send back")

	b.WaitText("Settled, with its source")
	b.Screenshot("memory")
	b.Press("Approve memory")
	b.WaitText("The memory is approved")
	b.Press("Approve")
	b.WaitText("Nothing needs you")
	w.Stands(id, wire.TaskDone)
	st.Same(t, "the memory", st.Must(w.Lead.Memories(t.Context(), wire.MemoryFilter{Status: wire.MemoryApproved}))(t)[0].Text, "Name the source of every limit.")

	theTaskIsOnRecord(t, w, b, id)
	stopsAreShown(t, w, b)
	anOutlineIsWhatWasWritten(t, w)
}

func theTaskIsOnRecord(t *testing.T, w *st.Workshop, b *ct.Browser, id string) {
	w.Settle(t)
	task, lead := w.Task(id), ct.As(t, w.Gateway, "lead")
	p := lead.Get("/tasks/"+task.Item).Shows("Approved result", "Findings")
	p.In("#history").Shows("lead gave the task", "analyst asked", "lead answered", "told the agent of a decision", "lead sent it back", "lead closed the task")
	p.In(fmt.Sprintf(`a[href=%q]`, w.PU.ItemURL(task.Item)))
	held := w.Ledger(wire.LedgerFilter{Task: id, Effect: "hold"})[0]
	p.In("#call-"+held.ID).Shows("update_field", "Held").In(`a[href="/ledger/` + held.ID + `"]`)
	calls := w.Ledger(wire.LedgerFilter{Task: id, Kind: "model"})
	p.In("#call-" + calls[len(calls)-1].ID + " .cost").Shows("$0.")
	p.Follow("Run 1").Shows("read_work_item", "ask_human").Lacks("update_field")

	reads := func() int { return len(w.Ledger(wire.LedgerFilter{Name: "transcript.read"})) }
	st.Same(t, "readings recorded so far", reads(), 0)
	st.Same(t, "streams on the transcript", len(p.Follow("Transcript").Shows("Calls ask_human").All("body[data-stream]")), 0)
	st.Same(t, "readings recorded", reads(), 1)

	for name, path := range map[string]string{
		"task": "/tasks/" + id, "run": "/runs/" + calls[0].Run, "transcript": "/tasks/" + id + "/transcript", "memories": "/memories",
	} {
		b.Go(path)
		b.Screenshot(name)
	}
}

func anOutlineIsWhatWasWritten(t *testing.T, w *st.Workshop) {
	id := w.Assign("tester", "Plan the tests")
	j := job{w.Worker(id), id}.do("create_document", `{"name":"Plan","chapters":[{"heading":"Scope","text":"All alarms."},{"heading":"Stray"}]}`)
	parts := regexp.MustCompile(`heading_PU-\d+`).FindAllString(j.Expect("ran", "read_document", `{"document":"_default/Plan"}`).Text(), -1)
	j.do("remove_document_part", fmt.Sprintf(`{"document":"_default/Plan","part":%q}`, parts[len(parts)-1])).do("submit_for_approval", result)
	st.Same(t, "the outline", ct.As(t, w.Gateway, "lead").Get(j.page()).In(".outline ul").Text(), "Scope")
}

func stopsAreShown(t *testing.T, w *st.Workshop, b *ct.Browser) {
	b.Go(board)
	id := w.Assign("analyst", "Something that is not in the script")
	b.WaitText("analyst has stopped")
	b.Screenshot("stopped")
	st.Must(w.Admin.EditEngagement(t.Context(), "analyst", "PU", wire.EngagementEdit{Budget: new(roster.Dollar / 100)}))(t)
	b.Type("#need-"+id+" textarea", "Try again")
	b.Press("Send answer")
	b.WaitText("analyst cannot go on")
	b.Screenshot("paused")
}
