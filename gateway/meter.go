package gateway

import (
	"sync"
	"time"

	"remit/gateway/input"
)

// A meter counts one engagement's calls of one kind over the last minute.
//
// A call is counted in the same step as it reads the count, so no two calls
// see the same room. One that is then refused for its rate is taken back.
type meter struct {
	resumed sync.Once

	mu      sync.Mutex
	seconds [61]int // by the second; the current one is incomplete, so a whole minute needs 61
	latest  int64   // the newest second in seconds
	total   int

	pastRate, failures, modelRefusals tally
}

type meterKey struct {
	agent, project string
	kind           input.Kind
}

// recentIn returns the fact that holds the count for an action's kind, or nil if only the budget limits that kind.
func recentIn(f *input.Facts) *int {
	switch f.Kind {
	case input.KindTool, input.KindResource, input.KindPrompt:
		return &f.Recent
	case input.KindGit:
		return &f.Git.Recent
	case input.KindWeb:
		return &f.Web.Recent
	default:
		return nil
	}
}

func (g *Gateway) meterOf(c Caller, kind input.Kind) *meter {
	if kind.IsContent() { // it shares the tools' rate
		kind = input.KindTool
	}
	key := meterKey{c.Agent, c.Project, kind}
	stored, ok := g.meters.Load(key)
	if !ok {
		stored, _ = g.meters.LoadOrStore(key, new(meter))
	}
	m := stored.(*meter) //nolint:errcheck // the map holds nothing else
	m.resumed.Do(func() { g.resumeMeter(m, key) })
	return m
}

// resumeMeter gives a meter the calls that an earlier process saw in the last minute.
func (g *Gateway) resumeMeter(m *meter, key meterKey) {
	if !key.kind.HasPast() {
		return
	}
	now := g.Now()
	err := g.past.LastMinute(key.agent, key.project, key.kind, now, func(t time.Time) {
		if !t.After(now) {
			m.take(t)
		}
	})
	if err != nil {
		g.Log.Error("reading an engagement's last minute; its rate may start too low", "agent", key.agent, "error", err)
	}
}

// counted is one call on a meter.
type counted struct {
	meter  *meter
	second int64
}

// take counts a call, and returns how many came before it.
func (m *meter) take(now time.Time) (call counted, before int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance(now)
	m.seconds[m.latest%int64(len(m.seconds))]++
	m.total++
	return counted{m, m.latest}, m.total - 1
}

// count returns how many calls would come before one made now.
func (m *meter) count(now time.Time) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.advance(now)
	return m.total
}

func (m *meter) advance(now time.Time) {
	window := int64(len(m.seconds))
	if now.Unix() < m.latest-window { // the clock was set back
		m.seconds, m.total, m.latest = [len(m.seconds)]int{}, 0, 0
	}
	for m.latest = max(m.latest, now.Unix()-window); m.latest < now.Unix(); {
		m.latest++
		m.total -= m.seconds[m.latest%window]
		m.seconds[m.latest%window] = 0
	}
}

func (c counted) takeBack() {
	m := c.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	window := int64(len(m.seconds))
	if slot := &m.seconds[c.second%window]; m.latest-c.second < window && *slot > 0 {
		*slot--
		m.total--
	}
}
