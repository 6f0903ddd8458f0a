package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/reload"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// PolicyStatus says which bundle is in force, and what became of the last load.
func (s Session) PolicyStatus(ctx context.Context) (*wire.PolicyStatus, error) {
	if err := s.allow(ctx, reading("policy.read", "")); err != nil {
		return nil, err
	}
	return s.Reloader.Status()
}

// History lists when each bundle and roster was in force, oldest first.
func (s Session) History(ctx context.Context) ([]wire.Revision, error) {
	if err := s.allow(ctx, reading("policy.read", "")); err != nil {
		return nil, err
	}
	var history []wire.Revision
	for _, series := range []store.History{store.Activations, store.Rosters} {
		revisions, err := series.All(s.Gateway.Store)
		if err != nil {
			return nil, err
		}
		for i, r := range revisions {
			described := reload.Describe(r)
			if i+1 < len(revisions) {
				described.Until = revisions[i+1].Time
			}
			history = append(history, described)
		}
	}
	slices.SortStableFunc(history, func(a, b wire.Revision) int { return a.From.Compare(b.From) })
	return history, nil
}

// Bundle returns the bundle that ref names: [wire.Active], [reload.Stock], a time, or the start of a revision.
func (s Session) Bundle(ctx context.Context, ref string) (*wire.Bundle, error) {
	e, err := s.PolicyEdition(ctx, ref)
	if err != nil {
		return nil, err
	}
	return &wire.Bundle{ID: e.ID, Files: e.Files}, nil
}

func (s Session) activationAt(ref string) (store.Revision, error) {
	if t, isTime := wire.ParseTime(ref); isTime {
		activation, err := store.Activations.At(s.Gateway.Store, t)
		if errors.Is(err, store.ErrNotFound) {
			err = notFound("a bundle in force at", ref)
		}
		return activation, err
	}
	switch ref {
	case wire.Active:
		return store.Activations.Last(s.Gateway.Store)
	case reload.Stock:
		return reload.BuiltIn()
	}
	activation, err := s.Gateway.Activation(ref)
	if errors.Is(err, store.ErrNotFound) {
		if stock, unread := reload.BuiltIn(); unread == nil && len(ref) >= 12 && strings.HasPrefix(stock.Bundle, ref) {
			return stock, nil
		}
	}
	return activation, err
}

// Rollback puts an earlier bundle in force until the source changes again.
func (s Session) Rollback(ctx context.Context, r wire.Rollback) (*wire.Revision, error) {
	return perform(ctx, s, with(about(gateway.OperationRollback, r.To), r), func(p *gateway.Permit) (*wire.Revision, error) {
		activation, err := s.Reloader.Rollback(ctx, p.Author(), r)
		if errors.Is(err, reload.ErrOvertaken) {
			err = fmt.Errorf("%w: %w", ErrConflict, err)
		}
		return new(reload.Describe(activation)), err
	})
}
