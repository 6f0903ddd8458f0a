package gateway

import (
	"time"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/past"
	"remit/gateway/policy"
)

// Under a bundle that reads input.past, a call is counted in the same step as it is
// told the counts, and taken back unless it is allowed and recorded. What it reads is
// marked between its record and its run. Under any other bundle nothing is kept.

// A lookback is a call's place in the past while it is judged.
type lookback struct {
	call   past.Call
	ticket past.Ticket
	err    error // why its past is not known; it must then get no decision
}

// takePast gives a call the parts of its past that the bundle reads. It returns nil if there are none.
func (g *Gateway) takePast(b *policy.Bundle, caller Caller, f *input.Facts, now time.Time) *lookback {
	if b.LooksBack == 0 || !f.Kind.HasPast() {
		return nil
	}
	l := new(lookback)
	if l.call, l.err = g.pastCall(caller, f, now); l.err == nil {
		f.Past, l.ticket, l.err = g.past.Take(&l.call, b.LooksBack)
	}
	return l
}

// peekPast is [Gateway.takePast] for a question, which counts nothing.
func (g *Gateway) peekPast(b *policy.Bundle, caller Caller, f *input.Facts, now time.Time) error {
	if b.LooksBack == 0 || !f.Kind.HasPast() || f.Past.Has(b.LooksBack) {
		return nil
	}
	call, err := g.pastCall(caller, f, now)
	if err == nil {
		f.Past, err = g.past.Look(&call, b.LooksBack)
	}
	return err
}

// Past returns the past that the permitted call was judged with, which does not have the call itself.
func (p *Permit) Past() *input.Past { return p.in.Past }

func (g *Gateway) pastCall(caller Caller, f *input.Facts, now time.Time) (past.Call, error) {
	call := past.Call{Agent: caller.Agent, Project: caller.Project, Task: caller.Task, Time: now, Kind: f.Kind, Name: f.ToolName()}
	if f.Web != nil {
		call.Source = f.Web.Host
	} else if f.Content != nil {
		call.Source = f.Connection
	}
	if f.Work == nil {
		return call, nil
	}
	for range f.Work.Delegators { // text passes both up and down, so a whole family has one past
		t, err := g.Tasks.Get(call.Task)
		if err != nil {
			return call, err
		}
		call.Task = t.Parent
	}
	return call, nil
}

// judged takes a call back if it will not run.
func (l *lookback) judged(j *judgement) {
	if l == nil {
		return
	}
	if l.err != nil {
		j.Decision = policy.Decision{Effect: policy.Refuse}
	}
	if j.Effect != policy.Allow || j.facts.Malformed != nil {
		l.ticket.GiveBack(&l.call)
	}
}

// append is the ledger's Append for a decision, which it also makes part of the past.
func (g *Gateway) append(j *judgement, e ledger.Entry) (ledger.ID, error) {
	l := j.lookback
	if l != nil && l.err != nil {
		return 0, l.err
	}
	id, err := g.appendDecision(e, j.timing)
	switch {
	case err != nil && l != nil:
		l.ticket.GiveBack(&l.call)
	case err != nil || j.Effect != policy.Allow || !g.past.InUse() || !j.facts.Kind.HasPast():
	case l != nil:
		g.past.Add(&l.call, l.ticket)
	default:
		g.addUncounted(j)
	}
	return id, err
}

// addUncounted keeps the memory true after a call under a bundle that does not look back.
func (g *Gateway) addUncounted(j *judgement) {
	if g.Bundle().LooksBack != 0 { // it was replaced just now, and the memory is needed
		if call, err := g.pastCall(j.caller, &j.facts.Facts, j.time); err == nil {
			g.past.Add(&call, past.Ticket{})
			return
		}
	}
	g.past.Forget()
}
