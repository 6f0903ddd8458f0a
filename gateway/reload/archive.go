package reload

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"remit/gateway"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/policy/diff"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/policies"
)

// How many results an archive keeps, and how long it searches for one.
const (
	keptBundles = 8
	keptReports = 32
	searchLimit = 5 * time.Minute
)

// Archive compiles and compares the bundles that have been in force, once each.
// A method that is told not to wait returns what is known, or [ErrNotReady].
type Archive struct {
	g       *gateway.Gateway
	running context.Context // outlasts whoever began a search, since they are likely to ask again
	stop    func()
	bundles memo[string, *policy.Bundle]
	guides  memo[string, *check.Guide]
	reports memo[[2]diff.Side, *diff.Report]
}

func newArchive(g *gateway.Gateway) *Archive {
	running, stop := context.WithCancel(context.Background())
	return &Archive{
		g, running, stop, newMemo[string, *policy.Bundle](keptBundles),
		newMemo[string, *check.Guide](keptBundles), newMemo[[2]diff.Side, *diff.Report](keptReports),
	}
}

// BuiltIn stands for the stock bundle, which need never have been activated.
func BuiltIn() (store.Revision, error) {
	files, err := policy.ReadFS(policies.Stock)
	return store.Revision{Bundle: files.Digest(), Source: Stock}, err
}

// Files returns a bundle's files, which the caller must not change.
func (a *Archive) Files(activation store.Revision) (policy.Files, error) {
	switch b := a.g.Bundle(); {
	case b.Revision == activation.Bundle:
		return b.Files, nil
	case activation.Payload == "":
		return policy.ReadFS(policies.Stock)
	default:
		return a.g.FilesOf(activation)
	}
}

// Bundle returns a bundle compiled.
func (a *Archive) Bundle(ctx context.Context, activation store.Revision, wait bool) (*policy.Bundle, error) {
	if b := a.g.Bundle(); b.Revision == activation.Bundle {
		return b, nil
	}
	return a.bundles.get(ctx, activation.Bundle, wait, func() (*policy.Bundle, error) {
		files, err := a.Files(activation)
		if err != nil {
			return nil, err
		}
		b, err := policy.Load(files)
		if err != nil {
			return nil, fmt.Errorf("this version cannot compile bundle %.12s: %w", activation.Bundle, err)
		}
		return b, nil
	})
}

// Guide returns what explains a bundle's decisions.
func (a *Archive) Guide(ctx context.Context, activation store.Revision, wait bool) (*check.Guide, error) {
	return a.guides.get(ctx, activation.Bundle, wait, func() (*check.Guide, error) {
		b, err := a.Bundle(ctx, activation, true)
		if err != nil {
			return nil, err
		}
		guide := check.NewGuide(b)
		return guide, guide.Prepare()
	})
}

// Side is a bundle with a roster. Either both sides of a comparison have a roster, or neither has.
type Side struct {
	Activation store.Revision
	Roster     *roster.Snapshot
}

// Name identifies the side.
func (s Side) Name() diff.Side {
	if s.Roster == nil {
		return diff.Side{Bundle: s.Activation.Bundle}
	}
	return diff.Side{Bundle: s.Activation.Bundle, Roster: s.Roster.Revision}
}

// Search reports what two sides decide differently.
func (a *Archive) Search(ctx context.Context, before, after Side, wait bool) (*diff.Report, error) {
	return a.reports.get(ctx, [2]diff.Side{before.Name(), after.Name()}, wait, func() (*diff.Report, error) {
		ctx, cancel := context.WithTimeout(a.running, searchLimit)
		defer cancel()
		report, err := a.search(ctx, before, after)
		if err != nil && ctx.Err() != nil && a.running.Err() == nil {
			err = fmt.Errorf("the search took longer than the limit of %s", searchLimit)
		}
		return report, err
	})
}

func (a *Archive) search(ctx context.Context, before, after Side) (*diff.Report, error) {
	was, err := a.Bundle(ctx, before.Activation, true)
	if err != nil {
		return nil, err
	}
	is, err := a.Bundle(ctx, after.Activation, true)
	if err != nil {
		return nil, err
	}
	if was.Revision == is.Revision && after.Roster != nil {
		return diff.Rosters(ctx, is, before.Roster, after.Roster)
	}
	// The other cores are left to the agents' calls.
	return check.Diff(ctx, was, is, diff.Options{OldRoster: before.Roster, Roster: after.Roster, Workers: max(runtime.GOMAXPROCS(0)/2, 1)})
}
