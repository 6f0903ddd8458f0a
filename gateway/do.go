package gateway

import (
	"cmp"
	"context"
	"errors"
	"time"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// Do judges an action, records the decision, and then runs, holds or refuses it.
//
// A hold or refusal is a verdict, not an error. An error beside an Allow
// verdict is the action's own; with any other, nothing was recorded or done.
func (g *Gateway) Do(ctx context.Context, caller Caller, action Action) (Verdict, error) {
	verdict, err := g.attempt(ctx, caller, action)
	if errors.Is(err, ErrFactsChanged) {
		return g.attempt(ctx, caller, action)
	}
	return verdict, err
}

func (g *Gateway) attempt(ctx context.Context, caller Caller, action Action) (Verdict, error) {
	snapshot := g.Roster() // read once, so that a change cannot split a decision
	facts, err := action.Facts(ctx, snapshot)
	if err != nil {
		return Verdict{}, err
	}
	defer facts.release()
	var call counted
	if caller.Agent != "" {
		if call, err = g.admit(snapshot, caller, &facts); err != nil {
			return Verdict{}, err
		}
	}
	j := g.judge(ctx, snapshot, caller, facts)
	j.alongside = together(g.fence(j), together(j.remember(), g.askForScope(j)))
	switch {
	case j.Counted() && caller.Agent != "":
		call.takeBack()
		return g.countRefusal(j, &call.meter.pastRate, storedPastRate)
	case j.Failed() && caller.Agent != "":
		return g.countRefusal(j, &call.meter.failures, storedFailures)
	case j.Effect != policy.Allow && facts.Kind == input.KindModel:
		return g.countRefusal(j, &call.meter.modelRefusals, storedModelRefusals)
	case j.Effect != policy.Allow && j.Effect != policy.Hold:
		return g.record(j, ledger.Entry{})
	case facts.Malformed != nil:
		return Verdict{}, facts.Malformed
	case j.Effect == policy.Hold:
		return g.hold(j)
	default:
		return g.run(ctx, j, action)
	}
}

// admit counts an agent's call, and adds the facts that come from its past.
func (g *Gateway) admit(s *roster.Snapshot, caller Caller, facts *Facts) (call counted, err error) {
	if err := g.Store.Room(); err != nil {
		return call, err
	}
	if facts.Work == nil {
		if facts.Work, err = g.workOf(caller); err != nil {
			return call, err
		}
	}
	now, recent := g.Now(), recentIn(&facts.Facts)
	if call.meter = g.meterOf(caller, facts.Kind); recent != nil {
		call, *recent = call.meter.take(now)
	}
	if facts.Kind != input.KindTool {
		return call, nil
	}
	facts.open, facts.Denial, err = g.Holds.Earlier(callOf(s, caller, facts), facts.Args, now)
	facts.Running = facts.open != nil && facts.open.Status == holds.Running
	return call, err
}

func callOf(s *roster.Snapshot, caller Caller, facts *Facts) holds.Call {
	return holds.Call{
		Caller: caller, Origin: facts.Origin, Connection: facts.Connection, Tool: facts.Tool,
		Definition: s.Review(facts.Connection, facts.Tool).Digest,
	}
}

// run records an allowed action and then runs it. The outcome is not waited
// for: if a crash loses it, the ledger says unknown, which is true.
func (g *Gateway) run(ctx context.Context, j *judgement, action Action) (verdict Verdict, err error) {
	if j.facts.Read {
		verdict = j.verdict(0)
		verdict.Result, err = action.Run(ctx, nil)
		return verdict, err
	}
	verdict, err = g.record(j, j.withChanges(ledger.Entry{With: together(g.supersede(j), j.facts.Commit), Late: func(id ledger.ID) {
		g.Ledger.Post(ledger.Entry{Record: g.permit(j, id).outcome(ledger.Failed, notSent)})
	}}, true))
	if err != nil {
		return verdict, err
	}
	permit := g.permit(j, verdict.ID)
	verdict.Result, err = action.Run(ctx, permit)
	if !permit.ended {
		g.Ledger.Post(ledger.Entry{Record: permit.outcome(statusOf(verdict.Result, err))})
	}
	g.metrics.ran(j.in.Kind, time.Since(permit.started))
	return verdict, err
}

// A change commits with a decision.
type change = func(*store.Tx, ledger.ID) error

// together returns the changes as one, or nil if all are nil.
func together(a, b change) change {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return func(tx *store.Tx, id ledger.ID) error {
		if err := a(tx, id); err != nil {
			return err
		}
		return b(tx, id)
	}
}

// notSent is the outcome of a decision that reached the disk after its caller was turned away.
const notSent = "not sent: the decision was synced too late"

func (g *Gateway) permit(j *judgement, id ledger.ID) *Permit {
	return &Permit{g: g, id: id, actor: j.caller.Actor(), in: j.in, started: time.Now()}
}

// Would returns the decision that facts would get now. It records nothing and
// permits nothing: it is for choosing what to show, or to look up.
func (g *Gateway) Would(ctx context.Context, caller Caller, facts input.Facts) policy.Decision {
	var err error
	if facts.Work == nil {
		facts.Work, err = g.workOf(caller)
	}
	bundle := g.Bundle()
	if err := cmp.Or(err, g.peekPast(bundle, caller, &facts, g.Now())); err != nil {
		return policy.Decision{Effect: policy.Refuse, Findings: []policy.Finding{{Rule: "no_facts", Reason: err.Error()}}}
	}
	if facts.Web != nil || facts.Git != nil { // or the DNS and git hosts would still be asked past the rate
		*recentIn(&facts) = g.meterOf(caller, facts.Kind).count(g.Now())
	}
	return bundle.Decide(ctx, input.Build(g.Roster(), caller, facts, g.Now()))
}
