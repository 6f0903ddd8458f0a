package ops

import (
	"cmp"
	"context"
	"math"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/reload"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// PolicyStep is a revision in its place in the history.
type PolicyStep struct {
	wire.Revision

	Number   int64  // counts from 1, for bundles and for rosters
	Previous string // the id of the one that it replaced
}

// PolicySteps lists the bundles' or the rosters' revisions, newest first, below a number unless that is 0.
func (s Session) PolicySteps(ctx context.Context, rosters bool, below int64, limit int) (steps []PolicyStep, err error) {
	if err := s.allow(ctx, reading("policy.read", "")); err != nil {
		return nil, err
	}
	series := store.Activations
	if rosters {
		series = store.Rosters
	}
	revisions, err := series.Back(s.Gateway.Store, cmp.Or(below, math.MaxInt64), limit+2) // with a neighbour at either end
	for i, r := range revisions {
		step := PolicyStep{Revision: reload.Describe(r), Number: r.ID}
		if i > 0 {
			step.Until = revisions[i-1].Time
		}
		if i+1 < len(revisions) {
			step.Previous = reload.Describe(revisions[i+1]).ID
		}
		if r.ID != below && len(steps) < limit {
			steps = append(steps, step)
		}
	}
	return steps, err
}

// PolicyEdition is a bundle that is open for reading.
type PolicyEdition struct {
	wire.Revision

	InForce bool
	Files   policy.Files

	archive    *reload.Archive
	activation store.Revision
}

// PolicyEdition opens the bundle that ref names, as for [Session.Bundle].
func (s Session) PolicyEdition(ctx context.Context, ref string) (*PolicyEdition, error) {
	if err := s.allow(ctx, reading("policy.read", "")); err != nil {
		return nil, err
	}
	activation, err := s.activationAt(ref)
	if err != nil {
		return nil, err
	}
	files, err := s.Reloader.Archive.Files(activation)
	return &PolicyEdition{reload.Describe(activation), activation.Bundle == s.Gateway.Bundle().Revision, files, s.Reloader.Archive, activation}, err
}

// Catalogue lists the bundle's rules. Unless told to wait, it may return [reload.ErrNotReady].
func (e *PolicyEdition) Catalogue(ctx context.Context, wait bool) ([]check.Rule, error) {
	b, err := e.archive.Bundle(ctx, e.activation, wait)
	if err != nil {
		return nil, err
	}
	return check.Catalogue(b), nil
}
