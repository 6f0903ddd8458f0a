package reload

import (
	"cmp"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Rejection is the name of the notice by which the ledger records a failed load.
const Rejection = "policy.reject"

type metrics struct {
	failing           prometheus.Gauge
	activated, failed prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) metrics {
	loads := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "remit_policy_loads_total", Help: "Bundles offered by the policy's source, by result.",
	}, []string{"result"})
	failing := promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "remit_policy_load_failed", Help: "1 while the bundle at the policy's source is not in force because it failed to load.",
	})
	return metrics{failing, loads.WithLabelValues("activated"), loads.WithLabelValues("failed")}
}

// reject reports a failure once, however often it recurs. The revision is "" if
// the source gave no bundle.
func (r *Reloader) reject(revision string, cause error) {
	failure := &wire.LoadFailure{Time: r.g.Now(), Bundle: revision, Error: cause.Error()}
	last := r.failure.Load()
	isNew := last == nil || last.Bundle != revision || last.Error != failure.Error
	if r.g.Bundle() != nil && (isNew || !r.recorded) { // with no bundle, Start fails instead
		r.g.Log.Error("the policy was not loaded, and the last bundle stays in force", "source", r.name, "error", cause)
		r.record(failure)
	}
	if isNew {
		r.metrics.failing.Set(1)
		r.metrics.failed.Inc()
		r.failure.Store(failure)
	}
}

func (r *Reloader) record(failure *wire.LoadFailure) {
	author := r.g.Notice(ledger.Notice{Actor: gateway.Self, Name: Rejection, Targets: []string{cmp.Or(failure.Bundle, r.name)}})
	err := author.Commit(policy.Clip(failure.Error), func(*store.Tx) error { return nil })
	if r.recorded = err == nil; err != nil {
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
