package upstream

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"

	"remit/gateway/inflight"
)

// maxPooled keeps the rare huge message from pinning its memory in the pool.
const maxPooled = 4 << 20

// A pool reuses values whose zero value is ready for use.
type pool[T any] struct{ sync.Pool }

func (p *pool[T]) get() *T {
	if v, ok := p.Get().(*T); ok {
		return v
	}
	return new(T)
}

var buffers pool[buffer]

type buffer struct {
	bytes.Buffer
	generation atomic.Uint64 // counts releases

	// A large reply's buffer is never used again, so that callers can share it.
	large bool
	turn  *inflight.Turn
}

// A lease is the use of a pooled buffer. It may be copied: only the first
// release counts, so that one buffer never serves two callers at once.
type lease struct {
	*buffer
	granted uint64
}

func newLease() lease {
	b := buffers.get()
	b.Reset()
	return lease{b, b.generation.Load()}
}

// leaseOf returns a lease on a copy of data.
func leaseOf(data []byte) lease {
	l := newLease()
	l.Write(data)
	return l
}

// keep makes the lease the message that reply has read, and so the holder of its room.
func (l lease) keep(reply *inflight.Reply) {
	if l.buffer == nil {
		reply.Drop()
		return
	}
	l.turn = reply.Keep(l.Len())
	if l.large = l.turn != nil || l.Len() > inflight.SmallReply; l.turn != nil {
		runtime.AddCleanup(l.buffer, (*inflight.Turn).End, l.turn) // for a reply that is dropped, as by a panic
	}
}

func (l lease) release() {
	switch {
	case l.buffer == nil || !l.generation.CompareAndSwap(l.granted, l.granted+1):
	case l.large:
		l.turn.End()
	case l.Cap() <= maxPooled:
		buffers.Put(l.buffer)
	}
}
