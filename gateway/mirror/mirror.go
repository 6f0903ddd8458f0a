// Package mirror keeps Polarion in step with the gateway, as the service account.
//
// [Mirror.Setup] adds what Remit needs to a server. After that the mirror follows
// the event table, and the call path never waits for it. An event that calls for
// a write becomes a job, which is stored together with the mirror's position, so
// a restart or an outage loses none. Each job is tried on its own until it
// succeeds, or Polarion has refused it for a day. It looks at Polarion before it
// writes, so trying again repeats nothing.
//
// Tasks, runs and the roster are kept as items by upkeep: jobs that bring an item
// up to date with the store as it then is. They need no row of their own, since a
// restart can see which items are behind, and so a burst of events costs one pass.
package mirror

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"remit/gateway"
	"remit/gateway/alm"
	"remit/gateway/budget"
	"remit/gateway/store"
	"remit/polarion"
)

// planners say which jobs an event calls for. They read only the store. An
// event may come twice, and a job that was planned before is not planned again.
var planners = map[store.EventKind]func(*Mirror, store.Event) ([]job, error){
	store.HoldChanged:   (*Mirror).planDecision,
	store.RosterChanged: (*Mirror).planRoles,
}

// Mirror is the mirror of one gateway.
type Mirror struct {
	g         *gateway.Gateway
	accounts  *alm.Accounts
	budget    *budget.Budget
	publicURL string
	backoff   time.Duration

	// When the mirror began, by the real clock and by the gateway's.
	started, opened time.Time

	read  atomic.Int64        // the last event whose jobs are in hand
	slots *semaphore.Weighted // few, to leave Polarion's attention to the agents
	jobs  sync.WaitGroup

	// configuring makes a setup and changes of roles take turns. Each reads the
	// roster during its turn, so the last to write has seen the newest.
	configuring sync.Mutex

	// entries guards the records of the roster's items.
	entries sync.Mutex

	mu      sync.Mutex
	waiting map[job]*progress
}

// New returns a mirror that is not following yet. Backoff is the first wait
// before a job is tried again; zero is the default.
func New(g *gateway.Gateway, accounts *alm.Accounts, b *budget.Budget, publicURL string, backoff time.Duration) *Mirror {
	return &Mirror{
		g: g, accounts: accounts, budget: b, publicURL: publicURL, backoff: cmp.Or(backoff, polarion.DefaultBackoff),
		started: time.Now(), opened: g.Now(),
		slots: semaphore.NewWeighted(3), waiting: map[job]*progress{},
	}
}

// Keep follows the event table until ctx ends, and returns once no job is running.
func (m *Mirror) Keep(ctx context.Context) {
	defer m.jobs.Wait()
	var logged string
	for waits := m.waits(); ctx.Err() == nil; sleep(ctx, waits.NextBackOff()) {
		if err := m.follow(ctx); err != nil && err.Error() != logged {
			logged = err.Error()
			m.g.Log.Error("following events for Polarion; it will be tried again", "error", err)
		}
	}
}

// An event that calls for nothing is not worth a synced write of its own. After
// a restart, at most this many are read again.
const mostUnsaved = 1000

// follow takes up where the store says that the mirror was.
func (m *Mirror) follow(ctx context.Context) error {
	saved, jobs, err := load(m.g.Store)
	if err != nil {
		return err
	}
	m.start(ctx, jobs, true)
	if err := m.startUpkeep(ctx, store.Event{Kind: store.MirrorAsked}); err != nil {
		return err
	}
	m.read.Store(saved)
	for event, err := range m.g.Store.Follow(ctx, saved) {
		if err == nil {
			jobs, err = m.plan(event)
		}
		if err == nil && (len(jobs) > 0 || event.ID-saved >= mostUnsaved) {
			saved = event.ID
			jobs, err = save(m.g.Store, saved, jobs, m.g.Now())
		}
		if err == nil {
			err = m.startUpkeep(ctx, event)
		}
		if err != nil {
			return err
		}
		m.start(ctx, jobs, false)
		m.read.Store(event.ID)
	}
	return nil
}

func (m *Mirror) plan(event store.Event) ([]job, error) {
	if plan := planners[event.Kind]; plan != nil && m.g.Roster().Roster.Team.Polarion != nil {
		return plan(m, event)
	}
	return nil, nil
}
