package gateway

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"remit/gateway/input"
	"remit/gateway/policy"
)

// metrics are served without a token, so their labels name nobody.
type metrics struct {
	decisions *prometheus.CounterVec
	durations *prometheus.HistogramVec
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
	}
}

func (m *metrics) decided(kind input.Kind, effect policy.Effect) {
	m.decisions.WithLabelValues(string(kind), string(effect)).Inc()
}

func (m *metrics) ran(kind input.Kind, took time.Duration) {
	m.durations.WithLabelValues(string(kind)).Observe(took.Seconds())
}
