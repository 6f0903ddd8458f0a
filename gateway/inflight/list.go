package inflight

import (
	"context"
	"sync"
)

// listWeight is what a list at its limit takes up, as pages and merged.
const listWeight = 64 << 20

// A List is one turn for all the servers' parts of a large list, which must not wait for each other.
type List struct {
	agent string
	once  sync.Once
	turn  *Turn
	err   error
}

// NewList takes no room yet.
func NewList(agent string) *List { return &List{agent: agent} }

// Take waits for the turn, unless another part has done so.
func (l *List) Take(ctx context.Context) error {
	l.once.Do(func() { l.turn, l.err = Load(ctx, Party{Agent: l.agent}, listWeight) })
	return l.err
}

// End gives the room back, once all the parts are done.
func (l *List) End() { l.turn.End() }
