//go:build !race

package tasks_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

var person = tasks.Speaker{Person: "lead"}

// A world is one person's task with all that is delegated below it. It lives in one transaction, which is undone.
type world struct {
	*tasks.Tasks
	tx   *store.Tx
	ids  []string
	next int
}

func (w *world) id() string {
	w.next++
	return fmt.Sprint("id", w.next)
}

func (w *world) all(t *rapid.T) (all []*tasks.Task) {
	for _, id := range w.ids {
		task, err := tasks.Load(w.tx, id)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, task)
	}
	return all
}

// step makes one move that a person, an agent or a runner could try. One that does not fit must change nothing.
func (w *world) step(t *rapid.T) {
	lively := slices.DeleteFunc(w.all(t), func(task *tasks.Task) bool { return task.Parent != "" && !task.Status.Open() && len(task.Held) == 0 })
	task := rapid.SampledFrom(lively).Draw(t, "task")
	if task.Status == wire.TaskQueued {
		if err := w.StartRun(w.tx, tasks.Run{ID: w.id(), Task: task.ID}, tasks.NewToken()); err != nil {
			t.Fatal(err)
		}
		return
	}
	update := func(change func(*tasks.Task) error) error { return w.Update(w.tx, task.ID, change) }
	just := func(change func(*tasks.Task)) error {
		return update(func(t *tasks.Task) error { change(t); return nil })
	}
	by := rapid.SampledFrom([]tasks.Speaker{person, {Agent: "delegator"}}).Draw(t, "by")
	moves := []func() error{
		func() error { return just(func(t *tasks.Task) { t.Comment(person, "A remark") }) },
		func() error { return just(func(t *tasks.Task) { t.Unlocked(person, "tracker", []string{"acme/app"}) }) },
		func() error { return update(func(t *tasks.Task) error { return t.Escalate(by) }) },
		func() error { return update(func(t *tasks.Task) error { return t.Approve(by, t.Submissions) }) },
		func() error {
			return update(func(t *tasks.Task) error { return t.SendBack(by, t.Submissions, "More", false) })
		},
	}
	for _, q := range task.Questions {
		moves = append(moves, func() error {
			return update(func(t *tasks.Task) error { return t.Answer(by, []wire.Answer{{Question: q.ID, Text: "So"}}) })
		})
	}
	for _, held := range task.Held {
		moves = append(moves, func() error {
			return w.Amend(w.tx, task.ID, func(t *tasks.Task) error { t.Decided(held, "Approved"); return nil })
		})
	}
	if task.Parent != "" {
		moves = append(moves, func() error { return just(func(t *tasks.Task) { t.Cancel(person, "") }) })
	}
	if task.Run != "" {
		moves = slices.Concat(w.agentsMoves(t, task, just, update), moves) // which makes those the likelier
	}
	failed, fatal := w.tx.Try(moves[rapid.IntRange(0, len(moves)-1).Draw(t, "move")])
	if fatal != nil || failed != nil && !errors.Is(failed, tasks.ErrState) {
		t.Fatal(failed, fatal)
	}
}

func (w *world) agentsMoves(t *rapid.T, task *tasks.Task, just func(func(*tasks.Task)) error, update func(func(*tasks.Task) error) error) []func() error {
	end := func() error {
		outcome := rapid.SampledFrom([]wire.Outcome{wire.RunEnded, wire.RunEnded, wire.RunRefused, wire.RunFailed, wire.RunLost}).Draw(t, "outcome")
		return w.EndRun(w.tx, &tasks.Run{ID: task.Run, Task: task.ID}, wire.RunEnd{Outcome: outcome})
	}
	moves := []func() error{func() error { return errors.Join(just(func(t *tasks.Task) { t.Read(t.Messages) }), end()) }, end}
	if task.Submission != nil {
		return moves
	}
	delegate := func() error {
		sub := tasks.Task{ID: w.id(), Agent: w.id(), After: rapid.SampledFrom(append([]tasks.Subtask{{}}, task.Subtasks...)).Draw(t, "after").ID}
		err := w.Delegate(w.tx, task.ID, sub)
		if err == nil {
			w.ids = append(w.ids, sub.ID)
		}
		return err
	}
	moves = append(moves, delegate, delegate,
		func() error {
			return update(func(t *tasks.Task) error { return t.Ask([]wire.Question{{Text: "Why?"}}) })
		},
		func() error { return just(func(t *tasks.Task) { t.AskForScope("tracker") }) },
		func() error { return just(func(t *tasks.Task) { t.Holds(w.id()) }) })
	if len(task.Held)+len(task.Subtasks) == 0 {
		submit := func() error {
			return just(func(t *tasks.Task) { t.Submit("Done", "All", []wire.Question{{Text: "Keep?"}}) })
		}
		moves = append(moves, submit, submit, submit)
	}
	return moves
}

func (w *world) check(t *rapid.T) {
	all := w.all(t)
	for _, task := range all {
		if task.Status.Open() && !willMove(all, task, len(all)) {
			t.Fatalf("nothing will ever move %s: %s", task.ID, describe(all))
		}
		var open []tasks.Subtask
		for _, sub := range all {
			if sub.Parent == task.ID && sub.Status.Open() {
				open = append(open, tasks.Subtask{ID: sub.ID, Waits: sub.Reviewer() != ""})
			}
			if sub.After == task.ID && sub.Status.Open() && sub.Blocked != task.Status.Open() {
				t.Fatalf("%s does not follow %s: %s", sub.ID, task.ID, describe(all))
			}
		}
		if !slices.Equal(open, task.Subtasks) || !task.Status.Open() && (len(open) > 0 || task.Run != "") {
			t.Fatalf("%s is out of step with its sub-tasks or its run: %s", task.ID, describe(all))
		}
	}
}

// willMove follows what a task waits for, to an agent that has work or a person who is asked.
func willMove(all []*tasks.Task, task *tasks.Task, hops int) bool {
	if task.Status == wire.TaskQueued || task.Run != "" || task.NeedsPerson() {
		return true
	}
	return hops > 0 && slices.ContainsFunc(all, func(other *tasks.Task) bool {
		awaited := task.Reviewer() != "" && other.ID == task.Parent || task.Blocked && other.ID == task.After ||
			task.Status == wire.TaskWaitingSubtasks && other.Parent == task.ID
		return awaited && other.Status.Open() && willMove(all, other, hops-1)
	})
}

func describe(all []*tasks.Task) string {
	var b strings.Builder
	for _, task := range all {
		fmt.Fprintf(&b, "\n%+v", *task)
	}
	return b.String()
}

var errUndo = errors.New("undo")

func TestNoTaskIsEverLeftWaitingForNothing(t *testing.T) {
	s, err := store.Open(store.Options{Dir: t.TempDir(), MinFree: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	ts, err := tasks.Open(s, time.Now, func(*store.Tx, *tasks.Task) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		err := s.Write(func(tx *store.Tx) error {
			w := &world{Tasks: ts, tx: tx, ids: []string{"top"}}
			if err := ts.Add(tx, &tasks.Task{ID: "top", Mode: wire.ModeWork, Agent: "manager"}, person); err != nil {
				return err
			}
			for range 100 {
				w.step(t)
				w.check(t)
			}
			return errUndo
		})
		if !errors.Is(err, errUndo) {
			t.Fatal(err)
		}
	})
}
