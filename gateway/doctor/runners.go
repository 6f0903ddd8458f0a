package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	"remit/gateway/wire"
)

// harnesses returns the agents that need a runner, by their harness.
func (v *visit) harnesses() map[string][]string {
	agents := map[string][]string{}
	for _, e := range v.engaged() {
		if agent, _ := v.Agent(e.Agent); agent.Model != "" {
			harness := cmp.Or(agent.Harness, roster.HarnessBuiltin)
			agents[harness] = distinct(append(agents[harness], agent.ID))
		}
	}
	return agents
}

func (v *visit) runnerProbes() (probes []probe) {
	needed := v.harnesses()
	for _, harness := range slices.Sorted(maps.Keys(needed)) {
		probes = append(probes, probe{"runner." + harness, func(ctx context.Context, f *finding) { v.checkHarness(ctx, f, harness, needed[harness]) }})
	}
	return probes
}

// awaitRunners lists those in reach. If one is needed it waits a moment, since the gateway may only just have started.
func (v *visit) awaitRunners(ctx context.Context) []wire.RunnerHealth {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for {
		changed := v.Sandboxes.Changed()
		present := slices.DeleteFunc(v.Sandboxes.Runners(), func(r wire.RunnerHealth) bool { return !r.Reachable })
		if len(present) > 0 || len(v.harnesses()) == 0 || ctx.Err() != nil {
			return present
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (v *visit) checkHarness(ctx context.Context, f *finding, harness string, agents []string) {
	var trials []sandboxes.Trial
	for _, r := range v.runners() {
		trials = append(trials, sandboxes.Trial{Runner: r.Name})
	}
	if harness != roster.HarnessBuiltin { // the others need a sandbox
		trials = v.Sandboxes.Try(ctx, harness)
	}
	var able []string
	for _, t := range trials {
		if t.Err == nil {
			able = append(able, t.Runner)
		}
	}
	if f.ok("%s can run %s.", list(distinct(able)), list(agents)); len(trials) == 0 {
		f.fail("Start remit runner with a valid token, or remit serve without --no-runner.", "No runner for it is connected, so the tasks of %s wait.", list(agents))
	}
	for _, t := range trials {
		if t.Err != nil && len(able) == 0 {
			f.fail("Install the sandbox driver and the harness's program on a runner's machine.", "%s cannot start it for %s: %v", t.Runner, list(agents), t.Err)
		}
	}
}
