package ledger

import (
	"context"
	"math"
	"runtime"
	"time"
)

// After a crowded batch, the next waits until as many callers are back as there have
// lately been, and no longer than those calls take to serve.
const (
	crowd       = 8 // rows
	waitPerRow  = 150 * time.Microsecond
	longestWait = 3 * time.Millisecond
	fading      = 0.999 // of the largest batch, with each later one
)

// A convoy is the calls that wait for the next batch before they are judged, not after.
// They are then judged one after another, with the engine in the processor's caches.
type convoy struct {
	wait  context.Context
	leave context.CancelFunc
	size  int // guarded by Ledger.mu
	usual int
	full  chan struct{} // closed when it has its usual size
}

// Muster is for a caller that is about to make a decision and append it. Under
// load, it waits until the next batch is due, and for 10 ms at most.
func (l *Ledger) Muster() {
	l.mu.Lock()
	c := l.convoy
	if c != nil {
		if c.size++; c.size == c.usual {
			close(c.full)
		}
	}
	l.mu.Unlock()
	if c != nil {
		<-c.wait.Done()
	}
}

// gather lets more callers join the batch, since a sync costs the same for one row as for many.
func (l *Ledger) gather(lastBatch int) {
	var next *convoy
	if l.largest = max(l.largest*fading, float64(lastBatch)); lastBatch >= crowd {
		l.convoy.awaitFull(min(time.Duration(lastBatch)*waitPerRow, longestWait))
		next = &convoy{usual: int(math.Ceil(l.largest)), full: make(chan struct{})}
		next.wait, next.leave = context.WithTimeout(context.Background(), 10*time.Millisecond) // the disk may hang
		l.nudge()                                                                              // so that the next round lets it go
	}
	if arrived := l.sendConvoy(next); arrived == nil {
		l.giveWay()
	} else {
		select {
		case <-arrived:
		case <-time.After(2 * time.Millisecond): // some take long to judge, or have nothing to record
		}
	}
}

func (c *convoy) awaitFull(limit time.Duration) {
	if c == nil {
		time.Sleep(limit)
		return
	}
	select {
	case <-c.full:
	case <-time.After(limit):
	}
}

// sendConvoy lets the waiting calls go, and has later ones wait for the next convoy, if any.
// Unless none was waiting, it returns a channel that is closed once as many have joined a batch.
func (l *Ledger) sendConvoy(next *convoy) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.convoy
	if l.convoy, l.expected = next, 0; c == nil || c.wait.Err() != nil { // it has left by itself
		return nil
	}
	if c.leave(); c.size == 0 {
		return nil
	}
	l.expected, l.arrived = c.size, make(chan struct{})
	return l.arrived
}

// giveWay lets the callers that are ready to run join the batch.
func (l *Ledger) giveWay() {
	const rounds = 8
	for joined, round := 0, 0; round < rounds; round++ {
		runtime.Gosched()
		before := joined
		l.mu.Lock()
		if l.open != nil {
			joined = len(l.open.rows)
		}
		l.mu.Unlock()
		if joined == before {
			return
		}
	}
}
