// Package notify tells people, by e-mail, and programs, by signed webhooks, of
// what needs a person. The call path never waits for it.
//
// It does not turn events into messages. An event, or a tick, prompts a survey of
// what needs a person now, which is set against the causes that have been told.
// So a burst of events costs one pass, a restart misses nothing, and whatever has
// been settled is simply absent.
//
// A notice commits with its causes and a delivery for each receiver. Each receiver
// is then served on its own, until the notice is taken, settled or given up. Only
// a crash between sending and noting that it was sent repeats one, under the same id.
package notify

import (
	"context"
	"sync"
	"time"

	"remit/gateway"
	"remit/gateway/budget"
	"remit/gateway/reload"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// Rights asks the policy what one person may do.
type Rights interface {
	Person() string
	May(ctx context.Context, operation, project string) bool
	MayOnEngagement(ctx context.Context, operation, agent, project string) bool
	MayOnTask(ctx context.Context, verb, id string) bool
	MayOnHeld(ctx context.Context, operation, id string) bool
}

// Options has what a notifier watches. All of it is required.
type Options struct {
	PublicURL string
	Budget    *budget.Budget
	Reloader  *reload.Reloader
	Accounts  func(context.Context) []wire.Account // in Polarion; it must not wait for Polarion
	OAuth     func(*roster.Connection) *wire.OAuth
	Rights    func(person string) Rights
	Timeout   time.Duration // of one attempt to send
}

// DefaultTimeout is the usual [Options.Timeout].
const DefaultTimeout = 20 * time.Second

// Notifier is the notifier of one gateway.
type Notifier struct {
	g    *gateway.Gateway
	opts Options
	wake chan struct{}

	passing sync.Mutex // makes passes take turns, and guards off
	off     bool       // the store is known to have nothing from an earlier configuration

	mu    sync.Mutex
	lanes map[string]chan struct{} // by the receivers being served; closed when that is over
}

// New returns a notifier that is not following yet.
func New(g *gateway.Gateway, opts Options) *Notifier {
	return &Notifier{g: g, opts: opts, wake: make(chan struct{}, 1), lanes: map[string]chan struct{}{}}
}

const (
	tick     = 5 * time.Second // spend, expiry and failed loads come with no event
	shortest = time.Second / 4 // between passes
)

// Keep makes passes until ctx ends, and returns once nothing is being sent.
func (n *Notifier) Keep(ctx context.Context) {
	var following sync.WaitGroup
	defer following.Wait()
	defer n.awaitLanes()
	following.Go(func() { n.follow(ctx) })
	var logged string
	for due, rest := time.Tick(tick), shortest; ; {
		select {
		case <-ctx.Done():
			return
		case <-due:
		case <-n.wake:
		}
		if !sleep(ctx, rest) {
			return
		}
		began := time.Now()
		_, err := n.pass(ctx)
		rest = min(max(shortest, 20*time.Since(began)), tick) // a long list of held calls must not keep a core busy
		if err != nil && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			n.g.Log.Error("looking for what to notify of; it will be tried again", "error", err)
		}
	}
}

// follow prompts a pass for each event. If it fails, the ticks remain.
func (n *Notifier) follow(ctx context.Context) {
	last, err := n.g.Store.LastEvent()
	if err != nil {
		return
	}
	for range n.g.Store.Follow(ctx, last) {
		if n.g.Roster().Roster.Team.Notifications != nil {
			n.prompt()
		}
	}
}

func (n *Notifier) prompt() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

// Flush returns once everything that is due has been tried.
func (n *Notifier) Flush(ctx context.Context) error {
	for {
		busy, err := n.pass(ctx)
		if n.awaitLanes(); !busy || err != nil {
			return err
		}
	}
}

// pass makes the notices that are called for and starts to send what is due.
// It reports whether any receiver was being served meanwhile.
func (n *Notifier) pass(ctx context.Context) (busy bool, _ error) {
	n.passing.Lock()
	defer n.passing.Unlock()
	s := n.g.Roster()
	if s.Roster.Team.Notifications == nil {
		return false, n.switchOff()
	} else if s.Roster.Frozen != nil { // its people and webhooks may have gone since the backup
		return false, nil
	}
	n.off = false
	v, err := n.survey(ctx, s)
	if err == nil {
		err = v.post(ctx)
	}
	if err != nil {
		return false, err
	}
	return v.dispatch(ctx)
}

func sleep(ctx context.Context, d time.Duration) (slept bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
