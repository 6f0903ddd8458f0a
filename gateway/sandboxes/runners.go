package sandboxes

import (
	"cmp"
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
		runner := wire.RunnerHealth{Name: p.Name, Driver: p.driver, Reachable: r.reachable(p), Heard: p.heard}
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
