package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/gateway/ledger"
	"remit/gateway/provenance"
	"remit/gateway/wire"
)

// ItemChanges lists the calls by which agents changed an item or a document,
// oldest first, in the projects whose ledger the person may read.
func (s Session) ItemChanges(ctx context.Context, ref wire.ItemRef) ([]wire.ItemChange, error) {
	touches, err := s.touches(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.describeTouches(ctx, touches)
}

// ItemHistory is some of an item's changes, newest first.
type ItemHistory struct {
	Changes []wire.ItemChange
	Total   int
	Older   bool
	Makers  map[string]provenance.Made // by each project that has such an item; zero if no agent made it
}

// ItemHistory returns a page of [Session.ItemChanges]: those below a decision's id, or with 0 the newest.
func (s Session) ItemHistory(ctx context.Context, ref wire.ItemRef, before int64, limit int) (*ItemHistory, error) {
	touches, err := s.touches(ctx, ref)
	if err != nil {
		return nil, err
	}
	h := &ItemHistory{Total: len(touches), Makers: map[string]provenance.Made{}}
	for _, touch := range touches {
		if _, known := h.Makers[touch.Project]; !known {
			if h.Makers[touch.Project], err = provenance.Get(s.Gateway.Store, touch.Object); err != nil {
				return nil, err
			}
		}
	}
	touches = slices.DeleteFunc(touches, func(t provenance.Touch) bool { return before != 0 && t.Decision >= before })
	slices.Reverse(touches)
	h.Older = len(touches) > limit
	h.Changes, err = s.describeTouches(ctx, touches[:min(len(touches), limit)])
	return h, err
}

func (s Session) touches(ctx context.Context, ref wire.ItemRef) ([]provenance.Touch, error) {
	reach, err := s.reach(ctx, "ledger.read", ref.Project)
	if err != nil {
		return nil, err
	}
	s.flush()
	touches, err := provenance.Touches(s.Gateway.Store, ref.ID)
	return slices.DeleteFunc(touches, func(t provenance.Touch) bool { return !reach.includes(t.Project) }), err
}

func (s Session) describeTouches(ctx context.Context, touches []provenance.Touch) (changes []wire.ItemChange, _ error) {
	for _, touch := range touches {
		change, err := s.describeTouch(ctx, touch)
		if err != nil {
			return nil, err
		}
		changes = append(changes, *change)
	}
	return changes, nil
}

func (s Session) describeTouch(ctx context.Context, touch provenance.Touch) (*wire.ItemChange, error) {
	row, err := s.Gateway.Ledger.Get(ctx, ledger.ID(touch.Decision))
	if err != nil {
		return nil, err
	}
	d := row.Decision
	changes, err := s.Gateway.Changes(d.Changes)
	if err != nil {
		return nil, err
	}
	change := &wire.ItemChange{
		ID: row.ID.String(), Time: d.Time, Agent: d.Actor, Project: touch.Project, Task: d.Task, Tool: d.Name, Reason: d.Reason,
		Rules: describeFindings(d.Findings), Bundle: d.Bundle, Outcome: string(row.Status), Note: cmp.Or(row.Outcome, &ledger.Outcome{}).Note,
		Changes: slices.DeleteFunc(changes, func(c wire.Change) bool { return c.Target != touch.Label || c.Context }),
	}
	if len(d.DecidedBy) == 0 { // it may name a hold that it took the place of, which nobody approved
		return change, nil
	}
	return change, s.addApproval(change, d.HeldID)
}

func (s Session) addApproval(change *wire.ItemChange, heldID string) error {
	h, err := s.Gateway.Holds.Get(heldID)
	if err != nil {
		return err
	}
	change.Agent, change.WordedBy = h.Caller.Agent, h.Caller.Editor.Person // the actor of an edit is its editor
	held := describeHold(h)
	change.HeldID, change.HeldBecause, change.Approvals = h.ID, held.Findings, held.Approvals
	if h.Pruned() {
		change.Note = strings.TrimSpace(change.Note + " (The held call's arguments were pruned.)")
		return nil
	}
	args, err := s.Gateway.Holds.Args(h)
	if err == nil {
		change.Args = args.JSON()
	}
	return err
}
