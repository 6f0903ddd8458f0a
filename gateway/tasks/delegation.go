package tasks

import (
	"fmt"
	"slices"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// Delegate adds a sub-task, of which it is given the id, the agent, the texts and what it comes after.
func (ts *Tasks) Delegate(tx *store.Tx, parent string, sub Task) (err error) {
	var earlier *Task
	if sub.After != "" {
		if earlier, err = Load(tx, sub.After); err != nil {
			return err
		}
		if sub.Blocked = earlier.Status.Open(); earlier.Status == wire.TaskCancelled {
			return unfit("sub-task %s is cancelled, so nothing can come after it", earlier.ID)
		}
	}
	err = ts.Update(tx, parent, func(t *Task) error {
		sub.Mode, sub.Project, sub.Origin, sub.Requester = wire.ModeWork, t.Project, FromDelegation, t.Requester
		sub.Parent, sub.Delegators = t.ID, append(slices.Clone(t.Delegators), t.Agent)
		if t.Delegated++; t.HasResults {
			t.FollowUps++
		}
		t.Subtasks = append(t.Subtasks, Subtask{ID: sub.ID})
		return nil
	})
	if err == nil {
		err = ts.Add(tx, &sub, Speaker{Agent: sub.Delegator()})
	}
	if err != nil || earlier == nil || sub.Blocked {
		return err
	}
	return ts.Update(tx, sub.ID, func(t *Task) error { t.follow(earlier); return nil })
}

// A standing is what other tasks depend on.
type standing struct{ closed, waits bool }

func standingOf(t *Task) standing { return standing{!t.Status.Open(), t.Reviewer() != ""} }

// spread carries a saved change, in which those messages were added, to the tasks that it concerns.
func (ts *Tasks) spread(tx *store.Tx, t *Task, before standing, said []wire.Message) error {
	now := standingOf(t)
	news := slices.DeleteFunc(slices.Clone(said), func(m wire.Message) bool { return !concernsDelegator(t, m) })
	if t.Parent != "" && (now != before || len(news) > 0) {
		if err := ts.Amend(tx, t.Parent, func(parent *Task) error { parent.hear(t, news); return nil }); err != nil {
			return err
		}
	}
	if !now.closed || before.closed {
		return nil
	}
	for _, sub := range t.Subtasks {
		if err := ts.Amend(tx, sub.ID, func(sub *Task) error {
			if sub.Status.Open() {
				sub.Cancel(Speaker{}, fmt.Sprintf("Task %s, which it is part of, is %s.", t.ID, t.Status))
			}
			return nil
		}); err != nil {
			return err
		}
	}
	if err := ts.unblock(tx, t); err != nil {
		return err
	}
	return ts.closed(tx, t)
}

// concernsDelegator is true of what a sub-task asks of its delegator, and of what others did in its place.
func concernsDelegator(t *Task, m wire.Message) bool {
	switch m.Kind {
	case wire.MessageQuestion, wire.MessageSubmission:
		return m.Agent == t.Agent
	case wire.MessageClosed:
		return m.Agent == ""
	default:
		return false
	}
}

func (t *Task) hear(sub *Task, news []wire.Message) {
	if i := slices.IndexFunc(t.Subtasks, func(s Subtask) bool { return s.ID == sub.ID }); i >= 0 && sub.Status.Open() {
		t.Subtasks[i].Waits = sub.Reviewer() != ""
	} else if i >= 0 {
		t.Subtasks = slices.Delete(t.Subtasks, i, i+1)
	}
	t.HasResults = t.HasResults || sub.Submissions > 0
	for _, m := range news {
		switch m.Kind {
		case wire.MessageQuestion:
			m.Text = "I have questions; use answer_teammate.\n" + m.Text
		case wire.MessageSubmission:
			m.Text = "Here is my result; use review_subtask.\n" + m.Text
		default:
			m.Text = fmt.Sprintf("The sub-task is %s. %s", sub.Status, sub.Note)
		}
		if t.Status.Open() {
			t.tell(wire.Message{Kind: wire.MessageSubtask, About: sub.ID, Person: m.Person, Agent: m.Agent, Text: m.Text})
		}
	}
}

// unblock starts the sub-tasks that come after one that is done. After one that
// was cancelled they would lack what they build on, so they are cancelled too.
func (ts *Tasks) unblock(tx *store.Tx, t *Task) error {
	if t.Parent == "" {
		return nil
	}
	parent, err := Load(tx, t.Parent)
	if err != nil {
		return err
	}
	for _, sibling := range parent.Subtasks {
		next, err := Load(tx, sibling.ID)
		if err == nil && next.After == t.ID && next.Status.Open() {
			err = ts.Update(tx, next.ID, func(next *Task) error { next.follow(t); return nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Task) follow(earlier *Task) {
	if t.Blocked = false; earlier.Status != wire.TaskDone {
		t.Cancel(Speaker{}, fmt.Sprintf("Task %s, which it comes after, is %s.", earlier.ID, earlier.Status))
		return
	}
	result := fmt.Sprintf("Your task comes after mine, which is done.\n%s\n\n%s", earlier.Submission.Headline, earlier.Submission.Summary)
	t.tell(wire.Message{Kind: wire.MessageSubtask, About: earlier.ID, Agent: earlier.Agent, Text: result})
}
