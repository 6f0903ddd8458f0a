// Package runner does agents' work for a gateway. It leases a run, has a
// harness carry it out, and gives the lease back.
//
// A runner decides nothing, and keeps nothing but sandboxes' files: the
// conversation, the rules and the keys are all the gateway's. So it can be killed
// at any moment, and any other runner goes on from the last step that was reported.
package runner

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
	"remit/runner/builtin"
	"remit/runner/claudecode"
	"remit/runner/codex"
	"remit/runner/confined"
	"remit/sandbox"
)

// How many runs a runner takes at once, unless told otherwise.
const (
	DefaultParallel        = 200
	DefaultSandboxParallel = 8
)

// Options configures a runner. It needs only URL and Token, and Sandbox.Dir to have sandboxes.
type Options struct {
	URL, Token      string
	Parallel        int // runs of the built-in harness
	SandboxParallel int // runs of the others, each of which has a sandbox
	Logger          *slog.Logger
	Backoff         time.Duration // the first wait after a failure; the default is a second
	Sandbox         sandbox.Options

	Harnesses map[string]Harness // by name; the default is the built-in one, Claude Code and Codex
	Pool      *sandbox.Pool      // the one that those use, in Sandbox.Dir; by default it is made from Sandbox
}

// A Harness carries out runs.
type Harness interface {
	// Run works until the agent has to wait, or ctx ends. Each step goes to
	// report, which returns once it is on disk, however long the gateway is away.
	Run(ctx context.Context, lease wire.Lease, report Report) wire.RunEnd
}

// Report adds events to a run's conversation.
type Report = builtin.Report

type runner struct {
	Options
	keeper *keeper // nil if it was given harnesses and no folder
}

// Run works until ctx ends, and then gives its leases back and returns nil. It
// waits for a gateway that is down, and fails only if one turns it away.
func Run(ctx context.Context, opts Options) error {
	opts.Backoff = cmp.Or(opts.Backoff, time.Second)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	opts.Parallel = cmp.Or(opts.Parallel, DefaultParallel)
	opts.SandboxParallel = cmp.Or(opts.SandboxParallel, min(opts.Parallel, DefaultSandboxParallel))
	opts.Pool = cmp.Or(opts.Pool, sandbox.New(opts.Sandbox))
	r, keeps := runner{Options: opts}, opts.Harnesses == nil || opts.Sandbox.Dir != ""
	if r.Harnesses == nil {
		defer r.useStockHarnesses()()
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Harnesses)), func(name string) bool { return name == roster.HarnessBuiltin })

	group, working := errgroup.WithContext(ctx)
	if keeps {
		r.keeper = newKeeper(r, others)
		defer r.keeper.leave(ctx)
		group.Go(func() error { return r.keeper.keep(working) })
	}
	if r.Harnesses[roster.HarnessBuiltin] != nil {
		group.Go(func() error { return r.take(working, group, r.Parallel, roster.HarnessBuiltin) })
	}
	if len(others) > 0 {
		group.Go(func() error { return r.take(working, group, r.SandboxParallel, others...) })
	}
	if err := group.Wait(); ctx.Err() == nil && err != nil {
		return fmt.Errorf("the gateway at %s gives this runner no work: %w", r.URL, err)
	}
	return nil
}

func (r *runner) useStockHarnesses() (closeAll func()) {
	own := builtin.New(builtin.Options{URL: r.URL, Logger: r.Logger, Backoff: r.Backoff})
	opts := confined.Options{URL: r.URL, Pool: r.Pool, Logger: r.Logger, Backoff: r.Backoff}
	claude, openai := claudecode.New(opts), codex.New(opts)
	r.Harnesses = map[string]Harness{
		roster.HarnessBuiltin:    own,
		roster.HarnessClaudeCode: program{claude, r.Pool, "claude"},
		roster.HarnessCodex:      program{openai, r.Pool, "codex"},
	}
	return func() {
		own.Close()
		claude.Close()
		openai.Close()
	}
}

// take starts runs of some harnesses, at most so many at once, until ctx ends or the gateway refuses.
func (r runner) take(ctx context.Context, runs *errgroup.Group, most int, harnesses ...string) error {
	request := wire.LeaseRequest{Harnesses: harnesses, Seconds: 50}
	if r.keeper != nil {
		request.Process = r.keeper.process
	}
	for busy := make(chan struct{}, most); ; {
		select {
		case busy <- struct{}{}:
		case <-ctx.Done():
			return nil
		}
		lease, err := r.lease(ctx, request)
		if err != nil {
			return err
		}
		runs.Go(func() error {
			r.carryOut(ctx, lease)
			<-busy
			return nil
		})
	}
}

// lease waits until there is a run.
func (r runner) lease(ctx context.Context, request wire.LeaseRequest) (lease wire.Lease, err error) {
	gateway := client.New(r.URL, r.Token)
	for lease.Run == "" && err == nil {
		err = r.persist(ctx, "asking for work", func(ctx context.Context) (err error) {
			lease, err = gateway.Lease(ctx, request)
			return err
		})
	}
	return lease, err
}
