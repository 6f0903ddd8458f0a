package gateway

import (
	"cmp"
	"errors"
	"fmt"

	"remit/gateway/holds"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/store"
)

// hold records a decision to hold together with the held call. If the same
// call is already waiting, the decision names that one.
func (g *Gateway) hold(j *judgement) (Verdict, error) {
	call := callOf(j.snapshot, j.caller, &j.facts)
	digest, err := call.DigestWith(j.in.Args)
	if err != nil {
		return Verdict{}, err
	}
	for {
		same, err := g.current(g.Holds.Same(digest))
		switch {
		case err == nil && same.Status == holds.Pending && same.Changes != j.changes.Digest:
			// It could only go stale on approval, so the new call takes its place.
			same.Status, same.Note = holds.Stale, targetChanged
			if err := g.endHold(g.noticeAbout(same, "held.replace"), same); err != nil && !errors.Is(err, holds.ErrRace) {
				return Verdict{}, err
			}
			continue
		case err == nil && same.Status.Open():
			j.heldID = same.ID
			return g.record(j, j.withChanges(ledger.Entry{}, false))
		case err != nil && !errors.Is(err, store.ErrNotFound):
			return Verdict{}, err
		case j.facts.Running: // it has ended since
			return Verdict{}, ErrFactsChanged
		}
		if verdict, err := g.addHold(j, call, digest); !errors.Is(err, holds.ErrRace) {
			return verdict, err
		}
	}
}

func (g *Gateway) addHold(j *judgement, call holds.Call, digest string) (Verdict, error) {
	args := store.NewPayload(j.in.Args.JSON())
	h := &holds.Hold{
		ID: store.NewID(), Status: holds.Pending, Call: call, Digest: digest, Args: args.Digest, Size: len(j.in.Args.JSON()),
		Changes: j.changes.Digest, Targets: targetsOf(j.in), Reason: j.facts.Reason, Findings: j.Findings, Created: j.time,
	}
	if j.caller.Task == "" { // a task's holds last as long as the task
		h.Expires = j.time.Add(j.HoldFor)
	}
	excerpt := g.packExcerpt(j.facts)
	j.heldID, h.Excerpt = h.ID, excerpt.Digest
	return g.record(j, j.withChanges(ledger.Entry{With: func(tx *store.Tx, id ledger.ID) error {
		// A denial that came while the call was being judged is for the policy to see.
		if denied, err := g.Holds.Denied(tx, h); err != nil || denied && j.facts.Denial == nil {
			return cmp.Or(err, ErrFactsChanged)
		}
		if h.Decision = int64(id); h.Excerpt != "" {
			if err := tx.PutFor(h.ID, excerpt); err != nil {
				return err
			}
		}
		return g.Holds.Add(tx, h, args)
	}}, false))
}

// supersede returns the change that withdraws the pending hold of a call that
// may now run unasked, or nil. Left pending, it could be approved and run again.
func (g *Gateway) supersede(j *judgement) func(*store.Tx, ledger.ID) error {
	h := j.facts.open
	if h == nil || h.Status != holds.Pending {
		return nil
	}
	j.heldID = h.ID
	return func(tx *store.Tx, id ledger.ID) error {
		h.Status, h.Ended = holds.Withdrawn, j.time
		h.Note = fmt.Sprintf("the agent made the call again, and it was allowed without approval in decision %d", id)
		if err := g.Holds.Save(tx, h); !errors.Is(err, holds.ErrRace) {
			return err
		}
		return ErrFactsChanged
	}
}

// Held returns a held call as it stands now.
func (g *Gateway) Held(id string) (*holds.Hold, error) { return g.current(g.Holds.Get(id)) }

// current expires a hold that is due, so that nobody acts on it between sweeps.
func (g *Gateway) current(h *holds.Hold, err error) (*holds.Hold, error) {
	if err != nil || h.Status != holds.Pending || !h.Lapsed(g.Now()) {
		return h, err
	}
	h.Status, h.Note = holds.Expired, "nobody decided it in time"
	if err = g.endHold(g.noticeAbout(h, "held.expire"), h); errors.Is(err, holds.ErrRace) {
		return g.Held(h.ID)
	}
	return h, err
}

// ExpireHolds ends the pending holds whose time is up.
func (g *Gateway) ExpireHolds() error {
	due, err := g.Holds.Due(g.Now())
	for _, h := range due {
		if _, err := g.current(h, nil); err != nil {
			return err
		}
	}
	return err
}

// recoverHolds hands the calls that were running at a crash to a person.
func (g *Gateway) recoverHolds() error {
	running, err := g.Holds.List(holds.Filter{Status: holds.Running})
	for _, h := range running {
		h.Status, h.Note = holds.Unknown, "the gateway stopped while the call was running; check whether it took effect"
		if err := g.endHold(g.noticeAbout(h, "held.recover"), h); err != nil {
			return err
		}
	}
	return err
}

func (g *Gateway) noticeAbout(h *holds.Hold, name string) Author {
	return g.Notice(ledger.Notice{Actor: Self, Name: name, Project: h.Caller.Project, HeldID: h.ID})
}

func (g *Gateway) endHold(author Author, h *holds.Hold) error {
	h.Ended = g.Now()
	return author.Commit(h.Note, func(tx *store.Tx) error { return g.Holds.Save(tx, h) })
}

// NotPendingError reports that a held call is past deciding.
type NotPendingError struct{ Hold *holds.Hold }

func (e *NotPendingError) Error() string {
	text := fmt.Sprintf("held call %s is %s, not pending", e.Hold.ID, e.Hold.Status)
	if by := e.Hold.DecidedBy(); len(by) > 0 {
		text += fmt.Sprintf("; %s decided it", by[len(by)-1])
	} else if e.Hold.ReplacedBy != "" {
		text += fmt.Sprintf("; %s reworded it as held call %s", e.Hold.Editor, e.Hold.ReplacedBy)
	}
	return text
}

// whilePending calls move with a pending hold, and again if another move came first.
func (g *Gateway) whilePending(id string, move func(*holds.Hold) error) (*holds.Hold, error) {
	for {
		h, err := g.Held(id)
		if err != nil {
			return nil, err
		}
		if h.Status != holds.Pending {
			return nil, &NotPendingError{h}
		}
		if err := move(h); !errors.Is(err, holds.ErrRace) {
			return h, err
		}
	}
}

// Deny ends a pending hold, and has the same call refused with the note for as
// long again as the hold could have waited.
func (g *Gateway) Deny(p *Permit, id, note string) (*holds.Hold, error) {
	return g.whilePending(id, func(h *holds.Hold) error {
		author := p.Author()
		h.Status, h.DeniedBy, h.Note = holds.Denied, author.Actor, policy.Clip(note)
		if !h.Expires.IsZero() {
			h.Expires = g.Now().Add(h.Expires.Sub(h.Created))
		}
		return g.endHold(author, h)
	})
}

// Withdraw ends a pending hold at its agent's wish.
func (g *Gateway) Withdraw(p *Permit, id string) (*holds.Hold, error) {
	return g.whilePending(id, func(h *holds.Hold) error {
		h.Status, h.Note = holds.Withdrawn, "the agent withdrew it"
		return g.endHold(p.Author(), h)
	})
}

// ErrNothingToAcknowledge reports a held call whose outcome is known, or has been looked into already.
var ErrNothingToAcknowledge = errors.New("there is nothing to acknowledge")

// Acknowledge notes that a person has looked into an unknown outcome, which stays unknown.
func (g *Gateway) Acknowledge(p *Permit, id, note string) (*holds.Hold, error) {
	for author := p.Author(); ; {
		h, err := g.Held(id)
		switch {
		case err != nil:
			return nil, err
		case h.Status != holds.Unknown:
			return nil, fmt.Errorf("%w: held call %s is %s", ErrNothingToAcknowledge, id, h.Status)
		case h.Acknowledged != nil:
			return nil, fmt.Errorf("%w: %s has already looked into held call %s", ErrNothingToAcknowledge, h.Acknowledged.Person, id)
		}
		h.Acknowledged = &holds.Acknowledgement{Person: author.Actor, Time: g.Now(), Note: note}
		if err := author.Commit("what they found: "+note, func(tx *store.Tx) error { return g.Holds.Save(tx, h) }); !errors.Is(err, holds.ErrRace) {
			return h, err
		}
	}
}
