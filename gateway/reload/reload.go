// Package reload keeps a gateway's bundle in step with its source.
//
// A change is verified, compiled, tested with its own tests and only then
// activated. Whatever fails leaves the last bundle in force, across restarts
// too, and is reported in the status, the log, a metric and the ledger.
package reload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/policy/source"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/policies"
)

// Stock is the name of the source that is built in.
const Stock = "stock"

// Options may be zero.
type Options struct {
	// Spec is Stock or a source as [source.Open] takes it. If it is empty, a
	// gateway that last ran another bundle than the stock one keeps that bundle:
	// a forgotten flag must not drop a site's rules.
	Spec    string
	Source  source.Options
	Metrics prometheus.Registerer
}

// A bundle that failed is tried again, since the fault may have been the
// machine's: a ledger that could not be written, or a test that ran out of
// time. The wait doubles, so one that is simply wrong costs little.
const (
	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
)

// Reloader follows one source.
type Reloader struct {
	Archive *Archive

	g       *gateway.Gateway
	source  *source.Source // nil for the stock bundle, and for none
	name    string         // "" if there is no source to follow
	metrics metrics
	failure atomic.Pointer[wire.LoadFailure]
	heard   atomic.Bool // whether the source has been asked since the start

	mu       sync.Mutex      // makes reloads and rollbacks take turns, and guards the rest
	recorded bool            // whether the ledger has the failure
	pending  *source.Content // what to try again when retry fires
	retry    *time.Timer
	wait     time.Duration
}

// Start puts a bundle in force: the source's if it passes, or else the one
// that was in force before. It fails if there is neither.
func Start(ctx context.Context, g *gateway.Gateway, opts Options) (*Reloader, error) {
	r := &Reloader{Archive: newArchive(g), g: g, metrics: newMetrics(opts.Metrics), retry: time.NewTimer(longestRetry)}
	last, err := store.Activations.Last(g.Store)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	resumed := g.Resume()
	switch cmp.Or(opts.Spec, last.Source, Stock) {
	case Stock:
		r.name = Stock
		files, err := policy.ReadFS(policies.Stock)
		r.offer(ctx, source.Content{Files: files}, err)
	case opts.Spec:
		if err := r.open(opts, last.Source); err != nil {
			return nil, err
		}
		if resumed != nil || last.Source != r.name || r.source.OnDisk() { // otherwise a slow source need not delay the start
			content, err := r.source.Fetch(ctx)
			r.offer(ctx, content, err)
		}
	default:
		g.Log.Warn("no --policy was given, so the last bundle stays in force and its source is not followed; "+
			"give the source again, or --policy stock", "source", last.Source)
	}
	switch failure := r.failure.Load(); {
	case g.Bundle() != nil:
		return r, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case failure == nil:
		return nil, fmt.Errorf("the bundle that was last in force cannot be used: %w; give --policy, %s", resumed, wayBack)
	case last.ID == 0:
		return nil, fmt.Errorf("the policy from %s cannot be used: %s", r.name, failure.Error)
	default:
		return nil, fmt.Errorf("neither the last bundle nor the policy from %s can be used: %s; mend it, %s", r.name, failure.Error, wayBack)
	}
}

const wayBack = "or use remit policy rollback --data"

func (r *Reloader) open(opts Options, lastName string) (err error) {
	r.source, err = source.Open(opts.Spec, opts.Source)
	switch {
	case err == nil:
		r.name = r.source.String()
	case errors.Is(err, source.ErrSpec) && opts.Spec == lastName: // no slip, but a folder that has gone
		r.name = lastName
		r.source, err = source.Open("./"+opts.Spec, opts.Source)
	}
	return err
}

// Keep follows the source until ctx ends.
func (r *Reloader) Keep(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	defer r.Archive.stop()
	if r.source != nil {
		watching.Go(func() { r.source.Watch(ctx, func(c source.Content, err error) { r.offer(ctx, c, err) }) })
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.retry.C:
			r.mu.Lock()
			if r.pending != nil {
				r.try(ctx, *r.pending)
			}
			r.mu.Unlock()
		}
	}
}

// offer activates what the source has, or says why not.
func (r *Reloader) offer(ctx context.Context, content source.Content, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.heard.Store(true)
	r.pending, r.wait = nil, firstRetry
	if err == nil {
		r.try(ctx, content)
	} else if ctx.Err() == nil {
		r.reject("", err)
	}
}

func (r *Reloader) try(ctx context.Context, content source.Content) {
	revision := content.Files.Digest()
	switch err := r.activate(ctx, content, revision); {
	case err == nil:
		r.pending = nil
		r.metrics.failing.Set(0)
		r.failure.Store(nil)
	case ctx.Err() == nil:
		r.reject(revision, err)
		r.retry.Reset(r.wait)
		r.pending, r.wait = &content, min(2*r.wait, longestRetry)
	}
}

func (r *Reloader) activate(ctx context.Context, content source.Content, revision string) error {
	history, err := store.Activations.All(r.g.Store)
	if err != nil {
		return err
	}
	if err := checkSerial(history, content, revision); err != nil {
		return err
	}
	if r.g.Bundle() != nil && r.nothingNew(history, content, revision) {
		return nil
	}
	b, err := r.compileAndTest(ctx, content.Files)
	if err != nil {
		return err
	}
	author := r.g.Notice(ledger.Notice{Actor: gateway.Self, Name: "policy.load", Targets: []string{revision}})
	if _, err := r.g.Activate(ctx, author, b, gateway.Provenance{Source: r.name, Version: content.Version, Serial: content.Serial}); err != nil {
		return err
	}
	r.metrics.activated.Inc()
	r.g.Log.Info("a bundle is in force", "revision", revision[:12], "source", r.name)
	for _, warning := range r.warnings() {
		r.g.Log.Warn("policy", "warning", warning)
	}
	return nil
}

// nothingNew reports whether the source still has what it had at the last
// activation. That is also how a rollback holds until the source changes,
// however its name is spelt.
func (r *Reloader) nothingNew(history []store.Revision, content source.Content, revision string) bool {
	last := history[len(history)-1]
	same := last.Passed == revision || last.Passed == "" && last.Bundle == revision && last.Source == r.name
	return same && content.Serial <= highest(history).Serial
}

func (r *Reloader) compileAndTest(ctx context.Context, files policy.Files) (*policy.Bundle, error) {
	if r.name == Stock {
		return policy.Stock() // tested when it was built
	}
	b, err := policy.Load(files)
	if err != nil {
		return nil, err
	}
	report, err := check.Test(ctx, b, check.Options{})
	if err != nil {
		return nil, err
	}
	return b, report.Err()
}
