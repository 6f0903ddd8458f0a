package inflight

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
)

// What the bodies at all doors together may take up.
const (
	maxBodies         = 256 << 20
	maxBodiesPerAgent = maxBodies / 2 // so that one agent cannot shut out the others
)

var allBodies = &Limit{PerAgent: maxBodiesPerAgent, InAll: maxBodies}

// Bodies reads one door's requests whole, within limits. It is safe for concurrent use.
type Bodies struct {
	limit    *Limit
	largest  int64
	tooLarge string
}

// NewBodies takes the size of the largest body, and what to say of a larger one.
func NewBodies(largest int64, tooLarge string) *Bodies {
	return &Bodies{limit: allBodies, largest: largest, tooLarge: tooLarge}
}

// A Problem is why a body was not read, as an HTTP status and in words for its sender.
type Problem struct {
	Status  int
	Message string
}

// Read reads a request's body into a buffer. It counts against the limits until
// free is called, which does not keep the buffer alive.
func (b *Bodies) Read(into *bytes.Buffer, r *http.Request, agent string) (free func(), _ *Problem) {
	taken, problem := b.fill(into, r, agent)
	if problem != nil {
		b.limit.Return(agent, taken)
		return nil, problem
	}
	return func() { b.limit.Return(agent, taken) }, nil
}

// fill takes room before it reads: all at once if the length is known, and otherwise in growing steps.
func (b *Bodies) fill(into *bytes.Buffer, r *http.Request, agent string) (taken int64, _ *Problem) {
	step := r.ContentLength
	if step < 0 {
		step = 16 << 10
	}
	for ; max(taken, r.ContentLength) <= b.largest; step = min(taken, b.largest+1-taken) {
		if !b.limit.Take(agent, step) {
			return taken, &Problem{http.StatusTooManyRequests, fmt.Sprintf(
				"requests in flight may take up %d MiB in all, and %d MiB per agent; try again shortly", maxBodies>>20, maxBodiesPerAgent>>20)}
		}
		taken += step
		into.Grow(int(step) + bytes.MinRead)
		n, err := into.ReadFrom(io.LimitReader(r.Body, step))
		if err != nil {
			return taken, &Problem{http.StatusBadRequest, "reading the request: " + err.Error()}
		}
		if n < step || r.ContentLength >= 0 {
			return taken, nil
		}
	}
	return taken, &Problem{http.StatusRequestEntityTooLarge, b.tooLarge}
}
