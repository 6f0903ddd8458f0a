package ops

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/store"
)

// Interest narrows the changes that a person is told of.
type Interest struct {
	Project string `form:"project"` // "" for every project that they may read
	Calls   bool   `form:"calls"`   // also each call by an agent that the ledger records
	Task    string `form:"task"`    // only this task's calls
}

// Mark is a moment in the gateway's history of changes.
type Mark struct {
	Event  int64 `form:"event"`
	Ledger int64 `form:"ledger"`
}

// Mark returns the present moment.
func (o *Ops) Mark() (Mark, error) {
	event, err := o.Gateway.Store.LastEvent()
	return Mark{event, int64(o.Gateway.Ledger.Head().ID)}, err
}

// MayFollow refuses someone who may not see the project of an interest.
func (s Session) MayFollow(ctx context.Context, in Interest) error {
	if in.Project == "" {
		return nil
	}
	return s.allow(ctx, reading("team.read", in.Project))
}

// Follow calls tell, from any goroutine, for each change after a mark in what the
// person may read. It ends with ctx, or with the first error from still, which it
// asks whenever a token, the roster or the policy has changed.
func (s Session) Follow(ctx context.Context, in Interest, since Mark, still func() error, tell func()) error {
	now, err := s.Mark()
	if err != nil {
		return err
	}
	const backlog = 1000 // past which it is cheaper to look again than to find out whether to
	if now.Event-since.Event > backlog || in.Calls && now.Ledger-since.Ledger > backlog {
		since = now
		tell()
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.followEvents(ctx, in, since.Event, still, tell) })
	if in.Calls {
		group.Go(func() error { return s.followCalls(ctx, in, ledger.ID(since.Ledger), tell) })
	}
	return group.Wait()
}

func (s Session) followEvents(ctx context.Context, in Interest, after int64, still func() error, tell func()) error {
	for e, err := range s.Gateway.Store.Follow(ctx, after) {
		if err != nil {
			return err
		}
		if e.Kind == store.TokenChanged || e.Kind == store.RosterChanged || e.Kind == store.PolicyChanged {
			// The event commits before the new revision is in force; the lock waits for that.
			_ = s.Gateway.WithRosterFixed(func() error { return nil })
			if err := errors.Join(still(), s.MayFollow(ctx, in)); err != nil {
				return err
			}
		}
		if (in.Project == "" || e.Project == "" || e.Project == in.Project) && s.mayKnowOf(ctx, e) {
			tell()
		}
	}
	return nil
}

func (s Session) mayKnowOf(ctx context.Context, e store.Event) bool {
	switch e.Kind {
	case store.RosterChanged, store.PolicyChanged: // either may change what anyone may do
		return true
	case store.HoldChanged:
		return s.MayOnHeld(ctx, "held.read", e.Subject)
	case store.TaskChanged:
		return s.MayOnTask(ctx, "read", e.Subject)
	case store.RunChanged:
		run, err := s.Gateway.Tasks.Run(e.Subject)
		return err == nil && s.MayOnTask(ctx, "read", run.Task)
	case store.MemoryChanged:
		return s.May(ctx, "memory.read", e.Project)
	case store.SecretChanged:
		return s.May(ctx, "secret.list", "")
	case store.TokenChanged:
		return s.May(ctx, "token.list", "")
	default:
		return false
	}
}

func (s Session) followCalls(ctx context.Context, in Interest, after ledger.ID, tell func()) error {
	for row, err := range s.Gateway.Ledger.Follow(ctx, ledger.Filter{Task: in.Task, After: after}) {
		if err != nil {
			return err
		}
		// Looking again may itself be recorded, so a person's operations are no news.
		e := describeRow(row)
		if e.Kind != string(input.KindPerson) && (in.Project == "" || e.Project == in.Project) && s.May(ctx, "ledger.read", e.Project) {
			tell()
		}
	}
	return nil
}
