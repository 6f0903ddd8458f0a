package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"remit/gateway/policy"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// Keep takes back silent runners' leases, and lets tasks go on once the roster
// or the policy allows it, until ctx ends.
func (d *Dispatcher) Keep(ctx context.Context) {
	var following sync.WaitGroup
	defer following.Wait()
	since, _ := d.g.Store.LastEvent() // without it, some old events are looked at again
	following.Go(func() {
		for event := range d.g.Store.Follow(ctx, since) {
			if event.Kind == store.RosterChanged || event.Kind == store.PolicyChanged {
				d.lookAgain()
			}
		}
	})
	sweep, review := time.Tick(d.life/6), time.Tick(time.Minute) // a rule may go by the clock
	for err := d.resume(ctx); ; {
		if err != nil {
			d.g.Log.Error("looking after runs failed; it will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-sweep:
			err = d.reclaim(func(l *tasks.Lease) bool { return l.Silent() > d.life })
		case <-d.due:
			err = d.resume(ctx)
		case <-review:
			err = d.resume(ctx)
		}
	}
}

// lookAgain has the waiting tasks looked at. A task that has just been paused
// needs that too: the terms may have changed since it was refused.
func (d *Dispatcher) lookAgain() {
	select {
	case d.due <- struct{}{}:
	default:
	}
}

func (d *Dispatcher) reclaim(lost func(*tasks.Lease) bool) error {
	for _, l := range d.g.Tasks.Leases() {
		if !lost(l) {
			continue
		}
		if err := d.End(l, wire.RunEnd{Outcome: wire.RunLost}); err != nil && !errors.Is(err, tasks.ErrLeaseGone) {
			return err
		}
	}
	return nil
}

// resume looks at each task that waits for the roster or the policy.
func (d *Dispatcher) resume(ctx context.Context) (err error) {
	for _, t := range d.g.Tasks.Where(func(t *tasks.Task) bool { return t.Halt != nil || len(t.Questions) > 0 }) {
		err = errors.Join(err, d.review(ctx, t))
	}
	return err
}

func (d *Dispatcher) review(ctx context.Context, t *tasks.Task) error {
	unlocked := map[string][]string{}
	if e, _ := d.g.Roster().Engagement(t.Agent, t.Project); e != nil {
		for connection, grant := range e.Connections {
			if len(grant.Scope) > 0 && t.AsksForScope(connection) {
				unlocked[connection] = grant.Scope
			}
		}
	}
	// The policy is asked just what it refused. Otherwise the task could be freed and refused without end.
	free := t.Halt != nil && (t.Halt.Terms == nil || *t.Halt.Terms != d.terms()) &&
		d.g.Would(ctx, starter(newRun(t, t.Halt.Runner)), d.factsOf(t)).Effect == policy.Allow
	if !free && len(unlocked) == 0 {
		return nil
	}
	err := d.update(t.ID, func(t *tasks.Task) {
		if free {
			t.Halt = nil
		}
		for connection, scope := range unlocked {
			t.Unlocked(tasks.Speaker{}, connection, scope)
		}
	})
	if errors.Is(err, tasks.ErrState) { // it has ended
		return nil
	}
	return err
}
