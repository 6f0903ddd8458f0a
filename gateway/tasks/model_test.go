//go:build !race

package tasks_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// A model is what a person would expect of one task, kept without any of its fields.
type model struct {
	ended                  wire.TaskStatus
	questions, held        int
	submissions            int
	submitted, running     bool
	halted, nudged         bool
	comment, decision, cut bool // reasons for another run
}

func (m *model) status() wire.TaskStatus {
	switch {
	case m.ended != "":
		return m.ended
	case m.submitted:
		return wire.TaskAwaitingApproval
	case m.questions > 0:
		return wire.TaskWaitingInput
	case m.running:
		return wire.TaskRunning
	case m.halted:
		return wire.TaskPaused
	case m.comment || m.cut || m.decision && m.held == 0:
		return wire.TaskQueued
	case m.held > 0:
		return wire.TaskWaitingChanges
	case m.nudged: // and idle again, so a person is asked
		m.questions++
	default:
		m.comment, m.nudged = true, true
	}
	return m.status()
}

func (m *model) hears() { m.comment, m.nudged, m.halted = true, false, false }

// A lifetime drives a stored task and its model alike. Each move is a transaction of its own.
type lifetime struct {
	*tasks.Tasks
	model
	store   *store.Store
	id, run string
}

func (l *lifetime) restart(t *rapid.T) {
	var err error
	if l.Tasks, err = tasks.Open(l.store, time.Now, func(*store.Tx, *tasks.Task) error { return nil }); err != nil {
		t.Fatal(err)
	}
}

// try makes a move, which must succeed just if it fits. Some are lost, and must then change nothing.
func (l *lifetime) try(t *rapid.T, fits bool, move func(*store.Tx) error, then func()) {
	lost := rapid.IntRange(0, 9).Draw(t, "luck") == 9
	var moved error
	err := l.store.Write(func(tx *store.Tx) error {
		if moved = move(tx); moved == nil && lost {
			return errUndo
		}
		return moved
	})
	if unfit := errors.Is(moved, tasks.ErrState) || errors.Is(moved, tasks.ErrLeaseGone); fits && moved != nil || !fits && !unfit {
		t.Fatalf("it fits: %v, but got %v in %+v", fits, moved, l.model)
	}
	if err == nil {
		then()
	}
}

func (l *lifetime) update(t *rapid.T, fits bool, change func(*tasks.Task) error, then func()) {
	l.try(t, fits && l.ended == "", func(tx *store.Tx) error { return l.Update(tx, l.id, change) }, then)
}

func (l *lifetime) start(t *rapid.T) {
	run := store.NewID()
	l.try(t, l.status() == wire.TaskQueued, func(tx *store.Tx) error {
		if err := l.StartRun(tx, tasks.Run{ID: run, Task: l.id}, tasks.NewToken()); err != nil {
			return err
		}
		return l.Update(tx, l.id, func(task *tasks.Task) error { task.Read(task.Messages); return nil })
	}, func() { l.run, l.running, l.comment, l.decision, l.cut = run, true, false, false, false })
}

func (l *lifetime) end(t *rapid.T) {
	outcome := rapid.SampledFrom([]wire.Outcome{wire.RunEnded, wire.RunEnded, wire.RunInterrupted, wire.RunRefused, wire.RunFailed}).Draw(t, "outcome")
	l.try(t, l.running, func(tx *store.Tx) error {
		return l.EndRun(tx, &tasks.Run{ID: l.run, Task: l.id}, wire.RunEnd{Outcome: outcome})
	}, func() {
		l.running, l.cut, l.halted = false, outcome != wire.RunEnded, outcome == wire.RunRefused
		if outcome == wire.RunFailed && !l.submitted {
			l.questions++
		}
	})
}

// work makes one of the moves that the policy leaves to a run that has not submitted.
func (l *lifetime) work(t *rapid.T) {
	switch move := rapid.SampledFrom([]string{"ask", "hold", "submit"}).Draw(t, "move"); {
	case !l.running || l.submitted:
		l.start(t)
	case move == "ask":
		l.update(t, true, func(task *tasks.Task) error { return task.Ask([]wire.Question{{Text: "Why?"}}) }, func() { l.questions++ })
	case move == "hold" || l.held > 0:
		l.update(t, true, func(task *tasks.Task) error { task.Holds(store.NewID()); return nil }, func() { l.held++ })
	default:
		l.update(t, true, func(task *tasks.Task) error { task.Submit("Done", "All", nil); return nil },
			func() { l.submitted, l.questions, l.submissions = true, 0, l.submissions+1 })
	}
}

func (l *lifetime) answer(t *rapid.T) {
	l.update(t, l.questions > 0, func(task *tasks.Task) error {
		return task.Answer(person, []wire.Answer{{Question: append(slices.Clone(task.Questions), wire.Question{})[0].ID, Text: "So"}})
	}, func() { l.questions--; l.hears() })
}

func (l *lifetime) decide(t *rapid.T) {
	if l.held == 0 {
		t.Skip()
	}
	l.update(t, true, func(task *tasks.Task) error { task.Decided(task.Held[0], "Approved"); return nil },
		func() { l.held, l.decision, l.nudged = l.held-1, true, false })
}

func (l *lifetime) review(t *rapid.T) {
	seen := l.submissions - rapid.IntRange(0, 1).Draw(t, "behind by")
	fits := l.submitted && seen == l.submissions
	switch rapid.SampledFrom([]string{"send back", "send back", "comment", "approve", "cancel"}).Draw(t, "verdict") {
	case "send back":
		l.update(t, fits, func(task *tasks.Task) error { return task.SendBack(person, seen, "More", false) }, func() { l.submitted = false; l.hears() })
	case "comment":
		l.update(t, true, func(task *tasks.Task) error { task.Comment(person, "A remark"); return nil }, l.hears)
	case "approve":
		l.update(t, fits, func(task *tasks.Task) error { return task.Approve(person, seen) }, func() { l.ended, l.running = wire.TaskDone, false })
	default:
		l.update(t, true, func(task *tasks.Task) error { task.Cancel(person, ""); return nil }, func() { l.ended, l.running = wire.TaskCancelled, false })
	}
}

func (l *lifetime) check(t *rapid.T) {
	task, err := l.Get(l.id)
	if err != nil {
		t.Fatal(err)
	}
	var leased bool
	_ = l.store.Write(func(tx *store.Tx) error { leased = l.CheckLease(tx, l.run) == nil; return errUndo })
	want := l.status()
	if task.Status != want || leased != l.running || want.Open() && fmt.Sprint(len(task.Questions), len(task.Held)) != fmt.Sprint(l.questions, l.held) {
		t.Fatalf("got %+v, leased: %v\nwant %s: %+v", task, leased, want, l.model)
	}
}

func TestATaskFollowsItsModelThroughLostWritesAndRestarts(t *testing.T) {
	s, err := store.Open(store.Options{Dir: t.TempDir(), MinFree: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	rapid.Check(t, func(t *rapid.T) {
		l := &lifetime{store: s, id: store.NewID(), run: "none", model: model{comment: true}}
		l.restart(t)
		if err := s.Write(func(tx *store.Tx) error {
			return l.Add(tx, &tasks.Task{ID: l.id, Mode: wire.ModeWork, Agent: "a"}, person)
		}); err != nil {
			t.Fatal(err)
		}
		t.Repeat(map[string]func(*rapid.T){
			"start": l.start, "work": l.work, "work on": l.work, "end": l.end, "answer": l.answer, "decide": l.decide, "review": l.review,
			"restart": l.restart, "": l.check,
		})
		_ = s.Write(func(tx *store.Tx) error { // so that later restarts need not read it
			return l.Update(tx, l.id, func(task *tasks.Task) error { task.Cancel(person, ""); return nil })
		})
	})
}
