package sandboxes

import (
	"cmp"
	"context"
	"slices"

	"remit/gateway/wire"
)

// Runners lists the runners that have called lately and have not taken their leave.
func (r *Registry) Runners() (list []wire.RunnerHealth) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.processes {
		if p.left {
			continue
		}
		runner := wire.RunnerHealth{Name: p.Name, Driver: p.driver, Reachable: r.reachable(p), Heard: p.heard, View: p.view}
		for harness, fitness := range p.harnesses {
			if fitness == wire.Unfit {
				runner.Unfit = append(runner.Unfit, harness)
			}
		}
		slices.Sort(runner.Unfit)
		list = append(list, runner)
	}
	slices.SortFunc(list, func(a, b wire.RunnerHealth) int { return cmp.Or(cmp.Compare(a.Name, b.Name), b.Heard.Compare(a.Heard)) })
	return list
}

// Trial is what came of a runner's trying to start a harness in a sandbox.
type Trial struct {
	Runner string
	Err    error
}

// Try has each runner that is in reach and has a harness try to start it now.
func (r *Registry) Try(ctx context.Context, harness string) []Trial {
	var errands []*Errand
	r.mu.Lock()
	for _, p := range r.processes {
		if _, has := p.harnesses[harness]; has && r.reachable(p) {
			errands = append(errands, r.post(p, wire.Errand{Kind: wire.ErrandCheck, Harness: harness}, nil))
		}
	}
	r.mu.Unlock()
	trials := make([]Trial, len(errands))
	for i, e := range errands {
		stop := context.AfterFunc(ctx, func() { e.fail(context.Cause(ctx)) })
		trials[i] = Trial{e.to.Name, r.await(e)}
		stop()
	}
	slices.SortFunc(trials, func(a, b Trial) int { return cmp.Compare(a.Runner, b.Runner) })
	return trials
}
