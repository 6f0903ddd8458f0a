package gateway

import (
	"sync"
	"time"
)

// A meter counts one engagement's calls over the last minute.
//
// A call is counted in the same step as it reads the count, so no two calls
// see the same room. One that is then refused for its rate is taken back.
type meter struct {
	mu      sync.Mutex
	seconds [61]int // by the second; the current one is incomplete, so a whole minute needs 61
	latest  int64   // the newest second in seconds
	total   int

	pastRate, failures, modelRefusals tally
}

type engagement struct{ agent, project string }

func (g *Gateway) meterOf(c Caller) *meter {
	key := engagement{c.Agent, c.Project}
	m, ok := g.meters.Load(key)
	if !ok {
		m, _ = g.meters.LoadOrStore(key, new(meter))
	}
	return m.(*meter) //nolint:errcheck // the map holds nothing else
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
	window := int64(len(m.seconds))
	if now.Unix() < m.latest-window { // the clock was set back
		m.seconds, m.total, m.latest = [len(m.seconds)]int{}, 0, 0
	}
	for m.latest = max(m.latest, now.Unix()-window); m.latest < now.Unix(); {
		m.latest++
		m.total -= m.seconds[m.latest%window]
		m.seconds[m.latest%window] = 0
	}
	m.seconds[m.latest%window]++
	m.total++
	return counted{m, m.latest}, m.total - 1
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
