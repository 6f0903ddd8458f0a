package upstream

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// maxCallerDelay is how much of the backoff a waiting caller has to sit out.
const maxCallerDelay = 250 * time.Millisecond

// A round is one attempt to get a listing, connecting first if need be. Only
// the watcher runs rounds, so any number of callers cause one handshake.
type round struct {
	wanted chan struct{} // closed, under Conn.mu, when a caller waits for the round
	ended  chan struct{}

	listing *listing // written before ended is closed
	err     error    // likewise
}

func newRound() *round {
	return &round{wanted: make(chan struct{}), ended: make(chan struct{})}
}

// current returns a listing that is up to date, waiting for one if it must.
func (c *Conn) current(ctx context.Context) (*listing, error) {
	if l := c.listing.Load(); l.fresh() {
		return l, nil
	}
	r, begun := c.join(true)
	l, err := c.await(ctx, r)
	if begun && !l.fresh() && ctx.Err() == nil {
		// Only a round that began after the caller arrived has the last word.
		r, _ = c.join(false)
		return c.await(ctx, r)
	}
	return l, err
}

// join asks for the next round. If mayHaveBegun, it returns the last one
// instead while that is running or its listing is good.
func (c *Conn) join(mayHaveBegun bool) (r *round, begun bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if mayHaveBegun && c.last != nil && (c.last != c.done || c.last.listing.fresh()) {
		return c.last, true
	}
	if !isClosed(c.next.wanted) {
		close(c.next.wanted)
	}
	return c.next, false
}

func (c *Conn) await(ctx context.Context, r *round) (*listing, error) {
	select {
	case <-r.ended:
		return r.listing, r.err
	case <-c.ctx.Done():
		return nil, errClosed
	case <-ctx.Done():
		if err := c.trouble(); err != nil {
			return nil, fmt.Errorf("%w (%w)", interrupted(ctx), quoted(err))
		}
		return nil, fmt.Errorf("waiting for the list of tools: %w", interrupted(ctx))
	}
}

// watch runs rounds until the connection closes. The delay between them grows
// for as long as they bring nothing new, which tames a server that is down, a
// child that keeps dying and a flood of notices alike.
func (c *Conn) watch() {
	delays := newBackOff()
	var known []Tool
	for c.ctx.Err() == nil {
		l, next := c.runRound()
		if l != nil {
			listed := time.Now()
			due := c.rest(l, next)
			if time.Since(listed) > settled || !sameTools(known, l.tools) {
				delays.Reset()
			}
			if known = l.tools; due {
				continue
			}
		}
		c.pause(delays.NextBackOff(), next)
	}
}

// rest waits until there is a reason to replace l, and reports whether that is
// routine and need not be delayed.
func (c *Conn) rest(l *listing, next *round) (due bool) {
	recheck := time.After(c.cfg.Recheck)
	for l.fresh() {
		select {
		case <-recheck:
			return true
		case <-next.wanted:
			return l.fresh()
		case <-l.session.doubted:
			return false
		case <-l.session.changed:
		case <-l.session.ctx.Done():
		}
	}
	return false
}

// pause waits for delay, or less if a caller wants the next round.
func (c *Conn) pause(delay time.Duration, next *round) {
	shortest := time.After(min(delay, maxCallerDelay))
	select {
	case <-c.ctx.Done():
	case <-time.After(delay):
	case <-next.wanted:
		if c.trouble() != nil {
			<-shortest
		}
	}
}

// runRound returns the new listing, or nil, and the round after this one.
func (c *Conn) runRound() (*listing, *round) {
	next := newRound()
	c.mu.Lock()
	r := c.next
	c.last, c.next = r, next
	c.mu.Unlock()

	r.listing, r.err = c.refresh()
	c.listing.Store(r.listing)
	if r.err != nil && c.ctx.Err() == nil {
		c.log.Warn("upstream is unavailable", "error", c.private.Text(r.err.Error()))
	}

	c.mu.Lock()
	c.done = r
	c.mu.Unlock()
	close(r.ended)
	return r.listing, next
}

// refresh lists the tools and has OnTools accept them.
func (c *Conn) refresh() (*listing, error) {
	l, err := c.list()
	if err != nil || c.cfg.OnTools == nil {
		return l, err
	}
	// OnTools publishes the new digests, so the old ones must not be checked
	// against from here on.
	c.listing.Store(nil)
	if err := c.cfg.OnTools(c.ctx, slices.Clone(l.tools)); err != nil {
		return nil, fmt.Errorf("accepting the list of tools: %w", err)
	}
	return l, nil
}

// list lists the tools on the present session or, if that is over, on a new one.
func (c *Conn) list() (l *listing, err error) {
	if s := c.session; s != nil {
		if l, err = s.list(); err == nil || s.ctx.Err() == nil {
			return l, err
		}
	}
	if c.ctx.Err() != nil {
		return nil, errClosed
	}
	if c.session, err = c.connect(); err != nil {
		return nil, fmt.Errorf("connecting: %w", err)
	}
	return c.session.list()
}
