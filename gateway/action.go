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
	"remit/gateway/wire"
)

// Caller is who asks for an action.
type Caller = input.Caller

// Action is a tool call or a person's operation.
type Action interface {
	// Facts describes the action under one revision of the roster. It may read, and never writes.
	Facts(context.Context, *roster.Snapshot) (Facts, error)
	// Run carries the action out. An error means that it did not take effect,
	// unless the error matches [ErrMayHaveRun].
	Run(context.Context, *Permit) (Result, error)
}

// Facts is what the policy and the ledger are told about an action.
type Facts struct {
	input.Facts
	Reason string // the agent's, for the supervisor

	// Changes says what the call does in Polarion, with the old values. A held
	// call runs only if they are still the same.
	Changes []wire.Change
	// Excerpt, if not nil, reads the place of those changes for the person who
	// is to decide. It is called only for a new held call, which can do without.
	Excerpt func() (*wire.Excerpt, error)
	// Release, if not nil, ends the call's turn at its targets. It is called
	// once the call has run or will not, so what was judged stays true till then.
	Release func()

	// Commit, if not nil, makes a change that commits with a decision to allow the
	// action, or not at all. If it fails, nothing is recorded and nothing runs.
	Commit func(*store.Tx, ledger.ID) error

	// Malformed says why the action could not run even if it were allowed. A
	// refusal still comes first: it is the better answer, and is recorded.
	Malformed error
	// Read marks a person's read, which is recorded only if it is refused.
	Read bool
	// Decides marks an operation by which a person decides the held call.
	Decides bool

	// Retry matters for a call with an id.
	Retry Retry

	named *namedCall
	open  *holds.Hold // of the same call, if there is one
}

func (f Facts) release() {
	if f.Release != nil {
		f.Release()
	}
}

var (
	// ErrMayHaveRun marks the error of an action whose outcome nobody knows.
	ErrMayHaveRun = errors.New("the outcome is unknown")
	// ErrFactsChanged marks the error of an action that did nothing because it
	// found its facts out of date. It is judged again.
	ErrFactsChanged = errors.New("the facts have changed")
)

// Result is what a tool answered. An operation has none.
type Result struct {
	JSON    []byte // an MCP result; or
	Error   []byte // a JSON-RPC error
	IsError bool   // whether the result reports an error
	Typed   bool   // whether the result has a resultType
	Note    string // for the ledger: what was made, or how far it got
	Release func() // if not nil, call it when JSON and Error are no longer needed
}

// Verdict is the answer to an action.
type Verdict struct {
	ID ledger.ID // of the decision
	policy.Decision
	Bundle string
	HeldID string // if it was held
	Result Result // if it ran
}

// RefusedError is a refusal for a caller who wants it as an error.
type RefusedError struct{ Verdict }

func (e *RefusedError) Error() string { return "refused: " + policy.Reasons(e.Findings) }

// Author is on whose word a change to the gateway's own state is made: that of
// a person with a [Permit], or the gateway's, through [Gateway.Notice].
type Author struct {
	Actor, Issuer string
	Route         string // the operation
	commit        func(note string, change func(*store.Tx) error) error
}

// Commit makes a change and records it, both or neither.
func (a Author) Commit(note string, change func(*store.Tx) error) error {
	return a.commit(note, change)
}

// Self is the actor of what the gateway does unasked. No id can be spelt so.
const Self = "(gateway)"

// Notice returns an author whose change is recorded as n.
func (g *Gateway) Notice(n ledger.Notice) Author {
	return Author{Actor: n.Actor, Route: n.Name, commit: func(note string, change func(*store.Tx) error) error {
		n.Time, n.Note = g.Now(), note
		_, err := g.Ledger.Append(ledger.Entry{Record: ledger.Record{Notice: &n}, With: ignoringID(change)})
		return err
	}}
}

func ignoringID(change func(*store.Tx) error) func(*store.Tx, ledger.ID) error {
	return func(tx *store.Tx, _ ledger.ID) error { return change(tx) }
}

// Permit is proof that an action was allowed, and that the decision is on disk.
type Permit struct {
	g       *Gateway
	id      ledger.ID
	actor   string
	in      *input.Input
	started time.Time
	ended   bool // whether the outcome has been recorded
}

// Decision returns the id of the decision that gave the permit.
func (p *Permit) Decision() ledger.ID { return p.id }

// Author returns an author whose change commits with the action's outcome.
func (p *Permit) Author() Author {
	author := Author{Actor: p.actor, Issuer: p.in.Issuer, Route: nameOf(p.in)}
	author.commit = func(note string, change func(*store.Tx) error) error {
		_, err := p.g.Ledger.Append(ledger.Entry{Record: p.outcome(ledger.Done, note), With: ignoringID(change)})
		p.ended = err == nil
		return err
	}
	return author
}

func (p *Permit) outcome(status ledger.Status, note string) ledger.Record {
	p.g.metrics.ended(p.in, status)
	return ledger.Record{Outcome: &ledger.Outcome{
		Of: p.id, Time: p.g.Now(), Status: status, Micros: time.Since(p.started).Microseconds(), Note: policy.Clip(note),
	}}
}

// statusOf says what became of an action that has been run.
func statusOf(result Result, err error) (_ ledger.Status, note string) {
	switch {
	case errors.Is(err, ErrMayHaveRun), errors.Is(err, ledger.ErrUncertain):
		return ledger.Unknown, err.Error()
	case err != nil:
		return ledger.Failed, err.Error()
	case result.IsError || result.Error != nil:
		return ledger.Failed, cmp.Or(result.Note, "the tool reported an error")
	default:
		return ledger.Done, result.Note
	}
}
