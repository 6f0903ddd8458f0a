package ledger

import (
	"math"
	"runtime"
	"time"
)

// After a crowded batch, the next waits until as many callers are back as there have
// lately been, and no longer than those calls take to serve.
const (
	crowd       = 8 // rows
	waitPerRow  = 200 * time.Microsecond
	longestWait = 4 * time.Millisecond
	fading      = 0.999 // of the largest batch, with each later one
)

// gather lets more callers join the batch, since a sync costs the same for one row as for many.
func (l *Ledger) gather(lastBatch int) {
	if l.largest = max(l.largest*fading, float64(lastBatch)); lastBatch < crowd {
		l.giveWay()
		return
	}
	select {
	case <-l.expect(int(math.Ceil(l.largest))):
	case <-time.After(min(time.Duration(lastBatch)*waitPerRow, longestWait)):
	}
}

// expect returns a channel that is closed once the open batch has that many rows.
func (l *Ledger) expect(rows int) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expected, l.arrived = rows-l.joined(), make(chan struct{}); l.expected <= 0 {
		close(l.arrived)
	}
	return l.arrived
}

// giveWay lets the callers that are ready to run join the batch.
func (l *Ledger) giveWay() {
	const rounds = 8
	for joined, round := 0, 0; round < rounds; round++ {
		runtime.Gosched()
		before := joined
		l.mu.Lock()
		joined = l.joined()
		l.mu.Unlock()
		if joined == before {
			return
		}
	}
}

func (l *Ledger) joined() int {
	if l.open == nil {
		return 0
	}
	return len(l.open.rows)
}
