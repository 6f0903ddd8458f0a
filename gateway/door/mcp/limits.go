package mcp

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"remit/gateway/input"
)

// What requests may take up at one time.
const (
	maxBody           = input.MaxArgs + 64<<10 // the arguments, and room for the rest of the message
	maxBodies         = 256 << 20
	maxBodiesPerAgent = maxBodies / 2 // so that one agent cannot shut out the others
	maxCallsPerAgent  = 64
	maxListeners      = 64 // per agent
)

// limits keeps account of what is in flight.
type limits struct {
	mu     sync.Mutex
	bytes  int64
	agents map[string]*usage
}

type usage struct {
	bytes            int64
	calls, listeners int
}

// adjust changes an agent's usage, unless that would pass a limit.
func (l *limits) adjust(agent string, by usage) *fault {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.agents[agent]
	if u == nil {
		if u = new(usage); l.agents == nil {
			l.agents = map[string]*usage{}
		}
		l.agents[agent] = u
	}
	switch {
	case u.calls+by.calls > maxCallsPerAgent:
		return invalid(http.StatusTooManyRequests, "an agent may have at most %d calls in flight; wait for one to end", maxCallsPerAgent)
	case u.listeners+by.listeners > maxListeners:
		return invalid(http.StatusTooManyRequests, "an agent may have at most %d streams open", maxListeners)
	case l.bytes+by.bytes > maxBodies || u.bytes+by.bytes > maxBodiesPerAgent:
		return invalid(http.StatusTooManyRequests, "requests in flight may take up %d MiB in all, and %d MiB per agent; try again shortly",
			maxBodies>>20, maxBodiesPerAgent>>20)
	}
	l.bytes += by.bytes
	*u = usage{u.bytes + by.bytes, u.calls + by.calls, u.listeners + by.listeners}
	return nil
}

// A body is a request's, and counts against the limits until it is released.
type body struct {
	bytes.Buffer
	limits *limits
	agent  string
	taken  int64
}

var bodies = sync.Pool{New: func() any { return new(body) }}

func (l *limits) read(r *http.Request, agent string) (*body, *fault) {
	b := bodies.Get().(*body) //nolint:errcheck // the pool holds nothing else
	b.limits, b.agent = l, agent
	if fault := b.fill(r); fault != nil {
		b.release()
		return nil, fault
	}
	return b, nil
}

// fill takes room for a body before reading it: all at once if its length is
// known, and otherwise in growing steps.
func (b *body) fill(r *http.Request) *fault {
	step := r.ContentLength
	if step < 0 {
		step = 16 << 10
	}
	for ; max(b.taken, r.ContentLength) <= maxBody; step = min(b.taken, maxBody+1-b.taken) {
		if fault := b.limits.adjust(b.agent, usage{bytes: step}); fault != nil {
			return fault
		}
		b.taken += step
		b.Grow(int(step) + bytes.MinRead)
		n, err := b.ReadFrom(io.LimitReader(r.Body, step))
		if err != nil {
			return invalid(http.StatusBadRequest, "reading the request: %v", err)
		}
		if n < step || r.ContentLength >= 0 {
			return nil
		}
	}
	return invalid(http.StatusRequestEntityTooLarge, "the request is too large: arguments are limited to %d MiB", input.MaxArgs>>20)
}

func (b *body) release() {
	b.limits.adjust(b.agent, usage{bytes: -b.taken})
	if b.Cap() <= 1<<20 {
		b.Reset()
		b.taken = 0
		bodies.Put(b)
	}
}
