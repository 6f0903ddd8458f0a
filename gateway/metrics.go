package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/tracing"
)

// metrics are served without a token, so their labels name no person, agent or project.
type metrics struct {
	decisions *prometheus.CounterVec
	durations *prometheus.HistogramVec
	mishaps   *prometheus.CounterVec

	judging, recording prometheus.Histogram
	unrecorded         prometheus.Counter
}

func newMetrics(r prometheus.Registerer) *metrics {
	return &metrics{
		decisions: promauto.With(r).NewCounterVec(prometheus.CounterOpts{
			Name: "remit_decisions_total", Help: "Decisions, by kind and effect.",
		}, []string{"kind", "effect"}),
		durations: promauto.With(r).NewHistogramVec(prometheus.HistogramOpts{
			Name: "remit_run_seconds", Help: "How long allowed actions ran, by kind.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}, []string{"kind"}),
		mishaps: promauto.With(r).NewCounterVec(prometheus.CounterOpts{
			Name: "remit_run_errors_total", Help: "Allowed actions whose outcome was failed or unknown, by kind and connection.",
		}, []string{"kind", "connection", "outcome"}),
		judging: promauto.With(r).NewHistogram(prometheus.HistogramOpts{
			Name: "remit_decide_seconds", Help: "How long the policy took to judge.", Buckets: prometheus.ExponentialBuckets(0.0001, 4, 8),
		}),
		recording: promauto.With(r).NewHistogram(prometheus.HistogramOpts{
			Name: "remit_record_seconds", Help: "How long a decision waited to be synced to the ledger.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 8),
		}),
		unrecorded: promauto.With(r).NewCounter(prometheus.CounterOpts{
			Name: "remit_record_failures_total", Help: "Decisions that the ledger could not sync, so that nothing was done.",
		}),
	}
}

func (m *metrics) decided(kind input.Kind, effect policy.Effect) {
	m.decisions.WithLabelValues(string(kind), string(effect)).Inc()
}

func (m *metrics) ran(kind input.Kind, took time.Duration) {
	m.durations.WithLabelValues(string(kind)).Observe(took.Seconds())
}

// ended counts an outcome other than done. Only a connection on the roster gets that far.
func (m *metrics) ended(in *input.Input, status ledger.Status) {
	if status == ledger.Done {
		return
	}
	connection := ""
	if in.Connection != nil {
		connection = in.Connection.ID
	}
	m.mishaps.WithLabelValues(string(in.Kind), connection, string(status)).Inc()
}

// A timing is when a decision was made, and in which trace, if any.
type timing struct {
	began time.Time
	took  time.Duration
	trace *tracing.Request
}

// judged notes an evaluation that has just ended.
func (m *metrics) judged(ctx context.Context, began time.Time) timing {
	t := timing{began, time.Since(began), tracing.From(ctx)}
	m.judging.Observe(t.took.Seconds())
	return t
}

// appendDecision is [ledger.Ledger.Append], measured and traced.
func (g *Gateway) appendDecision(e ledger.Entry, t timing) (ledger.ID, error) {
	appended := time.Now()
	id, err := g.Ledger.Append(e)
	g.metrics.recording.Observe(time.Since(appended).Seconds())
	if errors.Is(err, ledger.ErrUnavailable) {
		g.metrics.unrecorded.Inc()
	}
	if err != nil {
		id = 0
	}
	if d := e.Decision; t.trace != nil {
		t.trace.Recorded(tracing.Decision{
			ID: int64(id), Kind: d.Kind, Name: d.Name, Actor: d.Actor, Project: d.Project, Effect: string(d.Effect), Rules: policy.Rules(d.Findings),
			Began: t.began, Judged: t.began.Add(t.took), Appended: appended,
		})
	}
	return id, err
}
