// Package inflight keeps account of what agents' requests take up while they are
// under way. Past a limit it says no at once. Within the limits, what is large
// takes turns, so that together it fits in memory; what is small never waits.
package inflight

import "sync"

// A Limit bounds one quantity, such as calls or bytes. It is safe for concurrent use.
type Limit struct {
	PerAgent int64
	InAll    int64 // no bound if zero

	mu      sync.Mutex // guards the rest
	all     int64
	byAgent map[string]int64
}

// Take counts n against an agent, and reports whether that fits. If it does not, nothing is counted.
func (l *Limit) Take(agent string, n int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byAgent[agent]+n > l.PerAgent || l.InAll > 0 && l.all+n > l.InAll {
		return false
	}
	if l.byAgent == nil {
		l.byAgent = map[string]int64{}
	}
	l.all += n
	l.byAgent[agent] += n
	return true
}

// Return gives back what was taken.
func (l *Limit) Return(agent string, n int64) { l.Take(agent, -n) }
