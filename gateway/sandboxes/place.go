package sandboxes

import (
	"slices"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

// A Place is where a task may run.
type Place struct {
	Runner  string // the name
	Machine string // for the run's record; "" if it will leave no sandbox that can be found again

	r    *Registry
	p    *process
	task string
}

// Place returns nil unless a runner is the one to take a task now.
func (r *Registry) Place(runner Runner, task, harness string) (*Place, error) {
	place := &Place{Runner: runner.Name, r: r, task: task}
	if harness == roster.HarnessBuiltin {
		return place, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.wanted[harness] {
		r.wanted[harness] = true
		r.announce()
	}
	p := r.processes[runner]
	holder, err := r.holder(task)
	switch {
	case err != nil, holder != nil && holder != p:
		return nil, err
	case runner.Process == "": // it brings sandboxes of its own, and reports none
		return place, nil
	case p == nil, p.left, p.harnesses[harness] == wire.Unchecked:
		return nil, nil
	case holder == nil && p.harnesses[harness] != wire.Fit && r.anotherMight(harness):
		return nil, nil
	}
	place.p, place.Machine = p, p.machine
	return place, nil
}

// Take notes that the run has started, and returns the id for [wire.Lease.Gateway].
func (place *Place) Take() string {
	if place.Machine == "" {
		return ""
	}
	r := place.r
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := place.p.boxes[place.task]; !known {
		place.p.boxes[place.task] = box{used: r.g.Now(), assumed: true}
	}
	return r.id
}

// anotherMight reports whether a task had better wait than go to a runner that will fail it.
func (r *Registry) anotherMight(harness string) bool {
	for _, p := range r.processes {
		// One that has only just left may be restarting.
		if fitness := p.harnesses[harness]; r.silence(p) < gap && (fitness == wire.Fit || fitness == wire.Unchecked) {
			return true
		}
	}
	return r.awaited && r.since(r.started) < gap
}

func (r *Registry) askForChecks(p *process) {
	for harness := range r.wanted {
		if p.harnesses[harness] == wire.Unchecked && !r.isAsked(p, wire.ErrandCheck, harness) {
			go r.await(r.post(p, wire.Errand{Kind: wire.ErrandCheck, Harness: harness}, nil)) //nolint:errcheck // the next report has the answer
		}
	}
}

// holder returns the process that has a task's workspace, or nil. That is on the
// last machine to be given the task, of those that have a sandbox for it and
// have not been silent too long. The process may be out of reach.
func (r *Registry) holder(task string) (*process, error) {
	runs, err := r.g.Tasks.Runs(task)
	for _, run := range slices.Backward(runs) {
		if run.Machine == "" {
			continue
		}
		p, known := r.on(run.Machine, task)
		if !known { // it has not called since the gateway started, and may yet
			p = &process{Runner: Runner{Name: run.Runner}, heard: r.started, left: true}
		}
		if p != nil && (r.reachable(p) || r.silence(p) <= r.patience) {
			return p, nil
		}
	}
	return nil, err
}

// on returns the process that has a task's sandbox on a machine, and whether any is known there.
func (r *Registry) on(machine, task string) (found *process, known bool) {
	for _, p := range r.processes {
		if p.machine != machine {
			continue
		}
		known = true
		// A runner that was killed and started again is there twice for a moment.
		if _, has := p.boxes[task]; has && (found == nil || r.silence(p) < r.silence(found)) {
			found = p
		}
	}
	return found, known
}
