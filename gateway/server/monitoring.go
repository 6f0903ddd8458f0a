package server

import (
	"log/slog"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"remit/gateway/roster"
)

// monitoring is how a gateway is watched from outside.
type monitoring struct {
	Metrics *prometheus.Registry
	// Monitoring serves /metrics and /healthz to anyone, for a listener of their own.
	Monitoring http.Handler
}

// monitor adds /metrics and /healthz. Metrics name nobody, but they show the
// version and how much is going on, which is not for everyone who can reach a
// gateway. A proxy's requests come from loopback too, so one that has a public
// address serves them only on the other listener.
func (s *Server) monitor(mux *http.ServeMux, registry *prometheus.Registry, opts Options) monitoring {
	registry.MustRegister(gauges{s, opts.Version})
	serving := promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(s.Gateway.Log.Handler(), slog.LevelWarn), MaxRequestsInFlight: 4,
	}
	metrics := promhttp.HandlerFor(withoutConnections(registry), serving)
	apart := http.NewServeMux()
	apart.Handle("GET /metrics", promhttp.HandlerFor(registry, serving))
	apart.HandleFunc("GET /healthz", s.health)

	private := roster.IsLoopbackURL(opts.PublicURL)
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if private && roster.IsLoopbackURL("//"+r.RemoteAddr) && r.Header.Get("X-Forwarded-For") == "" {
			metrics.ServeHTTP(w, r)
		} else {
			http.Error(w, "a gateway that is reached from beyond loopback serves metrics only at its --metrics-listen", http.StatusForbidden)
		}
	})
	return monitoring{registry, apart}
}

// withoutConnections is for the address that agents use. They learn only of the connections that they are granted.
func withoutConnections(all prometheus.Gatherer) prometheus.GathererFunc {
	return func() ([]*dto.MetricFamily, error) {
		families, err := all.Gather()
		return slices.DeleteFunc(families, func(f *dto.MetricFamily) bool {
			return slices.ContainsFunc(f.GetMetric()[0].GetLabel(), func(l *dto.LabelPair) bool { return l.GetName() == "connection" })
		}), err
	}
}
