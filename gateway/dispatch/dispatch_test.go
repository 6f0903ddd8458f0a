package dispatch_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// A yard is a crew with a runner that the test plays by hand.
type yard struct {
	*st.Crew
	t      *testing.T
	runner *client.Client
}

func open(t *testing.T, lease time.Duration) yard {
	t.Helper()
	t.Parallel()
	c := st.StartCrew(t, server.Options{Lease: lease})
	return yard{c, t, client.New(c.URL, c.Token(wire.Holder{Runner: "one"}))}
}

var builtin = []string{roster.HarnessBuiltin}

// A run is a lease that has reported its inbox.
type run struct {
	wire.Lease
	*st.Agent
	client *client.Client
	t      *testing.T
}

func (y yard) lease() *run {
	y.t.Helper()
	lease := st.Must(y.runner.Lease(y.t.Context(), wire.LeaseRequest{Harnesses: builtin, Seconds: 50}))(y.t)
	r := &run{lease, st.NewAgent(y.t, y.URL, lease.Token), client.New(y.URL, lease.Token), y.t}
	if lease.Inbox.Text != "" {
		r.report(wire.RunEvent{Kind: wire.EventInput, Text: lease.Inbox.Text, Through: lease.Inbox.Through})
	}
	return r
}

func (y yard) nothingToLease() {
	y.t.Helper()
	st.Same(y.t, "a lease", st.Must(y.runner.Lease(y.t.Context(), wire.LeaseRequest{Harnesses: builtin}))(y.t).Task, "")
}

func (r *run) report(e wire.RunEvent) wire.RunNews {
	r.t.Helper()
	e.Number = r.Next
	r.Next++
	return st.Must(r.client.Report(r.t.Context(), e))(r.t)
}

func (r *run) end(outcome wire.Outcome, text string) {
	r.t.Helper()
	st.Same(r.t, "ending the run", r.client.EndRun(r.t.Context(), wire.RunEnd{Outcome: outcome, Text: text}), nil)
}

// shutOut ends the test unless every door turns the run away.
func (r *run) shutOut() {
	r.t.Helper()
	st.Same(r.t, "a tool call", r.Call("tracker__get_issue", st.InScope).Status, 401)
	st.Same(r.t, "a report", st.Answer(r.client.Report(r.t.Context(), wire.RunEvent{Number: r.Next, Kind: wire.EventModel})), "401")
	st.Same(r.t, "a heartbeat", st.Answer(0, r.client.Heartbeat(r.t.Context())), "401")
	st.Same(r.t, "its end", st.Answer(0, r.client.EndRun(r.t.Context(), wire.RunEnd{Outcome: wire.RunEnded})), "401")
}

func (y yard) outcomes(task string) string {
	var all []string
	for _, r := range st.Must(y.Lead.Runs(y.t.Context(), task))(y.t) {
		all = append(all, r.Status)
	}
	return strings.Join(all, " ")
}

func TestAnIdleAgentIsNudgedOnceAndThenAPersonIsAsked(t *testing.T) {
	y := open(t, 0)
	id := y.Assign("writer", "Write it")
	y.lease().end(wire.RunEnded, "")
	nudged := y.lease()
	st.Mentions(t, nudged.Inbox.Text, "A reminder", "submit_for_approval")
	st.Same(t, "its history", len(nudged.History), 1)
	nudged.end(wire.RunEnded, "")
	stuck := y.Stands(id, wire.TaskWaitingInput)
	st.Same(t, "it needs a person", stuck.NeedsPerson && stuck.Questions[0].Stopped, true)
	y.nothingToLease()

	st.Must(y.Lead.Comment(t.Context(), id, "Go on."))(t)
	y.lease().end(wire.RunEnded, "")
	again := y.lease()
	st.Mentions(t, again.Inbox.Text, "A reminder")
	again.end(wire.RunFailed, "The provider has no such model.")
	st.Mentions(t, y.Stands(id, wire.TaskWaitingInput).Questions[0].Text, "The provider has no such model")
}

func TestAChangeSetResumesItsAgentOnce(t *testing.T) {
	y := open(t, 0)
	id := y.Assign("writer", "Write it")
	r := y.lease()
	first, second := r.Hold("tracker__create_issue", st.InScope), r.Hold("tracker__create_issue", `{"repo":"acme/app","n":2}`)
	st.Same(t, "told to stop by a hold", r.report(wire.RunEvent{Kind: wire.EventResult}).Stop, false)
	r.end(wire.RunEnded, "")
	st.Same(t, "a hold outlives its run", st.Must(y.Approve(y.Lead, first))(t).Status, "done")
	approved := st.Must(y.Lead.Run(t.Context(), r.Run))(t).Calls[2]
	st.Same(t, "and is recorded on it", fmt.Sprint(approved.HeldID, " ", approved.Outcome, " ", approved.DecidedBy), first+" done lead")
	y.Stands(id, wire.TaskWaitingChanges)
	y.nothingToLease()
	st.Must(y.Lead.Deny(t.Context(), second, "Not that."))(t)
	r = y.lease()
	st.Mentions(t, r.Inbox.Text, first, second, "Not that.")
	r.Expect("ran", "submit_for_approval", `{"headline":"Done","summary":"All"}`)
	st.Same(t, "told to stop by a submission", r.report(wire.RunEvent{Kind: wire.EventResult}).Stop, true)
	r.end(wire.RunEnded, "")
	y.nothingToLease()
	st.Same(t, "its runs", y.outcomes(id), "ended ended")
	calls := st.Must(y.Lead.Run(t.Context(), r.Run))(t).Calls
	st.Same(t, "the last one's calls", len(calls) == 1 && calls[0].Name == "submit_for_approval", true)
}

func TestADelegatorThatIgnoresItsSubtaskIsNotLeftWaiting(t *testing.T) {
	y := open(t, 0)
	id := y.Assign("writer", "Write it")
	r := y.lease()
	r.Expect("ran", "delegate", `{"agent":"analyst","title":"Part","description":"A part."}`)
	r.end(wire.RunEnded, "")
	sub := y.Stands(id, wire.TaskWaitingSubtasks).Subtasks[0]
	y.nothingToLease()
	y.Worker(sub).Expect("ran", "ask_human", `{"questions":["Which?"]}`)
	y.lease().end(wire.RunEnded, "")
	r = y.lease()
	st.Mentions(t, r.Inbox.Text, sub+" waits for you")
	r.end(wire.RunEnded, "")
	st.Same(t, "it needs a person", y.Stands(id, wire.TaskWaitingInput).NeedsPerson, true)
}

func TestNewsReachesARunUntilItIsInTheConversation(t *testing.T) {
	y := open(t, 0)
	id := y.Assign("writer", "Write it")
	r := y.lease()
	st.Must(y.Lead.Comment(t.Context(), id, "Mind the units."))(t)
	for range 2 {
		st.Mentions(t, r.report(wire.RunEvent{Kind: wire.EventModel}).Inbox.Text, "Mind the units.")
	}
	st.Must(r.client.Report(t.Context(), wire.RunEvent{Number: 2, Kind: wire.EventModel, Text: "again"}))(t)
	st.Same(t, "an event after a gap", st.Answer(r.client.Report(t.Context(), wire.RunEvent{Number: 9, Kind: wire.EventModel})), "409")
	r.report(wire.RunEvent{Kind: wire.EventSummary, Text: "So far"})
	r.end(wire.RunInterrupted, "")

	r = y.lease()
	st.Mentions(t, r.Inbox.Text, "Mind the units.")
	st.Same(t, "its history", fmt.Sprint(len(r.History), " ", r.History[0].Text), "1 So far")
	st.Same(t, "news after that", r.report(wire.RunEvent{Kind: wire.EventModel}).Inbox.Text, "")
	st.Same(t, "the transcript", len(st.Must(y.Lead.Transcript(t.Context(), id))(t).Events), 6)
}

func TestARunnerThatLostItsLeaseCanDoNothingMore(t *testing.T) {
	y := open(t, 300*time.Millisecond)
	id := y.Assign("writer", "Write it")
	take := func() *run { // without a report, which a busy machine might be too late for
		lease := st.Must(y.runner.Lease(t.Context(), wire.LeaseRequest{Harnesses: builtin, Seconds: 50}))(t)
		st.Mentions(t, lease.Inbox.Text, "Write it")
		return &run{lease, st.NewAgent(t, y.URL, lease.Token), client.New(y.URL, lease.Token), t}
	}
	silent := take()
	for range 4 {
		take()
	}
	silent.shutOut()
	st.Mentions(t, y.Reaches(id, wire.TaskWaitingInput).Questions[0].Text, "5 runs in a row were lost")
	st.Same(t, "its runs", y.outcomes(id), "lost lost lost lost lost")
	y.Ran(0)
}

func TestCancellingOrHandingOverEndsTheRunAtOnce(t *testing.T) {
	y := open(t, time.Hour)
	for _, stop := range []func(string){
		func(id string) { st.Must(y.Lead.CancelTask(t.Context(), id, ""))(t) },
		func(id string) { st.Mentions(t, y.Worker(id).Expect("ran", "check_task", `{}`).Text(), "Write it") },
	} {
		id := y.Assign("writer", "Write it")
		r := y.lease()
		beat := make(chan error)
		go func() { beat <- r.client.Heartbeat(t.Context()) }()
		stop(id)
		st.Same(t, "the heartbeat that was waiting", st.Answer(0, <-beat), "401")
		r.shutOut()
		st.Same(t, "its runs", y.outcomes(id), "cancelled")
		y.nothingToLease()
	}
}

func TestALeaseOutlivesARestartUnlessItsRunnerCannot(t *testing.T) {
	y := open(t, time.Hour)
	y.Assign("writer", "Write it")
	outside := y.lease()
	id := y.Assign("writer", "Write more")
	own := yard{y.Crew, t, client.New(y.URL, y.RunnerToken())}.lease()
	y.Restart()
	outside.Expect("ran", "tracker__get_issue", st.InScope)
	own.shutOut()
	resumed := y.lease()
	st.Same(t, "the task that goes on", resumed.Task, id)
	st.Mentions(t, resumed.History[0].Text, "Write more")
}

func TestRunnersShareTheWork(t *testing.T) {
	y := open(t, time.Hour)
	const count = 24
	var leased sync.Map
	var runners sync.WaitGroup
	for range count {
		runners.Go(func() {
			lease, err := y.runner.Lease(t.Context(), wire.LeaseRequest{Harnesses: builtin, Seconds: 50})
			if _, twice := leased.LoadOrStore(lease.Task, true); twice || err != nil || lease.Task == "" {
				t.Errorf("task %q: leased twice: %t, %v", lease.Task, twice, err)
			}
		})
	}
	for range count {
		y.Assign("writer", "Write it")
	}
	runners.Wait()
	y.Assign("writer", "Write it")
	st.Same(t, "a lease for another harness", st.Must(y.runner.Lease(t.Context(), wire.LeaseRequest{Harnesses: []string{roster.HarnessCodex}}))(t).Task, "")
	st.Same(t, "a lease for a person", st.Answer(y.Lead.Lease(t.Context(), wire.LeaseRequest{Harnesses: builtin})), "403")
	st.Same(t, "a runner's heartbeat", st.Answer(0, y.runner.Heartbeat(t.Context())), "403")
}

func TestWhatThePolicyStopsGoesOnWhenItMay(t *testing.T) {
	y := open(t, time.Hour)
	var covered []string
	for rule, edit := range map[string][]string{
		"budget.none":  {"budget_usd: 10", "budget_usd: 0"},
		"run.no_model": {`model: "maker:small", `, ""},
	} {
		id := y.Assign("writer", "Write it")
		y.Apply(y.Team(edit...))
		y.nothingToLease()
		st.Mentions(t, y.Stands(id, wire.TaskPaused).Note, rule)
		y.Apply(y.Team())
		st.Same(t, "the task that goes on", y.lease().Task, id)
		covered = append(covered, rule)
	}
	st.CoversRefusals(t, "dispatch", append(covered, "budget.spent")...) // which takes a model, and is tested with one

	id := y.Assign("writer", "Write it")
	r := y.lease()
	st.Must(y.Lead.MoveEngagement(t.Context(), "writer", "PU", "pause"))(t)
	r.Expect("refuse engagement.inactive", "tracker__get_issue", st.InScope)
	r.end(wire.RunRefused, "Your engagement is paused.")
	st.Same(t, "why it waits", y.Stands(id, wire.TaskPaused).Note, "Your engagement is paused.")
	y.nothingToLease()
	y.Enforce(st.AllowEverything)
	y.lease().end(wire.RunRefused, "There is too little left.")
	y.Stands(id, wire.TaskPaused)
	y.nothingToLease() // it would only be refused again
}

func TestARuleAboutTheRunnerDoesNotHaveItsTaskTriedForEver(t *testing.T) {
	y := open(t, time.Hour)
	y.Site(`refuse contains {"rule": "site.runners", "reason": "not on that machine"} if {
	input.kind == "run"
	input.issuer == "one"
	input.run != ""
}`)
	id := y.Assign("writer", "Write it")
	y.nothingToLease()
	// Tasks are looked at oldest first, so by the time that a later one goes on, this one has been.
	later := y.Assign("tester", "Test it")
	y.Worker(later).Expect("refuse scope.locked", "tracker__get_issue", st.InScope)
	y.Apply(y.Team("{tracker: {}}", "{tracker: {scope: [acme/app]}}"))
	y.Reaches(later, wire.TaskRunning)
	st.Mentions(t, y.Stands(id, wire.TaskPaused).Note, "not on that machine")
}

func TestAHarnessThatNeverReadsItsInboxIsNotRunForEver(t *testing.T) {
	y := open(t, time.Hour)
	id := y.Assign("writer", "Write it")
	for range 5 {
		lease := st.Must(y.runner.Lease(t.Context(), wire.LeaseRequest{Harnesses: builtin, Seconds: 50}))(t)
		st.Same(t, "ending the run", client.New(y.URL, lease.Token).EndRun(t.Context(), wire.RunEnd{Outcome: wire.RunEnded}), nil)
	}
	st.Mentions(t, y.Stands(id, wire.TaskWaitingInput).Questions[0].Text, "5 runs in a row")
}

func TestAChatsNextMessageWaitsForTheReplyToTheLast(t *testing.T) {
	y := open(t, time.Hour)
	id := st.Must(y.Lead.StartChat(t.Context(), wire.NewChat{Agent: "writer", Project: "PU", Text: "What is open?"}))(t).ID
	r := y.lease()
	st.Must(y.Lead.Comment(t.Context(), id, "And what is late?"))(t)
	st.Same(t, "news within the run", r.report(wire.RunEvent{Kind: wire.EventModel, Text: "Two items."}).Inbox.Text, "")
	r.end(wire.RunEnded, "Two items.")
	st.Mentions(t, y.lease().Inbox.Text, "And what is late?")
	st.Mentions(t, fmt.Sprint(y.Task(id).Messages), "Two items.")
}
