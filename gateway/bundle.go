package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// Bundle returns the bundle that is in force.
func (g *Gateway) Bundle() *policy.Bundle { return g.bundle.Load() }

// Resume puts the bundle that was last activated in force, as at a start. Its
// error matches [store.ErrNotFound] if there has been none.
func (g *Gateway) Resume() error {
	last, err := store.Activations.Last(g.Store)
	if err != nil {
		return err
	}
	b, err := g.BundleOf(last)
	if err == nil {
		g.bundle.Store(b.WithTimeout(g.evalTimeout))
	}
	return err
}

// FilesOf reads the files of a bundle that was once activated.
func (g *Gateway) FilesOf(activation store.Revision) (files policy.Files, err error) {
	data, err := g.Store.Payload(activation.Payload)
	if err == nil {
		err = json.Unmarshal(data, &files)
	}
	if err == nil && files.Digest() != activation.Bundle {
		err = errors.New("its files are not the ones that were activated")
	}
	if err != nil {
		return nil, fmt.Errorf("reading bundle %.12s: %w", activation.Bundle, err)
	}
	return files, nil
}

// BundleOf compiles a bundle that was once activated.
func (g *Gateway) BundleOf(activation store.Revision) (*policy.Bundle, error) {
	files, err := g.FilesOf(activation)
	if err != nil {
		return nil, err
	}
	return policy.Load(files)
}

// Activation returns the latest activation of the bundle whose revision starts with prefix.
func (g *Gateway) Activation(prefix string) (store.Revision, error) {
	all, err := store.Activations.All(g.Store)
	if err != nil {
		return store.Revision{}, err
	}
	all = slices.DeleteFunc(all, func(a store.Revision) bool { return !strings.HasPrefix(a.Bundle, prefix) })
	switch {
	case len(all) == 0:
		return store.Revision{}, fmt.Errorf("bundle %.64q: %w", prefix, store.ErrNotFound)
	case slices.ContainsFunc(all, func(a store.Revision) bool { return a.Bundle != all[0].Bundle }):
		return store.Revision{}, fmt.Errorf("%w: several bundles start with %q; give more of the revision", store.ErrNotFound, prefix)
	default:
		return all[len(all)-1], nil
	}
}

// Provenance says where a bundle came from. See [store.Revision].
type Provenance struct {
	Source, Version, Passed string
	Serial                  int64
}

// Activate keeps a bundle for good and puts it in force. A call is judged
// wholly by the old bundle or wholly by the new one.
func (g *Gateway) Activate(ctx context.Context, author Author, b *policy.Bundle, from Provenance) (store.Revision, error) {
	g.bundleMu.Lock()
	defer g.bundleMu.Unlock()
	b = b.WithTimeout(g.evalTimeout)
	if err := g.checkWayBack(ctx, b); err != nil {
		return store.Revision{}, err
	}
	last, err := store.Activations.Last(g.Store)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return store.Revision{}, err
	}
	data, err := json.Marshal(b.Files, json.Deterministic(true))
	if err != nil {
		return store.Revision{}, err
	}
	content := store.NewPayload(data)
	a := author.revision(g, last.ID+1, content)
	a.Bundle, a.Source, a.Version, a.Serial, a.Passed = b.Revision, from.Source, from.Version, from.Serial, from.Passed
	return a, author.Commit(a.Note(), func(tx *store.Tx) error {
		tx.OnCommit(func() { g.bundle.Store(b) })
		return store.Activations.Add(tx, a, content)
	})
}

// OperationRollback is the operation by which a person changes the policy.
const OperationRollback = "policy.rollback"

// ErrLockOut reports a bundle under which nobody could change the policy again.
var ErrLockOut = errors.New("under this bundle nobody with a token could perform " + OperationRollback + ", so it was not activated")

// checkWayBack is the one guard that is not a rule, since it is about the rules.
func (g *Gateway) checkWayBack(ctx context.Context, b *policy.Bundle) error {
	now := g.Now()
	callers := []Caller{{Person: roster.Admin}} // who gets a token at every start that finds none
	for _, t := range g.Store.Tokens() {
		if t.Person != "" && t.Check(now) == nil {
			callers = append(callers, CallerOf(t))
		}
	}
	facts := input.Facts{Kind: input.KindPerson, Operation: OperationRollback, Args: input.NoArgs()}
	var last policy.Decision
	for _, caller := range slices.Backward(callers) {
		if last = b.Decide(ctx, input.Build(g.Roster(), caller, facts, now)); last.Effect == policy.Allow {
			return nil
		}
	}
	return fmt.Errorf("%w; for %s: %s", ErrLockOut, roster.Admin, policy.Reasons(last.Findings))
}
