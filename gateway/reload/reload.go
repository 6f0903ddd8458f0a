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

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/policy/source"
	"remit/gateway/store"
	"remit/gateway/wire"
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

// Reloader follows one source.
type Reloader struct {
	g      *gateway.Gateway
	source *source.Source // nil for the stock bundle, and for none
	name   string         // "" if there is no source to follow
	failed prometheus.Gauge
	loads  *prometheus.CounterVec

	mu      sync.Mutex // makes reloads and rollbacks take turns
	failure atomic.Pointer[wire.LoadFailure]
}

// Start puts a bundle in force: the source's if it passes, or else the one
// that was in force before. It fails if there is neither.
func Start(ctx context.Context, g *gateway.Gateway, opts Options) (r *Reloader, err error) {
	r = &Reloader{
		g: g,
		failed: promauto.With(opts.Metrics).NewGauge(prometheus.GaugeOpts{
			Name: "remit_policy_load_failed", Help: "1 while the bundle at the policy's source is not in force because it failed to load.",
		}),
		loads: promauto.With(opts.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "remit_policy_loads_total", Help: "Bundles offered by the policy's source, by result.",
		}, []string{"result"}),
	}
	last, err := store.Activations.Last(g.Store)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	resumed := g.Resume()
	switch cmp.Or(opts.Spec, last.Source, Stock) {
	case Stock:
		r.name = Stock
		r.offer(ctx, stockContent)
	case opts.Spec:
		if r.source, err = source.Open(opts.Spec, opts.Source); err != nil {
			return nil, err
		}
		r.name = r.source.String()
		if resumed != nil || last.Source != r.name { // otherwise a slow source need not delay the start
			r.offer(ctx, func() (source.Content, error) { return r.source.Fetch(ctx) })
		}
	default:
		g.Log.Warn("no --policy was given, so the last bundle stays in force and its source is not followed; "+
			"give the source again, or --policy stock", "source", last.Source)
	}
	if failure := r.failure.Load(); g.Bundle() == nil && failure != nil {
		return nil, fmt.Errorf("the policy from %s cannot be used: %s", r.name, failure.Error)
	} else if g.Bundle() == nil {
		return nil, fmt.Errorf("the bundle that was last in force cannot be used: %w; give --policy, or use remit policy rollback --data", resumed)
	}
	return r, nil
}

func stockContent() (source.Content, error) {
	stock, err := policy.Stock()
	if err != nil {
		return source.Content{}, err
	}
	return source.Content{Files: stock.Files}, nil
}

// Keep follows the source until ctx ends.
func (r *Reloader) Keep(ctx context.Context) {
	if r.source != nil {
		r.source.Watch(ctx, func(content source.Content, err error) {
			r.offer(ctx, func() (source.Content, error) { return content, err })
		})
	}
}

// offer activates what the source has, or says why not.
func (r *Reloader) offer(ctx context.Context, fetch func() (source.Content, error)) {
	content, err := fetch()
	r.mu.Lock()
	defer r.mu.Unlock()
	var revision string
	if err == nil {
		revision = content.Files.Digest()
		err = r.activate(ctx, content, revision)
	}
	switch last := r.failure.Load(); {
	case ctx.Err() != nil:
	case err == nil:
		r.failure.Store(nil)
		r.failed.Set(0)
	case last == nil || last.Bundle != revision || last.Error != err.Error():
		r.reject(revision, err)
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
	r.loads.WithLabelValues("activated").Inc()
	r.g.Log.Info("a bundle is in force", "revision", revision[:12], "source", r.name)
	for _, warning := range r.warnings() {
		r.g.Log.Warn("policy", "warning", warning)
	}
	return nil
}

// nothingNew reports whether the source still has what it had at the last
// activation. That is also how a rollback holds until the source changes.
func (r *Reloader) nothingNew(history []store.Revision, content source.Content, revision string) bool {
	last := history[len(history)-1]
	return last.Source == r.name && cmp.Or(last.Passed, last.Bundle) == revision && content.Serial <= highest(history).Serial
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

// checkSerial stops whoever controls the source from bringing back an old
// bundle, whose signature is as good as ever.
func checkSerial(history []store.Revision, content source.Content, revision string) error {
	switch newest := highest(history); {
	case !content.Signed:
		return nil
	case content.Serial == 0:
		return errors.New("the bundle is signed without a serial, so an older one could not be told from it; build it with remit policy build --key")
	case content.Serial < newest.Serial, content.Serial == newest.Serial && revision != newest.Bundle:
		return fmt.Errorf("the bundle has serial %d, and serial %d has been in force; to go back, use remit policy rollback", content.Serial, newest.Serial)
	default:
		return nil
	}
}

// highest returns the activation with the highest serial.
func highest(history []store.Revision) (newest store.Revision) {
	for _, a := range history {
		if a.Serial > newest.Serial {
			newest = a
		}
	}
	return newest
}

func (r *Reloader) reject(revision string, cause error) {
	r.failure.Store(&wire.LoadFailure{Time: r.g.Now(), Bundle: revision, Error: cause.Error()})
	r.failed.Set(1)
	r.loads.WithLabelValues("failed").Inc()
	if r.g.Bundle() == nil {
		return // Start fails with it
	}
	r.g.Log.Error("the policy was not loaded, and the last bundle stays in force", "source", r.name, "error", cause)
	author := r.g.Notice(ledger.Notice{Actor: gateway.Self, Name: "policy.reject", Targets: []string{cmp.Or(revision, r.name)}})
	if err := author.Commit(policy.Clip(cause.Error()), func(*store.Tx) error { return nil }); err != nil {
		r.g.Log.Error("recording a failed load", "error", err)
	}
}

func (r *Reloader) warnings() (warnings []string) {
	for _, problem := range check.Warn(r.g.Bundle(), check.CatalogOf(r.g.Roster())) {
		warnings = append(warnings, check.Problems{problem}.Error())
	}
	return warnings
}

// Status says what is in force, and why the source's bundle is not, if so.
func (r *Reloader) Status() (*wire.PolicyStatus, error) {
	last, err := store.Activations.Last(r.g.Store)
	if err != nil {
		return nil, err
	}
	return &wire.PolicyStatus{
		ID: last.Bundle, Active: Describe(last), Watching: r.name, Roster: r.g.Roster().Revision, OPA: policy.OPAVersion,
		Failure: r.failure.Load(), Warnings: r.warnings(),
	}, nil
}

// Describe returns the API's form of a bundle's or roster's revision.
func Describe(r store.Revision) wire.Revision {
	described := wire.Revision{
		ID: r.Bundle, Kind: "bundle", From: r.Time, By: r.By, Issuer: r.Issuer, Route: r.Route,
		Source: r.Source, Version: r.Version, Serial: r.Serial, Passed: r.Passed,
	}
	if r.Bundle == "" {
		described.ID, described.Kind = fmt.Sprint(r.ID), "roster"
	}
	return described
}
