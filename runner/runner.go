// Package runner does agents' work for a gateway. It leases a run, has a
// harness carry it out, and gives the lease back.
//
// A runner keeps nothing and decides nothing: the conversation, the rules and
// the keys are all the gateway's. So it can be killed at any moment, and any
// other runner goes on from the last step that was reported.
package runner

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
	"remit/runner/builtin"
)

// DefaultParallel is how many runs a runner takes at once, unless told otherwise.
const DefaultParallel = 200

// Options configures a runner. It needs only URL and Token.
type Options struct {
	URL, Token string
	Parallel   int
	Logger     *slog.Logger
	Backoff    time.Duration      // the first wait after a failure; the default is a second
	Harnesses  map[string]Harness // by name; the default is the built-in one
}

// A Harness carries out runs.
type Harness interface {
	// Run works until the agent has to wait, or ctx ends. Each step goes to
	// report, which returns once it is on disk, however long the gateway is away.
	Run(ctx context.Context, lease wire.Lease, report Report) wire.RunEnd
}

// Report adds events to a run's conversation.
type Report = builtin.Report

type runner struct{ Options }

// Run works until ctx ends, and then gives its leases back and returns nil. It
// waits for a gateway that is down, and fails only if one turns it away.
func Run(ctx context.Context, opts Options) error {
	opts.Backoff = cmp.Or(opts.Backoff, time.Second)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Harnesses == nil {
		harness := builtin.New(builtin.Options{URL: opts.URL, Logger: opts.Logger, Backoff: opts.Backoff})
		defer harness.Close()
		opts.Harnesses = map[string]Harness{roster.HarnessBuiltin: harness}
	}
	var runs sync.WaitGroup
	defer runs.Wait()
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()

	r, busy := runner{opts}, make(chan struct{}, cmp.Or(opts.Parallel, DefaultParallel))
	for {
		select {
		case busy <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		lease, err := r.lease(ctx)
		if err == nil {
			runs.Go(func() {
				r.carryOut(ctx, lease)
				<-busy
			})
		} else if ctx.Err() == nil {
			return fmt.Errorf("the gateway at %s gives this runner no work: %w", opts.URL, err)
		}
	}
}

// lease waits until there is a run.
func (r runner) lease(ctx context.Context) (lease wire.Lease, err error) {
	gateway := client.New(r.URL, r.Token)
	request := wire.LeaseRequest{Harnesses: slices.Sorted(maps.Keys(r.Harnesses)), Seconds: 50}
	for lease.Run == "" && err == nil {
		err = r.persist(ctx, "asking for work", func(ctx context.Context) (err error) {
			lease, err = gateway.Lease(ctx, request)
			return err
		})
	}
	return lease, err
}
