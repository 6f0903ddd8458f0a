package web

import (
	"net/http"
	"sync"
)

// agentsAtOnce is how many agents can have their whole share of requests under way.
const agentsAtOnce = 8

// room keeps account of the requests in flight.
type room struct {
	share int

	mu      sync.Mutex
	all     int
	byAgent map[string]int
}

func newRoom(share int) *room { return &room{share: share, byAgent: map[string]int{}} }

// enter counts a request until leave is called, unless that would pass a limit.
func (m *room) enter(agent string) (leave func(), err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all >= agentsAtOnce*m.share || m.byAgent[agent] >= m.share {
		return nil, problemf(http.StatusTooManyRequests,
			"%d requests to websites may be under way in all, and %d per agent; try again shortly", agentsAtOnce*m.share, m.share)
	}
	m.all++
	m.byAgent[agent]++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.all--
		m.byAgent[agent]--
	}, nil
}
