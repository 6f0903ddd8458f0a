package gateway

import (
	"context"
	"errors"
	"slices"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// ErrOtherCall reports an approval that names another call than the one held.
var ErrOtherCall = errors.New("the digest is not that of the held call; look at it again before you approve it")

// Approval is a person's agreement to one held call.
type Approval struct {
	ID     string
	Digest string // of the call that the person saw

	// Accepted, if set, is called once the approval stands, before the call runs.
	Accepted func(*holds.Hold) error
}

// Approve adds the approval of the person who has p, and judges the held call
// again under today's bundle and roster. The hold that it returns has run, or
// is stale, or is still pending for want of more approvers.
func (g *Gateway) Approve(ctx context.Context, p *Permit, a Approval) (*holds.Hold, error) {
	var action Action
	var facts Facts
	defer func() { facts.release() }()
	var permit *Permit // the held call's own, once it is claimed
	h, err := g.whilePending(a.ID, func(h *holds.Hold) error {
		if h.Seal() != a.Digest {
			return ErrOtherCall
		}
		var err error
		if action, err = g.resume(ctx, h); err != nil {
			return err
		}
		facts.release() // those of an attempt that lost a race
		snapshot := g.Roster()
		if facts, err = action.Facts(ctx, snapshot); err != nil {
			return err
		}
		if facts.Work, err = g.workOf(h.Caller); err != nil {
			return err
		}
		if h.Lapsed(g.Now()) { // the server was slow to answer
			return holds.ErrRace
		}
		author := p.Author()
		h.Approvals = slices.DeleteFunc(h.Approvals, func(earlier holds.Approval) bool { return earlier.Person == author.Actor })
		h.Approvals = append(h.Approvals, holds.Approval{Person: author.Actor, Issuer: author.Issuer, Time: g.Now()})
		permit, err = g.judgeAgain(ctx, snapshot, h, facts)
		return err
	})
	if err != nil {
		return nil, err
	}
	if a.Accepted != nil && h.Status != holds.Stale {
		err = a.Accepted(h)
	}
	if permit != nil {
		// A claimed call is the gateway's to finish, whether or not the person waits.
		result, runErr := action.Run(context.WithoutCancel(ctx), permit)
		h = g.finish(*h, permit, result, runErr)
	}
	return h, err
}

// judgeAgain moves h as the new decision says, in that decision's transaction.
// It returns a permit if the move was to running.
func (g *Gateway) judgeAgain(ctx context.Context, snapshot *roster.Snapshot, h *holds.Hold, facts Facts) (*Permit, error) {
	facts.Reason, facts.Approval = h.Reason, &input.Approval{HeldID: h.ID, Rules: policy.Rules(h.Findings)}
	for _, a := range h.Approvals {
		facts.Approval.Approvers = append(facts.Approval.Approvers, input.Approver{ID: a.Person, Issuer: a.Issuer})
	}
	j := g.judge(ctx, snapshot, h.Caller, facts)
	j.heldID, j.decidedBy = h.ID, h.Approvers()
	why, err := g.staleness(h, j)
	if err != nil {
		return nil, err
	}
	switch {
	case why != "":
		h.Status, h.Note, h.Ended = holds.Stale, policy.Clip(why), j.time
	case j.Effect == policy.Allow:
		h.Status, h.Applied = holds.Running, j.changes.Digest
	default:
		h.Findings = refreshed(h.Findings, j.Findings)
	}

	entry := ledger.Entry{With: func(tx *store.Tx, _ ledger.ID) error { return g.Holds.Save(tx, h) }}
	if h.Status == holds.Running {
		entry.Late = func(id ledger.ID) { g.finish(*h, g.permit(j, id), Result{}, errors.New(notSent)) }
	}
	verdict, err := g.record(j, j.withChanges(entry, h.Status == holds.Running))
	switch {
	case err != nil || j.Effect != policy.Allow:
		return nil, err
	case h.Status == holds.Stale:
		g.Ledger.Post(ledger.Entry{Record: g.permit(j, verdict.ID).outcome(ledger.Failed, "not sent: "+h.Note)})
		return nil, nil
	default:
		return g.permit(j, verdict.ID), nil
	}
}

const targetChanged = "what it touches has changed since the call was held"

// staleness says why the call can no longer run as its approvers saw it, or "".
func (g *Gateway) staleness(h *holds.Hold, j *judgement) (string, error) {
	shown := policy.Rules(h.Findings)
	unseen := slices.DeleteFunc(slices.Clone(j.Findings), func(f policy.Finding) bool { return slices.Contains(shown, f.Rule) })
	switch {
	case j.Effect != policy.Allow && j.Effect != policy.Hold:
		return "it is now refused: " + policy.Reasons(j.Findings), nil
	case j.Effect == policy.Hold && len(unseen) > 0:
		return "there is a new reason to hold it: " + policy.Reasons(unseen), nil
	case callOf(j.snapshot, h.Caller, &j.facts) != h.Call:
		return "the tool's definition has changed since the call was held", nil
	case j.facts.Malformed != nil:
		return j.facts.Malformed.Error(), nil //nolint:nilerr // it is the reason
	case j.changes.Digest == h.Changes:
		return "", nil
	}
	if follows, err := g.followsOn(h, j.facts.Changes); err != nil || follows {
		return "", err
	}
	return targetChanged, nil
}

// refreshed takes over what the rules that still hold a call ask for today, so
// that a newly named role can be asked.
func refreshed(shown, current []policy.Finding) []policy.Finding {
	findings := slices.Clone(shown)
	for i, f := range findings {
		if at := slices.IndexFunc(current, func(c policy.Finding) bool { return c.Rule == f.Rule }); at >= 0 {
			findings[i].Approvers = current[at].Approvers
		}
	}
	return findings
}

// finish records the outcome of a claimed call, and keeps its result for the agent.
func (g *Gateway) finish(h holds.Hold, permit *Permit, result Result, err error) *holds.Hold {
	status, note := statusOf(result, err)
	if result.Error != nil {
		note = "the server answered with an error: " + string(result.Error)
	}
	h.Status, h.Note, h.Ended = holds.Status(status), policy.Clip(note), g.Now()
	var payloads []store.Payload
	if result.JSON != nil {
		payloads = append(payloads, store.NewPayload(result.JSON))
		h.Result = payloads[0].Digest
	}
	if result.Release != nil {
		result.Release()
	}
	entry := ledger.Entry{Record: permit.outcome(status, result.Note), With: func(tx *store.Tx, _ ledger.ID) error {
		if err := tx.Put(payloads...); err != nil {
			return err
		}
		return g.Holds.Save(tx, new(h))
	}}
	if err != nil {
		entry.Outcome.Note = h.Note // ours, unlike a server's error, which may quote arguments
	}
	if _, err := g.Ledger.Append(entry); err != nil {
		g.Log.Error("recording the outcome of a held call; it will be tried again", "id", h.ID, "error", err)
		g.Ledger.Post(entry)
	}
	return &h
}
