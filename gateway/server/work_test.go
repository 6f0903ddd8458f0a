package server_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/runner"
	"remit/runner/scripted"
)

// A step is a call that the scripted model makes once it has heard some words.
// In its arguments, MADE stands for the last item or sub-task that it made.
type step struct{ after, tool, args string }

var made = regexp.MustCompile(`Created (PU-\d+)|Sub-task (\w+)(?: is given|, from the agent)`)

// following returns a script that takes the steps in order, and otherwise ends its turn.
func following(steps ...step) scripted.Script {
	return func(c scripted.Conversation) scripted.Reply {
		var heard, last string
		var taken int
		for _, turn := range c.Turns {
			said := []string{turn.Text} // it names a sub-task even if a fault lost the result that did
			for _, r := range turn.Results {
				said = append(said, r.Text)
			}
			for _, match := range made.FindAllStringSubmatch(strings.Join(said, "\n"), -1) {
				last = match[1] + match[2]
			}
			heard, taken = heard+turn.Text, taken+len(turn.Results)
		}
		if taken == len(steps) || !strings.Contains(heard, steps[taken].after) {
			return scripted.Reply{Text: "I will wait."}
		}
		return scripted.Reply{Calls: []scripted.Call{{Tool: steps[taken].tool, Arguments: strings.ReplaceAll(steps[taken].args, "MADE", last)}}}
	}
}

const modelKey = "a-dummy-key"

// startModel serves a scripted model, and returns the line of a team file that makes it maker:small.
func startModel(t *testing.T, o *st.Office, format string, script scripted.Script) (*scripted.Server, string) {
	model := scripted.New(scripted.Options{Key: modelKey, Script: script})
	web := httptest.NewServer(model)
	t.Cleanup(web.Close)
	st.Must(o.Admin.SetSecret(t.Context(), "model-key", modelKey))(t)
	if strings.HasPrefix(format, "openai") {
		web.URL += "/v1"
	}
	return model, fmt.Sprintf("providers: [{id: maker, format: %s, url: %q, secret: model-key, models: {small: {input_usd: 1, output_usd: 40, max_output: 4000}}}]\n", format, web.URL)
}

// withModel gives the crew's writer a scripted model.
func withModel(t *testing.T, c *st.Crew, script scripted.Script) *scripted.Server {
	model, provider := startModel(t, c.Office, roster.FormatAnthropic, script)
	c.Apply(provider)
	return model
}

// startRunner starts the gateway's own runner, and returns how to stop it.
func startRunner(t *testing.T, g *st.Gateway) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	opts := runner.Options{URL: g.URL, Token: g.RunnerToken(), Backoff: time.Millisecond}
	running.Go(func() { _ = runner.Run(ctx, opts) }) // a restart ends its token
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func rested(t *testing.T, o *st.Office, task string) (runs []wire.Run) {
	st.Eventually(t, "no run is live", func() bool {
		runs = st.Must(o.Lead.Runs(t.Context(), task))(t)
		return !slices.ContainsFunc(runs, func(r wire.Run) bool { return r.Status == "running" })
	})
	return runs
}

func TestATaskGoesFromAssignmentToApprovalInEachFormat(t *testing.T) {
	t.Parallel()
	for _, format := range []string{roster.FormatAnthropic, roster.FormatOpenAIChat, roster.FormatOpenAIResponses, roster.FormatGoogle} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			w, ctx := st.StartWorkshop(t, standin.Options{}), t.Context()
			requirement := w.Write("requirement", "Escalate an alarm", "")
			var remembers atomic.Bool
			script := following(
				step{"Settle the escalation", "read_work_item", `{"ids":["PU-4"]}`},
				step{"", "create_work_item", `{"type":"testcase","title":"Escalation"}`},
				step{"", "ask_human", `{"questions":[{"question":"After how long?","options":["2 minutes","5 minutes"]}]}`},
				step{"Answer: 5 minutes", "update_field", `{"id":"PU-4","field":"title","value":"Escalate after 5 minutes","remit_reason":"As answered"}`},
				step{"approved by lead, and done", "submit_for_approval", `{"headline":"Settled","summary":"PU-4 has the time."}`},
				step{"Link each test", "link_work_items", `{"from":"MADE","role":"verifies","to":"PU-4"}`},
				step{"call propose_memory", "propose_memory", `{"text":"Link each test to its requirement."}`},
				step{"", "submit_for_approval", `{"headline":"Linked","summary":"MADE verifies PU-4."}`},
			)
			model, provider := startModel(t, w.Office, format, func(c scripted.Conversation) scripted.Reply {
				remembers.CompareAndSwap(false, strings.Contains(c.System, "Link e"))
				return script(c)
			})
			w.Apply(provider + w.Team("role: Requirements engineer,", `role: Requirements engineer, model: "maker:small",`,
				"[create_work_item,", "[ask_human, submit_for_approval, create_work_item,", "calls_per_minute: 100000,", "budget_usd: 5,"))
			startRunner(t, w.Gateway)

			id := w.Assign("analyst", "Settle the escalation time")
			question := w.Reaches(id, wire.TaskWaitingInput).Questions[0]
			st.Must(w.Lead.Answer(ctx, id, wire.Answer{Question: question.ID, Text: question.Options[1]}))(t)

			w.Reaches(id, wire.TaskWaitingChanges)
			held := st.Must(w.Lead.ChangeSet(ctx, id))(t).Held[0]
			st.Same(t, "the change", held.Changes[0].Old+" → "+held.Changes[0].New, w.Item(requirement).Title+" → Escalate after 5 minutes")
			st.Must(w.Lead.ReviewChanges(ctx, id, wire.HeldDecision{ID: held.ID, Digest: held.Digest}))(t)
			st.Same(t, "the title", w.Item(requirement).Title, "Escalate after 5 minutes")

			st.Same(t, "the result", w.Reaches(id, wire.TaskAwaitingApproval).Submission.Headline, "Settled")
			st.Must(w.Lead.SendBack(ctx, id, wire.TaskReview{Submission: 1, Feedback: "Link each test.", Teach: true}))(t)
			st.Same(t, "the second result", w.Reaches(id, wire.TaskAwaitingApproval).Submission.Headline, "Linked")
			st.Same(t, "links into the requirement", len(w.Item(requirement).Backlinks), 1)
			rested(t, w.Office, id)
			done := st.Must(w.Lead.ApproveTask(ctx, id, 2))(t)
			st.Same(t, "the status", done.Status, wire.TaskDone)

			total := model.Total()
			st.Same(t, "the tokens", done.Usage.Input+done.Usage.CacheRead+done.Usage.CacheWrite+done.Usage.Output, int64(total.Input+total.CacheRead+total.CacheWrite+total.Output))
			st.Same(t, "the spend", w.Budget.Spend("analyst", "PU").Spent, int64(done.Usage.Cost))
			for _, r := range model.Requests() {
				st.Same(t, "a rejection", r.Rejection, "")
			}

			// The memory reaches the next conversation, a chat, only now.
			early := remembers.Load()
			st.Must(w.Lead.ApproveMemory(ctx, st.Must(w.Lead.Memories(ctx, wire.MemoryFilter{}))(t)[0].ID, wire.MemoryEdit{Text: "Link every test."}))(t)
			chat := w.Reaches(st.Must(w.Lead.StartChat(ctx, wire.NewChat{Agent: "analyst", Project: "PU", Text: "Anything new?"}))(t).ID, wire.TaskWaitingInput)
			st.Same(t, "the memory was given before, and after", [2]bool{early, remembers.Load()}, [2]bool{false, true})
			st.Same(t, "the reply", chat.Messages[1].Text, "I will wait.")
			st.Same(t, "the spend with the chat's", w.Budget.Spend("analyst", "PU").Spent > int64(done.Usage.Cost), true)
		})
	}
}

func TestThirtyTwoRunsUseUpABudgetAndNeverPassIt(t *testing.T) {
	t.Parallel()
	c, ctx := st.StartCrew(t, server.Options{}), t.Context()
	var finishing atomic.Bool
	model := withModel(t, c, func(scripted.Conversation) scripted.Reply {
		if finishing.Load() {
			return scripted.Reply{Calls: []scripted.Call{{Tool: "submit_for_approval", Arguments: `{"headline":"Done","summary":"All"}`}}}
		}
		return scripted.Reply{OutputTokens: 2500, Calls: []scripted.Call{{Tool: "tracker__get_issue", Arguments: st.InScope}}}
	})
	budget := func(usd roster.USD) {
		st.Must(c.Admin.EditEngagement(ctx, "writer", "PU", wire.EngagementEdit{Budget: &usd}))(t)
	}
	startRunner(t, c.Gateway)
	budget(0)
	var ids []string
	for range 32 {
		ids = append(ids, c.Assign("writer", "Spend"))
	}
	for _, id := range ids {
		st.Mentions(t, c.Reaches(id, wire.TaskPaused).Note, "no budget")
	}
	st.Same(t, "requests without a budget", len(model.Requests()), 0)

	const limit = 8 * roster.Dollar
	budget(limit)
	st.Eventually(t, "every task has run into the budget", func() bool {
		return !slices.ContainsFunc(ids, func(id string) bool {
			task := c.Task(id)
			return task.Status != wire.TaskPaused || strings.Contains(task.Note, "budget.none")
		})
	})
	spend, billed := c.Budget.Spend("writer", "PU"), model.Total()
	if least := int64(billed.Input + 40*billed.Output); spend.Spent < int64(limit)*9/10 || spend.Spent > int64(limit) || spend.Spent < least || spend.Reserved != 0 {
		t.Fatalf("%+v of a budget of %d, and the provider billed at least %d", spend, limit, least)
	}

	budget(roster.USD(spend.Spent))
	late := c.Assign("writer", "Spend")
	st.Mentions(t, c.Reaches(late, wire.TaskPaused).Note, "budget.spent")
	finishing.Store(true)
	budget(100 * roster.Dollar)
	for _, id := range append(ids, late) {
		c.Reaches(id, wire.TaskAwaitingApproval)
	}
}

func TestPausingStopsTheNextCall(t *testing.T) {
	t.Parallel()
	c := st.StartCrew(t, server.Options{})
	var paused sync.Once
	read := scripted.Call{Tool: "tracker__get_issue", Arguments: st.InScope}
	model := withModel(t, c, func(conversation scripted.Conversation) scripted.Reply {
		if len(conversation.Turns) == 1 {
			return scripted.Reply{Calls: []scripted.Call{read, read}}
		}
		return scripted.Reply{Calls: []scripted.Call{{Tool: "submit_for_approval", Arguments: `{"headline":"Done","summary":"All"}`}}}
	})
	c.Tracker.Handle("get_issue", func(r *upstreamtest.Request) string {
		paused.Do(func() { _, _ = c.Lead.MoveEngagement(r.Context(), "writer", "PU", "pause") })
		return upstreamtest.Text("An issue.")
	})
	startRunner(t, c.Gateway)
	id := c.Assign("writer", "Read twice")
	st.Mentions(t, c.Reaches(id, wire.TaskPaused).Note, "paused")
	c.Ran(1)
	st.Same(t, "requests to the model", len(model.Requests()), 1)
	st.Must(c.Lead.MoveEngagement(t.Context(), "writer", "PU", "resume"))(t)
	c.Reaches(id, wire.TaskAwaitingApproval)
}
