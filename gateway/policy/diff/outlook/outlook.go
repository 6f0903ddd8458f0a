// Package outlook says what a bundle would do with an agent's calls of a tool, before any is made.
//
// It knows no rule. It has the bundle judge an ordinary call on each kind of
// target, and has OPA work out which site rules could say otherwise about another call.
package outlook

import (
	"context"
	"slices"
	"time"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/affected"
	"remit/gateway/roster"
)

// Mark sums up what becomes of a tool's calls.
type Mark string

// The marks.
const (
	Runs      Mark = "runs"
	Held      Mark = "held"
	Depends   Mark = "depends"
	Refused   Mark = "refused"     // the tool is listed, and no ordinary call of it would run
	Unoffered Mark = "not_offered" // the agent is not told of it
)

var marks = map[policy.Effect]Mark{policy.Allow: Runs, policy.Hold: Held, policy.Refuse: Refused}

// Prospect is the outlook for one tool.
type Prospect struct {
	Mark    Mark
	Cases   []Case // one, unless the targets differ in their effect
	Caveats []Caveat
}

// Case is the decision on one kind of target.
type Case struct {
	Target string
	policy.Decision
}

// Outlook is for one engagement, under one bundle and roster.
type Outlook struct {
	*affected.Ordinary
	bundle *policy.Bundle
	site   []siteSet
}

// New returns the outlook for an agent's task or chat, as mode says.
func New(b *policy.Bundle, s *roster.Snapshot, agent, project, mode string, now time.Time) (*Outlook, error) {
	site, err := siteSets(b)
	return &Outlook{affected.NewOrdinary(b, s, agent, project, mode, now), b, site}, err
}

// For returns the outlook for the tool whose origin and name the facts give.
func (o *Outlook) For(ctx context.Context, tool input.Facts) (p Prospect) {
	var offer policy.Decision
	for _, attempt := range o.Attempts(tool) {
		if offer = o.bundle.Decide(ctx, attempt.Offer); offer.Effect == policy.Allow {
			o.try(ctx, attempt, &p)
		}
	}
	if p.Cases == nil {
		return Prospect{Mark: Unoffered, Cases: []Case{{Decision: offer}}}
	}
	if p.Mark = Depends; !slices.ContainsFunc(p.Cases, func(c Case) bool { return c.Effect != p.Cases[0].Effect }) {
		if p.Cases = []Case{{Decision: p.Cases[0].Decision}}; p.Caveats == nil {
			p.Mark = marks[p.Cases[0].Effect]
		}
	}
	return p
}

// try adds the decision on an attempt, which is that on the first of its calls that does not run.
func (o *Outlook) try(ctx context.Context, attempt affected.Attempt, p *Prospect) {
	var decision policy.Decision
	for _, call := range attempt.Calls {
		decision = o.bundle.Decide(ctx, call)
		for _, c := range telling(o.caveats(ctx, call), decision) {
			if !slices.Contains(p.Caveats, c) {
				p.Caveats = append(p.Caveats, c)
			}
		}
		if decision.Effect != policy.Allow {
			break
		}
	}
	p.Cases = append(p.Cases, Case{attempt.Target, decision})
}

// telling keeps the caveats that could change a decision's effect: the stricter ones, or all if it rests on them alone.
func telling(caveats []Caveat, d policy.Decision) []Caveat {
	certain := slices.ContainsFunc(d.Findings, func(f policy.Finding) bool { return !slices.Contains(caveats, Caveat{f.Rule, d.Effect}) })
	return slices.DeleteFunc(caveats, func(c Caveat) bool { return certain && (d.Effect == policy.Refuse || c.Effect == d.Effect) })
}
