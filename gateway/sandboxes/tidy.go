package sandboxes

import (
	"errors"
	"time"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/store"
	"remit/gateway/wire"
)

const (
	idleTime  = 24 * time.Hour   // for which the sandbox of a chat, or of an unknown task, is kept unused
	tidyAgain = 10 * time.Minute // after a removal has failed
)

// tidy asks a process to remove the sandboxes that are of no more use.
func (r *Registry) tidy(p *process) {
	for task, b := range p.boxes {
		if _, asked := p.tidied[task]; asked || b.assumed {
			continue
		}
		if kind, why, project := r.spent(p, task, b); why != "" {
			p.tidied[task] = r.g.Now()
			go r.awaitTidy(r.post(p, wire.Errand{Kind: kind, Task: task}, nil), project, why)
		}
	}
}

// spent says why a sandbox is of no more use. When in doubt it says nothing.
func (r *Registry) spent(p *process, task string, b box) (kind wire.ErrandKind, why, project string) {
	t, err := r.g.Tasks.Get(task)
	switch {
	case errors.Is(err, store.ErrNotFound) && r.since(b.used) > idleTime:
		return wire.ErrandTidy, "there is no such task", ""
	case err != nil:
		return "", "", ""
	case !t.Status.Open():
		return wire.ErrandRemove, "its task is " + string(t.Status), t.Project
	case t.Mode == wire.ModeChat && t.Run == "" && r.since(t.Updated) > idleTime:
		why = "its chat is idle"
	case r.movedOn(p, task):
		why = "its task has since run elsewhere"
	}
	return wire.ErrandTidy, why, t.Project
}

// movedOn reports whether a later sandbox of the task is known to exist on another machine.
func (r *Registry) movedOn(p *process, task string) bool {
	for _, other := range r.processes {
		if b, has := other.boxes[task]; has && !b.assumed && other.machine != p.machine && r.reachable(other) {
			if holder, _ := r.holder(task); holder == other {
				return true
			}
		}
	}
	return false
}

func (r *Registry) awaitTidy(e *Errand, project, why string) {
	task, runner := e.order.Task, e.to.Name
	if err := r.await(e); err != nil {
		r.g.Log.Warn("a sandbox was not removed, and will be tried again", "task", task, "runner", runner, "error", err)
		return
	}
	r.g.Ledger.Post(ledger.Entry{Record: ledger.Record{Notice: &ledger.Notice{
		Time: r.g.Now(), Actor: gateway.Self, Name: "sandbox.remove", Project: project, Targets: []string{task}, Note: "on the runner " + runner + ": " + why,
	}}})
}
