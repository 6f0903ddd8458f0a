// Package ops has each thing that a person can do, written once for every
// interface, with a file for each noun.
//
// An operation says what it is about and goes down the gateway's one path, as a
// tool call does. Who may perform it is for the bundle to say.
package ops

import (
	"context"
	"errors"
	"fmt"

	"remit/gateway"
	"remit/gateway/budget"
	"remit/gateway/doctor"
	"remit/gateway/input"
	"remit/gateway/mirror"
	"remit/gateway/notify"
	"remit/gateway/policy"
	"remit/gateway/reload"
	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	"remit/gateway/store"
	"remit/gateway/tools/remote"
)

// Ops is the operations of one gateway.
type Ops struct {
	Gateway   *gateway.Gateway
	Budget    *budget.Budget
	Remote    *remote.Toolbox
	Mirror    *mirror.Mirror
	Reloader  *reload.Reloader
	Sandboxes *sandboxes.Registry
	Notifier  *notify.Notifier
	Doctor    *doctor.Doctor
}

// Session is the operations as one person performs them.
type Session struct {
	*Ops
	caller gateway.Caller
	source string
}

// As returns the operations for a person.
func (o *Ops) As(caller gateway.Caller) Session { return Session{Ops: o, caller: caller} }

// InvalidError reports a request that makes no sense, whoever makes it.
type InvalidError struct{ error }

func (e InvalidError) Unwrap() error { return e.error }

func invalid(format string, args ...any) error { return InvalidError{fmt.Errorf(format, args...)} }

func notFound(kind, id string) error { return fmt.Errorf("%s %.80q: %w", kind, id, store.ErrNotFound) }

// An operation is a [gateway.Action] whose work is a function.
type operation struct {
	facts gateway.Facts
	run   func(*gateway.Permit) error
}

func (op operation) Facts(context.Context, *roster.Snapshot) (gateway.Facts, error) {
	return op.facts, nil
}

func (op operation) Run(_ context.Context, p *gateway.Permit) (gateway.Result, error) {
	return gateway.Result{}, op.run(p)
}

// about starts the facts of an operation that is recorded.
func about(operation, target string) gateway.Facts {
	return gateway.Facts{Facts: input.Facts{Kind: input.KindPerson, Operation: operation, Target: target, Args: input.NoArgs()}}
}

// reading starts the facts of an operation that is recorded only if it is refused.
func reading(operation, project string) gateway.Facts {
	facts := about(operation, "")
	facts.Project, facts.Read = project, true
	return facts
}

// with adds a request's details, for rules and auditors to read as input.args.
func with[T any](facts gateway.Facts, details T) gateway.Facts {
	if args, err := input.ArgsOf(details); err != nil {
		facts.Malformed = InvalidError{err}
	} else {
		facts.Args = args
	}
	return facts
}

// perform runs work if the policy allows it. A refusal is a [*gateway.RefusedError].
func perform[T any](ctx context.Context, s Session, facts gateway.Facts, work func(*gateway.Permit) (T, error)) (result T, err error) {
	verdict, err := s.Gateway.Do(ctx, s.caller, operation{facts, func(p *gateway.Permit) (err error) {
		result, err = work(p)
		return err
	}})
	if err == nil && verdict.Effect != policy.Allow {
		err = &gateway.RefusedError{Verdict: verdict}
	}
	return result, err
}

// allow is perform for an operation whose work can follow it.
func (s Session) allow(ctx context.Context, facts gateway.Facts) error {
	_, err := perform(ctx, s, facts, func(*gateway.Permit) (struct{}, error) { return struct{}{}, nil })
	return err
}

// edit makes a revision of the roster with nothing else in its transaction.
func (s Session) edit(p *gateway.Permit, change func(*roster.Roster) error) (*roster.Snapshot, error) {
	return s.Gateway.EditRoster(p.Author(), func(r *roster.Roster) (func(*store.Tx) error, error) { return nil, change(r) })
}

// ErrConflict marks a request that does not fit the present state of things.
var ErrConflict = errors.New("conflict")
