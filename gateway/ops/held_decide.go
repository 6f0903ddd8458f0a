package ops

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/policy"
	"remit/gateway/wire"
)

// Approve agrees to a held call, which then runs unless it needs more approvers or has gone stale.
func (s Session) Approve(ctx context.Context, id string, a wire.Approve) (*wire.Held, error) {
	h, err := s.Gateway.Held(id)
	if err != nil {
		return nil, err
	}
	facts := with(aboutHold("held.approve", h), a)
	if facts.Decides = true; a.Always {
		// It is an approval as well, so a rule about approvals must not be passed by.
		if s.Gateway.Would(ctx, s.caller, facts.Facts).Effect == policy.Allow {
			facts.Operation = "held.always"
		} else {
			a.Always = false
		}
	}
	return s.onHold(ctx, facts, func(p *gateway.Permit) (*holds.Hold, error) {
		approval := gateway.Approval{ID: id, Digest: a.Digest}
		if a.Always {
			approval.Accepted = func(h *holds.Hold) error {
				if err := s.addStanding(p, h); err != nil {
					return fmt.Errorf("the call is approved, but the standing approval was not saved: %w", err)
				}
				return nil
			}
		}
		return s.approve(ctx, p, h, approval)
	})
}

// EditHeld approves a held call with other wording. It returns the new call that takes its place.
func (s Session) EditHeld(ctx context.Context, id string, e wire.HeldEdit) (*wire.Held, error) {
	if len(e.Wording) == 0 {
		return nil, invalid("an edit needs new wording for at least one argument")
	}
	h, err := s.Gateway.Held(id)
	if err != nil {
		return nil, err
	}
	// It is an approval as well, so a rule about approvals must not be passed by.
	if approval := with(aboutHold("held.approve", h), wire.Approve{Digest: e.Digest}); !s.would(ctx, approval) {
		if err := s.allow(ctx, approval); err != nil {
			return nil, err
		}
	}
	facts := with(aboutHold("held.edit", h), e)
	facts.Decides = true
	return s.onHold(ctx, facts, func(p *gateway.Permit) (*holds.Hold, error) {
		edit, err := s.approve(ctx, p, h, gateway.Approval{ID: id, Digest: e.Digest, Wording: e.Wording})
		if errors.Is(err, gateway.ErrUnfitEdit) {
			err = InvalidError{err}
		}
		return edit, err
	})
}

// Acknowledge records what a person found out about a held call whose outcome is unknown.
func (s Session) Acknowledge(ctx context.Context, id string, a wire.Acknowledge) (*wire.Held, error) {
	if a.Note = strings.TrimSpace(a.Note); a.Note == "" || len(a.Note) > maxDecisionNote {
		return nil, invalid("say what you found, in a note of at most %d bytes", maxDecisionNote)
	}
	h, err := s.Gateway.Held(id)
	if err != nil {
		return nil, err
	}
	return s.onHold(ctx, with(aboutHold("held.acknowledge", h), a), func(p *gateway.Permit) (*holds.Hold, error) {
		h, err := s.Gateway.Acknowledge(p, id, a.Note)
		if errors.Is(err, gateway.ErrNothingToAcknowledge) {
			err = fmt.Errorf("%w: %w", ErrConflict, err)
		}
		return h, err
	})
}

// Deny ends a held call without running it.
func (s Session) Deny(ctx context.Context, id string, d wire.Deny) (*wire.Held, error) {
	d.Note = strings.TrimSpace(d.Note)
	if err := checkNote(d.Note); err != nil {
		return nil, err
	}
	h, err := s.Gateway.Held(id)
	if err != nil {
		return nil, err
	}
	facts := with(aboutHold("held.deny", h), d)
	facts.Decides = true
	return s.onHold(ctx, facts, func(p *gateway.Permit) (*holds.Hold, error) { return s.Gateway.Deny(p, id, d.Note) })
}

const maxDecisionNote = 2000

func checkNote(note string) error {
	if strings.TrimSpace(note) == "" || len(note) > maxDecisionNote {
		return invalid("a denial needs a note, of at most %d bytes, that tells the agent what to do instead", maxDecisionNote)
	}
	return nil
}

// onHold performs an operation that ends with a hold, and shows that hold in full.
func (s Session) onHold(ctx context.Context, facts gateway.Facts, work func(*gateway.Permit) (*holds.Hold, error)) (*wire.Held, error) {
	h, err := perform(ctx, s, facts, work)
	if err != nil {
		return nil, err
	}
	return s.showHold(ctx, h)
}

// approve runs a held call once there is memory for it.
func (s Session) approve(ctx context.Context, p *gateway.Permit, h *holds.Hold, a gateway.Approval) (*holds.Hold, error) {
	done, err := s.TakeTurn(ctx, weightOf(h))
	if err != nil {
		return nil, err
	}
	defer done()
	return s.Gateway.Approve(ctx, p, a)
}
