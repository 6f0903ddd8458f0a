package reload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/policy"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// ErrOvertaken reports a rollback from a bundle that is no longer in force.
var ErrOvertaken = errors.New("the policy has changed")

// Rollback is the package's Rollback, taking turns with reloads.
func (r *Reloader) Rollback(ctx context.Context, author gateway.Author, request wire.Rollback) (store.Revision, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := r.g.Bundle().Revision; !strings.HasPrefix(now, request.From) {
		return store.Revision{}, fmt.Errorf("%w: bundle %.12s is in force now, so nothing was rolled back", ErrOvertaken, now)
	}
	activation, err := Rollback(ctx, r.g, author, request.To)
	if err == nil {
		r.pending = nil // a retry that passed would end the rollback, with no change at the source
	}
	return activation, err
}

// Rollback activates an earlier bundle: the one whose revision starts with to,
// or Stock, or by default the one before the bundle in force. It stays in force
// until the source changes. The gateway need not have a working bundle.
func Rollback(ctx context.Context, g *gateway.Gateway, author gateway.Author, to string) (store.Revision, error) {
	history, err := store.Activations.All(g.Store)
	if err != nil {
		return store.Revision{}, err
	}
	if len(history) == 0 {
		return store.Revision{}, errNoEarlier
	}
	b, err := earlierBundle(g, history, to)
	if err != nil {
		return store.Revision{}, err
	}
	last := history[len(history)-1]
	from := gateway.Provenance{Source: last.Source, Passed: cmp.Or(last.Passed, last.Bundle)}
	if from.Passed == b.Revision { // back in step with the source
		from.Passed = ""
	}
	return g.Activate(ctx, author, b, from)
}

var errNoEarlier = fmt.Errorf("%w: there is no earlier bundle to go back to; name a revision, or stock", store.ErrNotFound)

func earlierBundle(g *gateway.Gateway, history []store.Revision, to string) (*policy.Bundle, error) {
	if to == Stock {
		return policy.Stock()
	}
	earlier, err := previous(history)
	if to != "" {
		earlier, err = g.Activation(to)
	}
	if err != nil {
		return nil, err
	}
	return g.BundleOf(earlier)
}

// previous looks back from where the source last brought the bundle in force,
// so that a second rollback goes further back instead of undoing the first.
func previous(history []store.Revision) (store.Revision, error) {
	current, reached := history[len(history)-1].Bundle, false
	for _, a := range slices.Backward(history) {
		if reached && a.Bundle != current {
			return a, nil
		}
		reached = reached || a.Bundle == current && a.Passed == ""
	}
	return store.Revision{}, errNoEarlier
}
