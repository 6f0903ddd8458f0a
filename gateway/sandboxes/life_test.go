package sandboxes_test

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"remit/gateway/sandboxes"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/sandbox"
)

func TestATaskFollowsItsWorkspace(t *testing.T) {
	y := parallel(t)
	one := y.machine("one").start()
	task := y.done("echo work > note")
	two := y.machine("two").start()
	// Once the other has run a later task, it has passed this one over.
	passedOver := func() {
		t.Helper()
		st.Same(t, "a later task", y.result(y.begin("echo later")), "two: later")
		y.Stands(task, wire.TaskQueued)
	}

	one.stop()
	y.next(task, "cat note")
	passedOver()
	y.forget()
	passedOver()
	one.name = "renamed" // with a new token
	one.start()
	st.Same(t, "after both have restarted", y.result(task), "renamed: work")

	one.stop()
	y.lists(task, "renamed unreachable")
	y.next(task, "ls; echo again > note")
	y.Advance(4 * time.Minute)
	passedOver()
	y.Advance(2 * time.Minute)
	st.Same(t, "after a long silence", y.result(task), "two: ")

	one.start().loses(task)
	st.Same(t, "the later one is kept", two.has(task), true)
	st.Same(t, "a file", y.note(task), "again")
}

func TestARunnerThatCannotDoATaskLeavesItToOneThatCan(t *testing.T) {
	y := parallel(t)
	bare := y.machine("bare")
	bare.broken.Store(true)
	first := y.begin("echo one")
	bare.start()
	st.Same(t, "alone", y.result(first), "install bubblewrap")
	_, err := os.Stat(bare.options.Dir)
	st.Same(t, "it has made no folder", errors.Is(err, os.ErrNotExist), true)

	able := y.machine("able")
	able.most = 1
	able.start()
	st.Eventually(t, "the gateway has heard of it", func() bool { _, err := os.Stat(able.options.Dir); return err == nil })
	busy := y.begin("exec sleep 1000")
	st.Eventually(t, "it runs", func() bool { return able.has(busy) })
	waiting := y.begin("echo two")
	st.Same(t, "past its limit, or on the other", y.Task(waiting).Status, wire.TaskQueued)
	st.Must(y.boxes.Stop(t.Context(), busy, "admin"))(t)
	st.Same(t, "beside a busy one", y.result(waiting), "able: two")

	able.stop()
	y.Advance(time.Hour)
	y.next(waiting, "echo three")
	st.Same(t, "once that has gone", y.result(waiting), "install bubblewrap")
	able.start()
	y.lists(waiting, "able idle")
	y.next(waiting, "echo four")
	st.Same(t, "a run that made no sandbox moves none", y.result(waiting), "able: four")

	able.stop()
	y.Advance(time.Hour)
	bare.broken.Store(false)
	y.next(first, "echo five")
	st.Same(t, "once it is mended", y.result(first), "bare: five")
}

func TestTwoProcessesDoNotShareAFolder(t *testing.T) {
	y := parallel(t)
	one := y.machine("one").start()
	task := y.done("echo work > note")

	// The second is another gateway's, and so is all that that one has.
	elsewhere := open(t)
	two := elsewhere.machine("two")
	two.options, two.pool = one.options, one.pool
	two.start()
	refused := elsewhere.begin("echo ran")
	st.Mentions(t, elsewhere.result(refused), "another runner is using the sandbox folder", "--sandbox-dir")

	one.stop()
	elsewhere.Advance(1000 * time.Hour)
	elsewhere.next(refused, "echo ran")
	st.Same(t, "once it is free", elsewhere.result(refused), "two: ran")
	st.Same(t, "the first gateway's, in the other's list", elsewhere.listed(task), "")
	st.Must(elsewhere.Lead.CancelTask(t.Context(), refused, ""))(t)
	two.loses(refused)
	two.stop()

	one.start()
	y.next(task, "cat note")
	st.Same(t, "back at the first gateway", y.result(task), "one: work")
}

func TestSandboxesThatAreOfNoMoreUseAreRemoved(t *testing.T) {
	y := parallel(t)
	one, ctx := y.machine("one").start(), t.Context()
	waiting, closed, running := y.done("true"), y.done("true"), y.begin("exec sleep 1000")
	chat := st.Must(y.Lead.StartChat(ctx, wire.NewChat{Agent: "coder", Project: "PU", Text: "$ true"}))(t).ID
	y.result(chat)
	st.Eventually(t, "it runs", func() bool { return one.has(running) })
	for _, task := range []string{closed, running} {
		st.Must(y.Lead.CancelTask(ctx, task, ""))(t)
		one.loses(task)
	}

	// As after going back to an earlier backup.
	unknown := y.done("true")
	st.Same(t, "forgetting a task", y.Core().Store.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec("DELETE FROM tasks WHERE id = ?", unknown)
		return err
	}), nil)
	one.stop()
	st.Same(t, "dating it by the gateway's clock", os.Chtimes(one.options.Dir+"/"+unknown, time.Time{}, y.Core().Now()), nil)
	y.Restart()
	y.forget()
	y.Advance(23 * time.Hour)
	one.start()
	y.lists(unknown, "one idle")
	y.done("true")
	st.Same(t, "within a day", one.has(chat) && one.has(unknown), true)

	y.Advance(2 * time.Hour)
	y.done("true")
	one.loses(chat)
	one.loses(unknown)
	st.Same(t, "an open task's, however long it waits", one.has(waiting), true)
}

func TestStoppingKeepsTheFilesAndRemovingDoesNot(t *testing.T) {
	y := parallel(t)
	one, ctx := y.machine("one").start(), t.Context()
	task := y.begin("echo work > note; exec sleep 1000")
	st.Eventually(t, "it runs", func() bool { return y.note(task) == "work" })
	st.Same(t, "the list", y.listed(task), "one running")

	st.Same(t, "stopped", st.Must(y.boxes.Stop(ctx, task, "sam"))(t).Status, wire.SandboxIdle)
	st.Same(t, "anything runs", slices.ContainsFunc(st.Must(one.pool.List())(t), func(i sandbox.Info) bool { return i.Running }), false)
	st.Mentions(t, y.Stands(task, wire.TaskWaitingInput).Questions[0].Text, "sam stopped its sandbox")
	y.next(task, "cat note")
	st.Same(t, "the next run", y.result(task), "one: work")

	y.next(task, "echo more > note; exec sleep 1000")
	st.Eventually(t, "it runs", func() bool { return y.note(task) == "more" })
	st.Same(t, "removed", st.Must(y.boxes.Remove(ctx, task, "sam"))(t).Status, wire.SandboxRemoved)
	st.Same(t, "it is kept", one.has(task), false)
	st.Same(t, "the list", y.listed(task), "")
	_, err := y.boxes.Remove(ctx, task, "sam")
	st.Same(t, "again", err, sandboxes.ErrNoSandbox)
	y.next(task, "ls")
	st.Same(t, "the next run", y.result(task), "one: ")

	one.stop()
	_, err = y.boxes.Remove(ctx, task, "sam")
	st.Same(t, "with its runner away", errors.Is(err, sandboxes.ErrAway), true)
}
