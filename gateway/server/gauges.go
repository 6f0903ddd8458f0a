package server

import (
	"cmp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"remit/gateway/inflight"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
)

// gauges gathers, at a scrape, what the gateway knows anyway, so it costs a call
// nothing. The only label that grows with the roster is a connection's id.
type gauges struct {
	*Server
	version string
}

// Describe names nothing, since some gauges exist only at times.
func (gauges) Describe(chan<- *prometheus.Desc) {}

// A scrape takes the values of one.
type scrape chan<- prometheus.Metric

func (out scrape) gauge(name, help string, value float64) { out.labelled(name, help, value, nil) }

func (out scrape) labelled(name, help string, value float64, labels prometheus.Labels) {
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc("remit_"+name, help, nil, labels), prometheus.GaugeValue, value)
}

// fail has the error logged. The other metrics are still served.
func (out scrape) fail(err error) {
	out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (m gauges) Collect(metrics chan<- prometheus.Metric) {
	out := scrape(metrics)
	out.labelled("build_info", "Always 1; the label is Remit's version.", 1, prometheus.Labels{"version": m.version})
	for _, gather := range []func(scrape){m.storage, m.holds, m.connections, m.spend, m.work, m.tokens} {
		gather(out)
	}
}

func (m gauges) storage(out scrape) {
	g := m.Gateway
	out.gauge("ledger_records", "The id of the ledger's last record.", float64(g.Ledger.Head().ID))
	out.gauge("ledger_writable", "0 while agents' calls cannot be recorded, as when /healthz fails.", oneIf(cmp.Or(g.Ledger.Health(), g.Store.Room()) == nil))
	free, _, err := g.Store.Space()
	if err != nil {
		out.fail(err)
		return
	}
	out.gauge("disk_free_bytes", "Free space on the data folder's disk.", float64(free))
}

func (m gauges) holds(out scrape) {
	var pending, oldest int64
	now := m.Gateway.Now()
	query := m.Gateway.Store.Reader().NewQuery("SELECT count(*), CAST(coalesce(min(created), {:now}) AS INTEGER) FROM holds WHERE status = 'pending'")
	if err := query.Bind(map[string]any{"now": now.UnixMicro()}).Row(&pending, &oldest); err != nil {
		out.fail(err)
		return
	}
	out.gauge("holds_pending", "Held calls that wait for a person.", float64(pending))
	out.gauge("holds_oldest_seconds", "How long the oldest of them has waited.", float64(now.UnixMicro()-oldest)/1e6)
}

func (m gauges) connections(out scrape) {
	s := m.Gateway.Roster()
	for _, listed := range s.Roster.Team.Connections {
		if c, status := s.Connection(listed.ID); status == roster.Active && c.HasServer() {
			out.labelled("connection_up", "0 while an enabled connection's server cannot be reached.", oneIf(m.remote.Health(c) == nil), prometheus.Labels{"connection": c.ID})
		}
	}
}

func (m gauges) spend(out scrape) {
	var spent, fullest float64
	s := m.Gateway.Roster()
	for _, e := range s.Roster.Team.Engagements {
		own := float64(m.Budget.Spend(e.Agent, e.Project).Spent)
		spent += own
		if _, status := s.Engagement(e.Agent, e.Project); status == roster.Active && e.Budget > 0 {
			fullest = max(fullest, own/float64(e.Budget))
		}
	}
	out.gauge("spent_dollars", "What the engagements on the roster have spent on models.", spent/float64(roster.Dollar))
	out.gauge("budget_highest_ratio", "The largest share of its budget that an active engagement has spent.", fullest)
}

func (m gauges) work(out scrape) {
	g := m.Gateway
	out.gauge("runs_active", "Runs that a runner has a lease on.", float64(len(g.Tasks.Leases())))
	out.gauge("tasks_queued", "Tasks that wait for a runner.", float64(len(g.Tasks.Where((*tasks.Task).AwaitsRunner))))
	for use, bytes := range inflight.Taken() {
		out.labelled("inflight_bytes", "Memory that requests and replies under way count against the limits.", float64(bytes), prometheus.Labels{"use": use})
	}
}

// tokens leaves out sessions and links, which are meant to run out.
func (m gauges) tokens(out scrape) {
	now := m.Gateway.Now()
	for _, t := range slices.SortedFunc(slices.Values(m.Gateway.Store.Tokens()), func(a, b store.Token) int { return a.Expires.Compare(b.Expires) }) {
		if t.Kind() == "" && t.Check(now) == nil {
			out.gauge("token_expiry_timestamp_seconds", "When the next valid token expires.", float64(t.Expires.Unix()))
			return
		}
	}
}
