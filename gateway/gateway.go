// Package gateway is the one path that every call takes:
//
//	facts → decide → record → act
//	          └ hold → a person ┘
//
// A door turns a request into an [Action] and hands it to [Gateway.Do]. Nothing
// here says what is allowed; the active bundle does. An action runs only with a
// [Permit], and a permit is made only after its decision is on disk.
package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/past"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
)

// Options may be zero.
type Options struct {
	Now         func() time.Time
	Logger      *slog.Logger
	Metrics     prometheus.Registerer
	EvalTimeout time.Duration // policy.DefaultTimeout if zero
	SyncTimeout time.Duration // ledger.DefaultTimeout if zero
}

// Gateway judges, records and carries out actions.
type Gateway struct {
	Store  *store.Store
	Ledger *ledger.Ledger
	Holds  *holds.Holds
	Tasks  *tasks.Tasks
	Now    func() time.Time
	Log    *slog.Logger
	// RunnerToken is for the gateway's own runner. It is kept nowhere, and ends with the process.
	RunnerToken string

	evalTimeout time.Duration
	metrics     *metrics
	toolboxes   []Toolbox
	inputs      input.Builder
	past        *past.Memory
	calling     singleflight.Group // the calls with an id that are under way
	meters      sync.Map           // *meter by engagement

	// Calls read these without a lock. The mutexes make changes take turns.
	roster   atomic.Pointer[roster.Snapshot]
	bundle   atomic.Pointer[policy.Bundle]
	rosterMu sync.Mutex
	bundleMu sync.Mutex
}

// Open takes up where the last process left s. Before the gateway can judge
// anything it needs a bundle: see [Gateway.Activate] and [Gateway.Resume].
func Open(s *store.Store, opts Options) (_ *Gateway, err error) {
	g := &Gateway{
		Store:       s,
		past:        past.New(s),
		Now:         func() time.Time { return time.Now().UTC() },
		Log:         cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		evalTimeout: cmp.Or(opts.EvalTimeout, policy.DefaultTimeout),
		RunnerToken: "remit_" + rand.Text(),
		metrics:     newMetrics(opts.Metrics),
	}
	if opts.Now != nil {
		g.Now = opts.Now
	}
	if err := g.loadRoster(); err != nil {
		return nil, fmt.Errorf("reading the roster: %w", err)
	}
	if g.Tasks, err = tasks.Open(s, g.Now, g.withdrawHolds); err != nil {
		return nil, fmt.Errorf("reading tasks: %w", err)
	}
	if g.Holds, err = holds.Open(s, g.Now(), g.noteHold); err != nil {
		return nil, fmt.Errorf("reading held calls: %w", err)
	}
	if g.Ledger, err = ledger.Open(s, ledger.Options{Timeout: opts.SyncTimeout}); err != nil {
		return nil, err
	}
	if err := g.recoverHolds(); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

// Close records what is outstanding. It leaves the store open.
func (g *Gateway) Close() error {
	g.postRepeats()
	return g.Ledger.Close()
}

// Flush waits until the ledger shows everything that has happened so far.
func (g *Gateway) Flush() error {
	g.postRepeats()
	return g.Ledger.Flush()
}

// Keep does the gateway's housekeeping until ctx ends.
func (g *Gateway) Keep(ctx context.Context) {
	sweep, sign := time.Tick(10*time.Second), time.Tick(time.Minute)
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-sweep:
			g.postRepeats()
			err = g.ExpireHolds()
		case <-sign:
			_, _, err = g.Ledger.Checkpoint()
		}
		if err != nil {
			g.Log.Error("housekeeping failed", "error", err)
		}
	}
}
