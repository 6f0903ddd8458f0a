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
	"remit/gateway/wire"
)

// ErrOtherCall reports an approval that names another call than the one held.
var ErrOtherCall = errors.New("the digest is not that of the held call; look at it again before you approve it")

// Approval is a person's agreement to one held call.
type Approval struct {
	ID     string
	Digest string // of the call that the person saw

	// Wording, if any, makes it the approval of a new call with these texts, which takes the held one's place.
	Wording wire.Wording

	// Accepted, if set, is called once the approval stands, before the call runs.
	Accepted func(*holds.Hold) error
}

// Approve adds the approval of the person who has p, and judges the held call
// again under today's bundle and roster. The hold that it returns has run, or
// is stale, or is still pending for want of more approvers.
func (g *Gateway) Approve(ctx context.Context, p *Permit, a Approval) (*holds.Hold, error) {
	var r resumed
	defer func() { r.facts.release() }()
	var permit *Permit // the held call's own, once it is claimed
	h, err := g.whilePending(a.ID, func(h *holds.Hold) error {
		if h.Seal() != a.Digest {
			return ErrOtherCall
		}
		args, err := g.Holds.Args(h)
		if err != nil {
			return err
		}
		if len(a.Wording) > 0 {
			permit, err = g.reword(ctx, &r, p.Author(), h, args, a.Wording)
			return err
		}
		if err := g.takeUp(ctx, &r, h, args); err != nil {
			return err
		}
		g.addApproval(h, p.Author())
		permit, err = g.judgeAgain(ctx, &r, h)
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
		result, runErr := r.action.Run(context.WithoutCancel(ctx), permit)
		h = g.finish(*h, permit, result, runErr)
	}
	return h, err
}

// A resumed is a held call's action, with today's facts.
type resumed struct {
	action   Action
	facts    Facts
	snapshot *roster.Snapshot
}

// takeUp fills in r, whose facts are the caller's to release.
func (g *Gateway) takeUp(ctx context.Context, r *resumed, h *holds.Hold, args *input.Args) (err error) {
	r.facts.release() // those of an attempt that lost a race
	r.facts = Facts{}
	if r.action, err = g.resume(ctx, h, args); err != nil {
		return err
	}
	r.snapshot = g.Roster()
	if r.facts, err = r.action.Facts(ctx, r.snapshot); err != nil {
		return err
	}
	if r.facts.Work, err = g.workOf(h.Caller); err == nil && h.Lapsed(g.Now()) { // the server was slow to answer
		return holds.ErrRace
	}
	return err
}

func (g *Gateway) addApproval(h *holds.Hold, author Author) {
	h.Approvals = slices.DeleteFunc(h.Approvals, func(earlier holds.Approval) bool { return earlier.Person == author.Actor })
	h.Approvals = append(h.Approvals, holds.Approval{Person: author.Actor, Issuer: author.Issuer, Time: g.Now()})
}

// judgeApproved judges a held call with the approvals that it has.
func (g *Gateway) judgeApproved(ctx context.Context, r *resumed, h *holds.Hold) *judgement {
	facts := r.facts
	facts.Reason, facts.Approval = h.Reason, &input.Approval{HeldID: h.ID, Rules: policy.Rules(h.Findings)}
	for _, a := range h.Approvals {
		facts.Approval.Approvers = append(facts.Approval.Approvers, input.Approver{ID: a.Person, Issuer: a.Issuer})
	}
	j := g.judge(ctx, r.snapshot, h.Caller, facts)
	j.heldID, j.decidedBy = h.ID, h.Approvers()
	return j
}

// judgeAgain moves h as the new decision says, in that decision's transaction.
// It returns a permit if the move was to running.
func (g *Gateway) judgeAgain(ctx context.Context, r *resumed, h *holds.Hold) (*Permit, error) {
	j := g.judgeApproved(ctx, r, h)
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
	return g.claim(j, h, func(tx *store.Tx, _ ledger.ID) error { return g.Holds.Save(tx, h) })
}

// claim records a decision on a held call with the change that moves it.
// It returns a permit if the move was to running.
func (g *Gateway) claim(j *judgement, h *holds.Hold, move change) (*Permit, error) {
	entry := ledger.Entry{With: move}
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

const (
	targetChanged     = "what it touches has changed since the call was held"
	definitionChanged = "the tool's definition has changed since the call was held"
)

// staleness says why the call can no longer run as its approvers saw it, or "".
func (g *Gateway) staleness(h *holds.Hold, j *judgement) (string, error) {
	unseen := unseenBy(h, j)
	switch {
	case j.Effect != policy.Allow && j.Effect != policy.Hold:
		return "it is now refused: " + policy.Reasons(j.Findings), nil
	case j.Effect == policy.Hold && len(unseen) > 0:
		return "there is a new reason to hold it: " + policy.Reasons(unseen), nil
	case callOf(j.snapshot, h.Caller, &j.facts) != h.Call:
		return definitionChanged, nil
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

// unseenBy returns the findings of rules other than those that h's approvers were shown.
func unseenBy(h *holds.Hold, j *judgement) []policy.Finding {
	shown := policy.Rules(h.Findings)
	return slices.DeleteFunc(slices.Clone(j.Findings), func(f policy.Finding) bool { return slices.Contains(shown, f.Rule) })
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
		h.Result, h.ResultSize = payloads[0].Digest, len(result.JSON)
	}
	if result.Release != nil {
		defer result.Release() // its room stands for the payload too
	}
	entry := ledger.Entry{Record: permit.outcome(status, result.Note), With: func(tx *store.Tx, _ ledger.ID) error {
		if err := tx.PutFor(h.ID, payloads...); err != nil {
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
		unsaved := h
		unsaved.Result = "" // it has run, but its result cannot be read yet
		return &unsaved
	}
	return &h
}
