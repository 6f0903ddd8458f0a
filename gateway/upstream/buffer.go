package upstream

import (
	"bytes"
	"sync"
	"sync/atomic"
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

func (l lease) release() {
	if l.buffer != nil && l.generation.CompareAndSwap(l.granted, l.granted+1) && l.Cap() <= maxPooled {
		buffers.Put(l.buffer)
	}
}
