package sandboxes

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// List returns the sandboxes of the runners that have called lately, the last used first.
func (r *Registry) List() (list []wire.Sandbox, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.processes {
		for task := range p.boxes {
			if s, err := r.describe(p, task); err == nil {
				list = append(list, s)
			} else if !errors.Is(err, ErrNoSandbox) {
				return nil, err
			}
		}
	}
	slices.SortFunc(list, func(a, b wire.Sandbox) int { return cmp.Or(b.Used.Compare(a.Used), cmp.Compare(a.ID, b.ID)) })
	return list, nil
}

// describe fails with [ErrNoSandbox] for one that the process has no right to report.
func (r *Registry) describe(p *process, task string) (wire.Sandbox, error) {
	s := wire.Sandbox{ID: task, Status: wire.SandboxIdle, Runner: p.Name, Driver: p.driver, Used: p.boxes[task].used}
	runs, err := r.g.Tasks.Runs(task)
	if err != nil {
		return s, err
	}
	runs = slices.DeleteFunc(runs, func(run *tasks.Run) bool { return run.Machine != p.machine })
	t, err := r.g.Tasks.Get(task)
	switch latest, _ := r.on(p.machine, task); {
	case latest != p, err == nil && len(runs) == 0:
		return s, ErrNoSandbox
	case err == nil:
		if s.Agent, s.Project = t.Agent, t.Project; runs[len(runs)-1].ID == t.Run {
			s.Status, s.Used = wire.SandboxRunning, r.g.Now()
		}
	case !errors.Is(err, store.ErrNotFound):
		return s, err
	}
	if !r.reachable(p) {
		s.Status = wire.SandboxUnreachable
	}
	return s, nil
}

// Stop ends what runs in a task's sandbox, and keeps the files. A live run fails, in the name of whoever asks.
func (r *Registry) Stop(ctx context.Context, task, by string) (wire.Sandbox, error) {
	return r.order(ctx, wire.Errand{Kind: wire.ErrandStop, Task: task}, by+" stopped its sandbox", wire.SandboxIdle)
}

// Remove stops a task's sandbox and deletes its files.
func (r *Registry) Remove(ctx context.Context, task, by string) (wire.Sandbox, error) {
	return r.order(ctx, wire.Errand{Kind: wire.ErrandRemove, Task: task}, by+" removed its sandbox", wire.SandboxRemoved)
}

func (r *Registry) order(ctx context.Context, order wire.Errand, why, status string) (s wire.Sandbox, err error) {
	// First, since that shuts the sandbox's only way out even if its runner does not answer.
	if err := r.failRun(order.Task, why); err != nil {
		return s, err
	}
	p, err := r.reach(ctx, order.Task)
	r.mu.Lock()
	if errors.Is(err, ErrNoSandbox) {
		p, err = r.stray(order.Task)
	}
	if err == nil {
		s, err = r.describe(p, order.Task)
	}
	if err != nil {
		r.mu.Unlock()
		return s, err
	}
	e := r.post(p, order, nil)
	r.mu.Unlock()
	s.Status = status
	return s, r.await(e) // whether or not the person waits, so that the outcome on record is true
}

// stray returns a process with a sandbox that is listed, though no run would use it.
func (r *Registry) stray(task string) (*process, error) {
	err := ErrNoSandbox
	for _, p := range r.processes {
		if _, unlisted := r.describe(p, task); unlisted != nil {
			continue
		} else if r.reachable(p) {
			return p, nil
		}
		err = p.gone()
	}
	return nil, err
}

func (r *Registry) failRun(task, why string) error {
	for _, l := range r.g.Tasks.Leases() {
		if l.Task != task || l.Harness == roster.HarnessBuiltin {
			continue
		}
		if err := EndRun(r.g, l, wire.RunEnd{Outcome: wire.RunFailed, Text: why}); !errors.Is(err, tasks.ErrLeaseGone) {
			return err
		}
	}
	return nil
}

// EndRun ends a live run, and records that.
func EndRun(g *gateway.Gateway, l *tasks.Lease, end wire.RunEnd) error {
	author := g.Notice(ledger.Notice{Actor: gateway.Self, Name: "run.end", Project: l.Project, Targets: []string{l.Task, l.ID}})
	return author.Commit(string(end.Outcome), func(tx *store.Tx) error { return g.Tasks.EndRun(tx, l.Run, end) })
}
