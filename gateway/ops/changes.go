package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// ChangeSet returns a task's open held calls in full, in order.
func (s Session) ChangeSet(ctx context.Context, id string) (*wire.ChangeSet, error) {
	t, err := s.readable(ctx, id)
	if err != nil {
		return nil, err
	}
	set := &wire.ChangeSet{ID: t.ID}
	for _, id := range t.Held {
		held, err := s.Held(ctx, id)
		if err != nil {
			return nil, err
		}
		set.Held = append(set.Held, *held)
	}
	return set, nil
}

// TaskChanges returns a task without its history, and the ids of the held calls of it that people have decided, in that order.
func (s Session) TaskChanges(ctx context.Context, id string) (_ *wire.Task, decided []string, _ error) {
	t, err := s.readable(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	messages, err := s.Gateway.Tasks.Messages(t.ID, 0)
	for _, m := range messages {
		if m.Kind == wire.MessageDecision {
			decided = append(decided, m.About)
		}
	}
	return &wire.Task{ID: t.ID, Status: t.Status, Agent: t.Agent, Project: t.Project, Title: t.Title, Held: t.Held}, decided, err
}

// ReviewChanges decides held calls of one task, in the order in which they were
// made. Each decision is judged and recorded by itself. Nothing is decided unless
// the whole request fits; if one then fails, the rest are still pending.
func (s Session) ReviewChanges(ctx context.Context, id string, r wire.ChangeSetReview) (*wire.ChangeSet, error) {
	t, err := s.readable(ctx, id)
	if err != nil {
		return nil, err
	}
	decisions := map[string]wire.HeldDecision{}
	for _, d := range r.Decisions {
		if _, twice := decisions[d.ID]; twice || (d.Digest == "") == (d.Note == "") {
			return nil, invalid("name each held call once, with its digest to approve it or else a note to deny it")
		} else if err := s.checkDecision(t, d); err != nil {
			return nil, err
		}
		decisions[d.ID] = d
	}
	for id := range r.Wording {
		if decisions[id].Digest == "" {
			return nil, invalid("there is wording for %.40q, which the review does not approve", id)
		}
	}
	set := &wire.ChangeSet{ID: t.ID}
	ctx = context.WithoutCancel(ctx) // the person has decided, whether or not they wait
	for _, id := range t.Held {
		var held *wire.Held
		switch d, decided := decisions[id]; {
		case !decided:
			continue
		case len(r.Wording[id]) > 0:
			held, err = s.EditHeld(ctx, id, wire.HeldEdit{Digest: d.Digest, Wording: r.Wording[id]})
		case d.Digest != "":
			held, err = s.Approve(ctx, id, wire.Approve{Digest: d.Digest})
		default:
			held, err = s.Deny(ctx, id, wire.Deny{Note: d.Note})
		}
		if err != nil && len(set.Held) == 0 && is[*gateway.NotPendingError](err) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%d of %d are decided, and the rest still pending; held call %s: %w", len(set.Held), len(decisions), id, err)
		}
		set.Held = append(set.Held, *held)
	}
	return set, nil
}

func (s Session) checkDecision(task *tasks.Task, d wire.HeldDecision) error {
	switch h, err := s.Gateway.Held(d.ID); {
	case errors.Is(err, store.ErrNotFound), err == nil && (h.Caller.Task != task.ID || h.Caller.Project != task.Project),
		err == nil && h.Status == holds.Pending && !slices.Contains(task.Held, d.ID):
		return fmt.Errorf("%w: %.40q is not one of the task's open held calls", ErrConflict, d.ID)
	case err != nil:
		return err
	case h.Status != holds.Pending:
		return &gateway.NotPendingError{Hold: h}
	case d.Digest == "":
		return checkNote(d.Note)
	case d.Digest != h.Seal():
		return fmt.Errorf("held call %s: %w", h.ID, gateway.ErrOtherCall)
	default:
		return nil
	}
}
