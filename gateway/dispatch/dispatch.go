// Package dispatch hands queued tasks to runners, and takes them back from those that go silent.
//
// Starting a run goes down the gateway's one path, so the policy decides it, and
// the lease commits with the decision. A runner holds nothing that outlives its lease.
package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"remit/gateway"
	"remit/gateway/budget"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// DefaultLease is how long a run lasts without a heartbeat.
const DefaultLease = 30 * time.Second

// Dispatcher is the dispatcher of one gateway.
type Dispatcher struct {
	g      *gateway.Gateway
	budget *budget.Budget
	boxes  *sandboxes.Registry
	life   time.Duration

	due      chan struct{} // holds a token while paused tasks are to be looked at
	starting sync.Map      // the tasks whose start is being judged, so that two runners do not both ask
}

// New returns a dispatcher whose leases last that long; zero is the default.
// The runs of the gateway's own runner died with the last process, so it ends those.
func New(g *gateway.Gateway, b *budget.Budget, boxes *sandboxes.Registry, lease time.Duration) (*Dispatcher, error) {
	d := &Dispatcher{g: g, budget: b, boxes: boxes, life: cmp.Or(lease, DefaultLease), due: make(chan struct{}, 1)}
	return d, d.reclaim(func(l *tasks.Lease) bool { return l.Runner == gateway.Self })
}

// Lease starts a run for a runner. If ctx ends before there is one, the lease is zero.
func (d *Dispatcher) Lease(ctx context.Context, runner sandboxes.Runner, harnesses []string) (wire.Lease, error) {
	for {
		changed, snapshot := d.g.Tasks.Changed(), d.g.Roster()
		moved, passedOver := d.boxes.Changed(), false
		for _, t := range d.g.Tasks.Where(func(t *tasks.Task) bool {
			return t.AwaitsRunner() && slices.Contains(harnesses, harnessOf(snapshot, t.Agent))
		}) {
			place, err := d.boxes.Place(runner, t.ID, harnessOf(snapshot, t.Agent))
			if err != nil {
				return wire.Lease{}, err
			} else if place == nil {
				passedOver = true
			} else if lease, err := d.try(context.WithoutCancel(ctx), place, t); err != nil || lease.Run != "" {
				return lease, err
			}
		}
		var later <-chan time.Time // another runner's silence is no event
		if passedOver {
			later = time.After(time.Second)
		} else {
			moved = nil
		}
		select {
		case <-changed:
		case <-moved:
		case <-later:
		case <-ctx.Done():
			return wire.Lease{}, nil
		}
	}
}

func harnessOf(s *roster.Snapshot, id string) string {
	if agent, _ := s.Agent(id); agent != nil && agent.Harness != "" {
		return agent.Harness
	}
	return roster.HarnessBuiltin
}

// try starts a run of one task, or pauses the task if the policy refuses.
func (d *Dispatcher) try(ctx context.Context, place *sandboxes.Place, t *tasks.Task) (wire.Lease, error) {
	// A later version of the task is free to be tried, so no wake-up is lost to this mark.
	mark := fmt.Sprint(t.ID, " ", t.Version)
	if _, taken := d.starting.LoadOrStore(mark, true); taken {
		return wire.Lease{}, nil
	}
	defer d.starting.Delete(mark)
	s := &start{Dispatcher: d, task: t, token: tasks.NewToken(), run: newRun(t, place.Runner), place: place}
	s.run.Machine = place.Machine
	verdict, err := d.g.Do(ctx, starter(s.run), s)
	if err == nil && verdict.Effect != policy.Allow {
		err = d.update(t.ID, func(t *tasks.Task) {
			if t.AwaitsRunner() {
				t.Halt = &tasks.Halt{Reason: policy.Reasons(verdict.Findings), Runner: place.Runner}
			}
		})
		d.lookAgain()
	}
	if errors.Is(err, tasks.ErrState) { // it has moved on
		err = nil
	}
	return s.lease, err
}

func newRun(t *tasks.Task, runner string) tasks.Run {
	return tasks.Run{ID: store.NewID(), Task: t.ID, Agent: t.Agent, Project: t.Project, Runner: runner}
}

// starter returns who asks to start a run.
func starter(r tasks.Run) gateway.Caller {
	caller := r.Caller()
	caller.Issuer = r.Runner
	return caller
}

func (d *Dispatcher) update(id string, change func(*tasks.Task)) error {
	return d.g.Store.Write(func(tx *store.Tx) error {
		return d.g.Tasks.Update(tx, id, func(t *tasks.Task) error { change(t); return nil })
	})
}

func (d *Dispatcher) factsOf(t *tasks.Task) input.Facts {
	return input.Facts{Kind: input.KindRun, Work: t.Facts(), Spend: new(d.budget.Spend(t.Agent, t.Project))}
}

func (d *Dispatcher) terms() tasks.Terms {
	return tasks.Terms{Roster: d.g.Roster().Revision, Bundle: d.g.Bundle().Revision}
}

// A start is the action of starting a run.
type start struct {
	*Dispatcher
	task     *tasks.Task
	run      tasks.Run
	place    *sandboxes.Place
	token    string
	snapshot *roster.Snapshot
	lease    wire.Lease
}

func (s *start) Facts(_ context.Context, snapshot *roster.Snapshot) (gateway.Facts, error) {
	s.snapshot, s.run.Harness = snapshot, harnessOf(snapshot, s.task.Agent)
	s.run.Terms = tasks.Terms{Roster: snapshot.Revision, Bundle: s.g.Bundle().Revision}
	if agent, _ := snapshot.Agent(s.task.Agent); agent != nil {
		s.run.Model = agent.Model
	}
	return gateway.Facts{Facts: s.factsOf(s.task), Commit: func(tx *store.Tx, id ledger.ID) error {
		s.run.First = int64(id)
		return s.g.Tasks.StartRun(tx, s.run, s.token)
	}}, nil
}

// Run makes up the lease. If that fails, nobody renews it, and the task is queued again.
func (s *start) Run(context.Context, *gateway.Permit) (_ gateway.Result, err error) {
	t, err := s.g.Tasks.Get(s.task.ID)
	if err != nil {
		return gateway.Result{}, err
	}
	lease := wire.Lease{
		Run: s.run.ID, Token: s.token, Seconds: s.life.Seconds(), Task: t.ID, Agent: t.Agent, Harness: s.run.Harness,
		Model: modelOf(s.snapshot, t.Agent), Gateway: s.place.Take(), Next: 1,
	}
	var errs [3]error
	lease.Instructions, errs[0] = Instructions(s.g.Store, s.snapshot, t)
	lease.History, errs[1] = s.g.Tasks.History(t.ID)
	lease.Inbox, errs[2] = s.g.Tasks.Inbox(t)
	if n := len(lease.History); n > 0 {
		lease.Next = lease.History[n-1].Number + 1
	}
	if err = errors.Join(errs[:]...); err == nil {
		s.lease = lease
	}
	return gateway.Result{}, err
}

// Heartbeat renews a lease, and returns when the next is due or ctx ends.
func (d *Dispatcher) Heartbeat(ctx context.Context, l *tasks.Lease) error {
	l.Renew()
	select {
	case <-l.Gone:
		return tasks.ErrLeaseGone
	case <-time.After(d.life / 3):
	case <-ctx.Done():
	}
	return nil
}

// Report adds to a run's conversation, and says what has happened meanwhile.
func (d *Dispatcher) Report(l *tasks.Lease, events []wire.RunEvent) (news wire.RunNews, err error) {
	l.Renew()
	if err := d.g.Store.Write(func(tx *store.Tx) error { return d.g.Tasks.AddEvents(tx, l.Run, events) }); err != nil {
		return news, err
	}
	t, err := d.g.Tasks.Get(l.Task)
	if err != nil {
		return news, err
	}
	// A chat's reply is its run's last words, so a message taken in now would cost the one before its reply.
	if news.Stop = t.Status != wire.TaskRunning; !news.Stop && t.Mode != wire.ModeChat {
		news.Inbox, err = d.g.Tasks.Inbox(t)
	}
	return news, err
}

// End ends a run.
func (d *Dispatcher) End(l *tasks.Lease, end wire.RunEnd) error {
	if end.Outcome == wire.RunRefused {
		defer d.lookAgain()
	}
	return sandboxes.EndRun(d.g, l, end)
}

func modelOf(s *roster.Snapshot, agent string) (leased wire.LeasedModel) {
	if provider, name := s.ProviderOf(agent); provider != nil {
		leased.Name, leased.Format = name, provider.Format
		leased.Context, leased.MaxOutput = provider.Models[name].Limits()
	}
	return leased
}
