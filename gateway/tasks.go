package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// TaskOf returns a caller's task. It is nil if there is none, or the token's is only a label.
func (g *Gateway) TaskOf(caller Caller) (*tasks.Task, error) {
	if caller.Task == "" {
		return nil, nil
	}
	t, err := g.Tasks.Get(caller.Task)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return t, err
}

func (g *Gateway) workOf(caller Caller) (*input.Work, error) {
	t, err := g.TaskOf(caller)
	if t == nil {
		return nil, err
	}
	return t.Facts(), nil
}

// fence keeps a run that has lost its lease from recording anything, and so from doing
// anything. It also has a call judged again if its task was submitted or ended meanwhile.
func (g *Gateway) fence(j *judgement) change {
	judged := j.facts.Work
	if j.caller.Agent == "" || judged == nil || j.facts.Kind == input.KindRun {
		return nil
	}
	return func(tx *store.Tx, _ ledger.ID) error {
		if j.caller.Run != "" {
			if err := g.Tasks.CheckLease(tx, j.caller.Run); err != nil {
				return err
			}
		}
		open, submitted, err := tasks.Stage(tx, j.caller.Task)
		if err == nil && (judged.Open && !open || submitted && !judged.Submitted) {
			return ErrFactsChanged
		}
		return err
	}
}

// askForScope has a task that ran into a locked connection ask for its scope.
func (g *Gateway) askForScope(j *judgement) change {
	const locked = "scope.locked"
	if w := j.facts.Work; w == nil || !w.Open || w.Mode != wire.ModeWork || j.Effect != policy.Refuse || !slices.Contains(policy.Rules(j.Findings), locked) {
		return nil
	}
	return func(tx *store.Tx, _ ledger.ID) error {
		return g.Tasks.Update(tx, j.caller.Task, func(t *tasks.Task) error { t.AskForScope(j.facts.Connection); return nil })
	}
}

// noteHold keeps a task's change set up to date, in the transaction of each move of a held call.
func (g *Gateway) noteHold(tx *store.Tx, h holds.Hold) error {
	if h.Caller.Task == "" || h.Acknowledged != nil {
		return nil
	}
	var err error
	if h.Status == holds.Pending {
		err = g.Tasks.Update(tx, h.Caller.Task, func(t *tasks.Task) error {
			if i := slices.Index(t.Held, h.Replaces); i >= 0 { // an edit keeps its original's place
				t.Held = slices.Insert(t.Held, i, h.ID)
			}
			t.Holds(h.ID)
			return nil
		})
	} else if !h.Status.Open() {
		err = g.Tasks.Amend(tx, h.Caller.Task, func(t *tasks.Task) error { t.Decided(h.ID, decisionOn(h)); return nil })
	}
	if errors.Is(err, store.ErrNotFound) { // it is only a label
		return nil
	}
	return err
}

// decisionOn says what became of a held call, or "" if the agent knows.
func decisionOn(h holds.Hold) string {
	text := outcomeOf(h)
	if text != "" && h.Replaces != "" {
		text += fmt.Sprintf("\nThis was your held call %s as %s reworded it, so do not restore your own wording. %s", h.Replaces, h.Caller.Editor.Person, h.Wording)
	}
	return text
}

func outcomeOf(h holds.Hold) string {
	call := strings.TrimSpace(h.Name() + " " + plain.Shorten(strings.Join(h.Targets, ", "), 200))
	by := strings.Join(h.DecidedBy(), " and ")
	switch {
	case by == "" && h.Status == holds.Unknown: // after a restore
		return fmt.Sprintf("%s: it no longer waits, and may or may not have run, so look before you repeat it: %s", call, h.Note)
	case by == "":
		return ""
	case h.Status == holds.Denied:
		return fmt.Sprintf("%s: denied by %s, so do not repeat it. Their note: %s", call, by, h.Note)
	case h.Status == holds.Done && h.Note == "":
		return fmt.Sprintf("%s: approved by %s, and done. check_held_call has its result.", call, by)
	case h.Status == holds.Done:
		return fmt.Sprintf("%s: approved by %s, and done. %s", call, by, h.Note)
	case h.Status == holds.Stale:
		return fmt.Sprintf("%s: not run, because %s. Make the call again if you still need it.", call, h.Note)
	case h.Status == holds.Unknown:
		return fmt.Sprintf("%s: approved by %s, but it may or may not have run, so look before you repeat it: %s", call, by, h.Note)
	default:
		return fmt.Sprintf("%s: approved by %s, but it failed: %s", call, by, h.Note)
	}
}

// withdrawHolds ends the pending holds of a task that has ended.
func (g *Gateway) withdrawHolds(tx *store.Tx, t *tasks.Task) error {
	for _, id := range t.Held {
		h, err := g.Holds.Load(tx, id)
		if err == nil && h.Status == holds.Pending {
			h.Status, h.Note, h.Ended = holds.Withdrawn, fmt.Sprintf("its task is %s", t.Status), g.Now()
			err = g.Holds.Save(tx, h)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
