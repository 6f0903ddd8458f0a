package mcp

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"

	"remit/gateway/inflight"
	"remit/gateway/input"
)

// limits keeps account of what is in flight.
type limits struct {
	bodies                          *inflight.Bodies
	calls, listeners, subscriptions inflight.Limit
}

func newLimits() *limits {
	const maxBody = input.MaxArgs + 64<<10 // the arguments, and room for the rest of the message
	return &limits{
		bodies: inflight.NewBodies(maxBody, fmt.Sprintf("the request is too large: arguments are limited to %d MiB", input.MaxArgs>>20)),
		calls:  inflight.Limit{PerAgent: 64}, listeners: inflight.Limit{PerAgent: 64}, subscriptions: inflight.Limit{PerAgent: 256},
	}
}

func (l *limits) tooManyCalls() *fault {
	return invalid(http.StatusTooManyRequests, "an agent may have at most %d calls in flight; wait for one to end", l.calls.PerAgent)
}

func (l *limits) tooManySubscriptions() *fault {
	return invalid(http.StatusTooManyRequests, "an agent may have at most %d subscriptions to resources", l.subscriptions.PerAgent)
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func putBack(b *bytes.Buffer) {
	if b.Reset(); b.Cap() <= 1<<20 {
		buffers.Put(b)
	}
}
