package gateway_test

import (
	"context"
	"fmt"
	"testing"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

func named(id, tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{%q:%q}}}`, tool, args, wire.CallIDKey, id)
}

func TestARepeatedCallGetsTheRecordedOutcome(t *testing.T) {
	t.Parallel()
	c := st.StartCrew(t, server.Options{})
	worker, other := c.Worker(c.Assign("analyst", "Work")), c.Worker(c.Assign("analyst", "More"))
	c.Tracker.Handle("get_issue", func(*upstreamtest.Request) string {
		return upstreamtest.Text(fmt.Sprint("call ", len(c.Tracker.Calls())))
	})
	read, write := named("1", "tracker__get_issue", st.InScope), named("2", "tracker__create_issue", st.InScope)
	first, held := worker.Post(read).Text(), worker.Post(write).Result.Meta.Decision.HeldID
	st.Must(c.Approve(c.Lead, held))(t)
	c.Restart()
	st.Same(t, "the result", worker.Post(read).Text(), first)
	st.Same(t, "the hold, though it has run", worker.Post(write).Result.Meta.Decision.HeldID, held)
	st.Mentions(t, worker.Post(named("1", "tracker__get_issue", `{"repo":"acme/app","n":2}`)).Text(), "another call in this task has had that id")
	c.Ran(2)
	st.Same(t, "the same id in another task", other.Post(read).Text(), "call 3")
}

func TestARepeatWaitsForTheFirstEvenIfItsCallerLeft(t *testing.T) {
	t.Parallel()
	c := st.StartCrew(t, server.Options{})
	worker := c.Worker(c.Assign("analyst", "Work"))
	ctx, leave := context.WithCancel(t.Context())
	finish := make(chan struct{})
	c.Tracker.Handle("get_issue", func(*upstreamtest.Request) string {
		leave()
		<-finish
		return upstreamtest.Text("once")
	})
	call := named("1", "tracker__get_issue", st.InScope)
	if _, err := worker.Send(ctx, call); err == nil {
		t.Fatal("the first was answered")
	}
	go close(finish)
	st.Same(t, "the repeat", worker.Post(call).Text(), "once")
	c.Ran(1)
}

// A crash may come after the decision, or after the outcome, and before the result is kept.
func TestARepeatAfterACrashRunsNothingTwice(t *testing.T) {
	t.Parallel()
	c := st.StartCrew(t, server.Options{})
	task := c.Assign("manager", "Work")
	worker := c.Worker(task)
	crash := func(statement string) {
		t.Helper()
		st.Same(t, "crashing", c.Core().Store.Write(func(tx *store.Tx) error { _, err := tx.SQL.Exec(statement); return err }), nil)
	}
	const loseResults = "UPDATE calls SET call = json_remove(call, '$.result')"
	delegate, read := named("1", "delegate", `{"agent":"analyst","title":"Part","description":"A part."}`), named("2", "tracker__get_issue", st.InScope)
	worker.Post(delegate)
	worker.Post(read)
	st.Same(t, "flushing", c.Core().Flush(), nil)
	crash(loseResults)
	st.Mentions(t, worker.Post(delegate).Text(), "is done", "Sub-task "+c.Task(task).Subtasks[0])
	st.Mentions(t, worker.Post(read).Text(), "is done")

	crash("DELETE FROM ledger WHERE about = (SELECT call ->> 'decision' FROM calls WHERE id = '2')")
	st.Mentions(t, worker.Post(read).Text(), "may or may not have run")
	st.Same(t, "sub-tasks", len(c.Task(task).Subtasks), 1)
	c.Ran(1)
}
