package upstream

import "sync"

// A gate counts the users of something, so that closing it can refuse new ones
// and wait for the rest. The zero gate is open.
type gate struct {
	mu    sync.Mutex
	users int           // guarded by mu
	empty chan struct{} // guarded by mu: nil while the gate is open
}

// enter reports whether the gate is open. If so, the caller must leave.
func (g *gate) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.empty != nil {
		return false
	}
	g.users++
	return true
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.users--; g.users == 0 && g.empty != nil {
		close(g.empty)
	}
}

func (g *gate) inside() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.users
}

// close returns a channel that is closed when the last user has left.
func (g *gate) close() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.empty == nil {
		g.empty = make(chan struct{})
		if g.users == 0 {
			close(g.empty)
		}
	}
	return g.empty
}
