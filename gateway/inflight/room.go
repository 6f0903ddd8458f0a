package inflight

import (
	"context"
	"math"
	"runtime/debug"
	"sync"
)

// The rooms belong to the process, as its memory does. Their sizes here are for
// 1 GiB, and grow in step with a higher GOMEMLIMIT.
var (
	work    = &room{size: 208 << 20} // agents' large requests, from being parsed until they are answered
	results = &room{size: 272 << 20} // large replies, from the upstream until the agent has them
	stored  = &room{size: 144 << 20} // large things on their way into the store, or out of it
	exports = &room{size: 64 << 20}  // large lines of exports, whose readers may stop to ask for a stored thing
)

// A room is memory that large jobs take turns in.
//
// No party may hold more than half, or more than it finds free, and no job needs
// more than half. So one party that is stuck keeps nobody else waiting. A job
// takes all that it needs of a room in one step, so no two wait for each other.
type room struct {
	size int64

	mu      sync.Mutex // guards the rest, and the room's turns
	taken   int64
	byParty map[Party]int64
	freed   chan struct{} // closed when something is given back; nil if nobody waits
}

// A Party is who answers for a turn.
type Party struct{ Agent, Person, Runner, Upstream string }

// A Turn is a job's part of a room. A nil one is that of a job too small to count.
type Turn struct {
	room   *room
	party  Party
	weight int64
}

// take waits until weight fits, both for party and for the one who is to have the turn next.
func (r *room) take(ctx context.Context, weight int64, party, next Party) (*Turn, error) {
	weight = min(weight, r.size*scale()/2)
	for {
		r.mu.Lock()
		if r.fits(party, weight) && r.fits(next, weight) {
			defer r.mu.Unlock()
			r.add(party, weight)
			return &Turn{r, party, weight}, nil
		}
		if r.freed == nil {
			r.freed = make(chan struct{})
		}
		freed := r.freed
		r.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (r *room) fits(party Party, weight int64) bool {
	size := r.size * scale()
	return r.byParty[party]+weight <= min(size/2, size-r.taken)
}

// scale is read at the first large job, by when the process has set its limit.
var scale = sync.OnceValue(func() int64 {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return max(1, limit>>30)
	}
	return 1
})

func (r *room) add(party Party, weight int64) {
	if r.byParty == nil {
		r.byParty = map[Party]int64{}
	}
	r.taken += weight
	if r.byParty[party] += weight; r.byParty[party] == 0 {
		delete(r.byParty, party)
	}
}

// End gives the room back. Calling it again does nothing.
func (t *Turn) End() { t.pass(Party{}, 0) }

// pass hands a turn on, at no more than its weight so far, and reports whether it is within the new holder's share.
func (t *Turn) pass(to Party, weight int64) (fits bool) {
	if t == nil {
		return true
	}
	r := t.room
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(t.party, -t.weight)
	t.party, t.weight = to, min(weight, t.weight)
	fits = r.fits(to, t.weight)
	r.add(t.party, t.weight)
	if r.freed != nil {
		close(r.freed)
		r.freed = nil
	}
	return fits
}
