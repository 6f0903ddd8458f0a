package gateway

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// A judgement is a decision together with all that went into it.
type judgement struct {
	policy.Decision
	caller   Caller
	facts    Facts
	in       *input.Input
	time     time.Time
	timing   timing
	snapshot *roster.Snapshot
	bundle   string
	changes  store.Payload // zero unless the call may run or wait

	lookback  *lookback // nil unless the bundle reads the past
	alongside change    // commits with it, whatever else does
	heldID    string
	decidedBy []string
}

func (g *Gateway) judge(ctx context.Context, s *roster.Snapshot, caller Caller, facts Facts) *judgement {
	bundle, now := g.Bundle(), g.Now()
	j := &judgement{caller: caller, facts: facts, time: now, snapshot: s, bundle: bundle.Revision}
	j.lookback = g.takePast(bundle, caller, &facts.Facts, now)
	j.in = g.inputs.Build(s, caller, facts.Facts, now)
	began := time.Now()
	j.Decision = bundle.Decide(ctx, j.in)
	j.timing = g.metrics.judged(ctx, began)
	j.lookback.judged(j)
	if j.Effect == policy.Allow || j.Effect == policy.Hold {
		j.changes = packChanges(facts.Changes)
	}
	if facts.Held != nil {
		j.heldID = facts.Held.ID
	}
	if facts.Decides && j.Effect == policy.Allow {
		j.decidedBy = []string{caller.Person}
	}
	g.metrics.decided(facts.Kind, j.Effect)
	return j
}

// record appends a judgement to the ledger, with e's hooks.
func (g *Gateway) record(j *judgement, e ledger.Entry) (Verdict, error) {
	e.Input, e.With = j.in, together(j.alongside, e.With)
	e.Decision = &ledger.Decision{
		Time: j.time, Kind: string(j.in.Kind), Actor: j.caller.Actor(), Issuer: j.caller.Issuer,
		Project: j.in.Project, Task: j.in.Task, Run: j.in.Run, Name: nameOf(j.in), Targets: targetsOf(j.in), Reason: j.facts.Reason,
		Effect: j.Effect, Findings: j.Findings, Bundle: j.bundle, Roster: j.snapshot.Revision, OPA: policy.OPAVersion,
		HeldID: j.heldID, DecidedBy: j.decidedBy, Changes: j.changes.Digest,
	}
	if j.in.Content != nil {
		e.Decision.Connection = j.facts.Connection
	}
	if editor := j.caller.Editor; editor.Person != "" { // the words are theirs; the input still names the agent
		e.Decision.Actor, e.Decision.Issuer, e.Decision.Reason = editor.Person, editor.Issuer, ""
	}
	id, err := g.append(j, e)
	if err != nil {
		return Verdict{}, err
	}
	return j.verdict(id), nil
}

func (j *judgement) verdict(id ledger.ID) Verdict {
	v := Verdict{ID: id, Decision: j.Decision, Bundle: j.bundle}
	if j.Effect == policy.Hold {
		v.HeldID = j.heldID
	}
	return v
}

func nameOf(in *input.Input) string {
	switch {
	case in.Model != nil:
		return in.Model.Name
	case in.Git != nil:
		return in.Git.Operation
	case in.Web != nil:
		return in.Web.Method
	case in.Content != nil:
		return in.Kind.Method(in.Content.Operation)
	}
	return cmp.Or(in.Operation, in.Tool, string(in.Kind))
}

// targetsOf names what a call acts on. The names outlive the input, so they
// are few and short.
func targetsOf(in *input.Input) (targets []string) {
	const maxTargets, maxLength = 20, 256
	var named []string
	switch {
	case in.Target != "":
		return []string{in.Target}
	case in.Git != nil:
		named = in.Git.Targets()
	case in.Web != nil:
		named = []string{in.Web.URL}
	case in.Content != nil:
		named = []string{in.Content.Target(in.Kind, in.Connection.ID)}
	case in.Polarion != nil:
		named = namesIn(in)
	case in.Call != nil:
		named = in.Call.Scope.Named
	}
	for i, value := range named {
		if i == maxTargets {
			return append(targets, fmt.Sprintf("and %d more", len(named)-i))
		}
		targets = append(targets, plain.Shorten(value, maxLength))
	}
	return targets
}
