package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// A person's edit never alters a held call. It makes a new one, which is judged
// within the agent's grants and recorded under the person's name, and withdraws
// the original in that decision's transaction. So of the two, at most one runs.
// An edit that cannot run leaves the original pending.

// ErrUnfitEdit marks wording that makes no call, or not the one that was shown.
var ErrUnfitEdit = errors.New("the edit was not made")

func unfitEdit(why any) error { return fmt.Errorf("%w: %v", ErrUnfitEdit, why) }

// reword approves an edit of h, and leaves that edit in h. It returns a permit if the edit is to run now.
func (g *Gateway) reword(ctx context.Context, r *resumed, editor Author, h *holds.Hold, args *input.Args, wording wire.Wording) (*Permit, error) {
	args, err := args.Reworded(wording)
	if err != nil {
		return nil, unfitEdit(err)
	}
	original := *h
	// Whoever approved the original has not seen these words.
	h.ID, h.Version, h.Replaces, h.Wording, h.Approvals = store.NewID(), 0, original.ID, describeWording(wording), nil
	h.Caller.Editor = input.Editor{Person: editor.Actor, Issuer: editor.Issuer}
	if h.Digest, err = h.DigestWith(args); err != nil {
		return nil, err
	}
	if err := g.takeUp(ctx, r, h, args); err != nil {
		return nil, err
	}
	g.addApproval(h, editor)
	j := g.judgeApproved(ctx, r, h)
	if j.Effect != policy.Allow && j.Effect != policy.Hold {
		j.heldID, j.decidedBy = "", nil
		verdict, err := g.record(j, ledger.Entry{})
		return nil, cmp.Or[error](err, &RefusedError{verdict})
	}
	if err := g.checkEdit(&original, h, j); err != nil {
		return nil, err
	}
	stored := store.NewPayload(args.JSON())
	h.Args, h.Size, h.Changes, h.Created = stored.Digest, len(args.JSON()), j.changes.Digest, j.time
	if unseen := unseenBy(h, j); j.Effect == policy.Allow {
		h.Status, h.Applied = holds.Running, h.Changes
	} else if h.Findings = append(refreshed(h.Findings, j.Findings), unseen...); len(unseen) > 0 {
		h.Approvals, j.decidedBy = nil, nil // the editor has yet to see why it is held
	}
	original.Status, original.Ended, original.ReplacedBy, original.Editor = holds.Withdrawn, j.time, h.ID, editor.Actor
	original.Note = fmt.Sprintf("%s reworded it, so do not repeat it; held call %s takes its place. %s", editor.Actor, h.ID, h.Wording)
	return g.claim(j, h, func(tx *store.Tx, id ledger.ID) error {
		h.Decision = int64(id)
		pending := *h
		pending.Status = holds.Pending
		if err := g.Holds.Add(tx, &pending, stored); err != nil {
			return err
		}
		if err := g.Holds.Save(tx, &original); err != nil || h.Status == holds.Pending {
			return err
		}
		return g.Holds.Save(tx, h)
	})
}

// checkEdit fails unless an edit differs from what its editor was shown by their words alone.
func (g *Gateway) checkEdit(original, edit *holds.Hold, j *judgement) error {
	switch same, err := g.Holds.Same(edit.Digest); {
	case err == nil && same.Replaces == original.ID:
		return holds.ErrRace // someone has just made this very edit
	case err == nil:
		return unfitEdit("held call " + same.ID + " has that wording already")
	case !errors.Is(err, store.ErrNotFound):
		return err
	case callOf(j.snapshot, edit.Caller, &j.facts) != edit.Call:
		return unfitEdit(definitionChanged)
	case j.facts.Malformed != nil:
		return unfitEdit(j.facts.Malformed)
	case !slices.Equal(targetsOf(j.in), original.Targets):
		return unfitEdit("it changes what the call acts on, and not just its wording")
	}
	fits, err := g.sameGround(original, j.facts.Changes)
	if err != nil || fits {
		return err
	}
	if now, err := g.Held(original.ID); err != nil || now.Version != original.Version {
		return cmp.Or(err, holds.ErrRace) // another person's decision has run meanwhile
	}
	if len(j.facts.Changes) == 0 {
		return unfitEdit("with that wording nothing would change, so deny the call instead")
	}
	return unfitEdit("it would replace something other than what was shown, which may have changed since the call was held")
}

// sameGround is [Gateway.followsOn] for changes whose new texts are a person's own.
func (g *Gateway) sameGround(h *holds.Hold, now []wire.Change) (bool, error) {
	shown, err := g.Changes(h.Changes)
	if err != nil || len(shown) != len(now) {
		return false, err
	}
	now = slices.Clone(now)
	for i := range now {
		if c := &now[i]; !c.Context {
			if c.New, c.NewExact = shown[i].New, shown[i].NewExact; c.Old == "" && shown[i].Old == "" {
				c.Field = shown[i].Field // a new chapter goes by its heading
			}
		}
	}
	return g.followsOn(h, now)
}

// describeWording tells an agent of the texts that took the place of its own.
func describeWording(wording wire.Wording) string {
	const room = 4000 // characters
	var parts []string
	for _, at := range slices.Sorted(maps.Keys(wording)) {
		parts = append(parts, fmt.Sprintf("%s now reads %q", at, wording[at]))
	}
	all := strings.Join(parts, "; ")
	if short := plain.Shorten(all, room); short != all {
		return short + " (read the rest where it was written)"
	}
	return all
}
