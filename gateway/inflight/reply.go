package inflight

import (
	"context"
	"fmt"
	"io"
)

// SmallReply is the size up to which a reply never waits.
const SmallReply = 1 << 20

// replyCopies allows for a buffer that grows, and for masking.
const replyCopies = 2

// A Reply reads an upstream's message. Once that turns out to be large, it waits
// for room for all that may follow, and the upstream waits with it: the call has
// run, so its result is not to be refused.
//
// While it is read it counts against the upstream, so one that drips keeps only
// its own replies waiting. After that it counts against the agent, so one that
// does not read does likewise.
type Reply struct {
	ctx             context.Context
	upstream, agent Party
	largest         int64

	body io.Reader
	size int64 // of the message so far
	turn *Turn
}

// NewReply expects messages of at most largest bytes. If it is not known which
// agent they are for, they count against the upstream to the end.
func NewReply(ctx context.Context, upstream, agent string, largest int64) Reply {
	r := Reply{ctx: ctx, upstream: Party{Upstream: upstream}, agent: Party{Agent: agent}, largest: largest}
	if agent == "" {
		r.agent = r.upstream
	}
	return r
}

// From returns a reader of body that calls [Reply.Grow] as it goes.
func (r *Reply) From(body io.Reader) io.Reader {
	r.body = body
	return r
}

func (r *Reply) Read(p []byte) (int, error) {
	if err := r.Grow(r.size); err != nil {
		return 0, err
	}
	n, err := r.body.Read(p)
	r.size += int64(n)
	return n, err
}

// Grow notes that the message has reached a size, and may go on.
func (r *Reply) Grow(size int64) error { return r.reserve(size, r.largest) }

// Expect notes the size that the message is said to have. One over the limit is for the caller to refuse.
func (r *Reply) Expect(size int64) error {
	if size > r.largest {
		return nil
	}
	return r.reserve(size, size)
}

func (r *Reply) reserve(size, most int64) (err error) {
	if size <= SmallReply || r.turn != nil {
		return nil
	}
	if r.turn, err = results.take(r.ctx, replyCopies*most, r.upstream, r.agent); err != nil {
		return fmt.Errorf("waiting for memory for a large reply: %w", err)
	}
	return nil
}

// Keep ends a message that came to that size. Its turn is now the caller's to end.
func (r *Reply) Keep(size int) *Turn {
	turn := r.turn
	turn.pass(r.agent, replyCopies*int64(size))
	r.turn, r.size = nil, 0
	return turn
}

// Drop ends a message that is no longer needed.
func (r *Reply) Drop() { r.Keep(0).End() }
