package ops

import (
	"context"
	"sync/atomic"

	"remit/gateway/holds"
	"remit/gateway/inflight"
)

type answerKey struct{}

// Answering returns a context in which the memory that an operation has waited
// for stays its own until done is called, so that it covers writing the answer.
func Answering(ctx context.Context) (_ context.Context, done func()) {
	kept := new(atomic.Pointer[inflight.Turn])
	return context.WithValue(ctx, answerKey{}, kept), func() { kept.Load().End() }
}

// TakeTurn waits until there is that much memory for the person.
func (s Session) TakeTurn(ctx context.Context, weight int64) (done func(), _ error) {
	kept, answering := ctx.Value(answerKey{}).(*atomic.Pointer[inflight.Turn])
	if answering {
		kept.Load().End() // or the request could wait for itself
	}
	turn, err := inflight.Load(ctx, inflight.Party{Person: s.caller.Person}, weight)
	if answering {
		kept.Store(turn)
		return func() {}, err
	}
	return turn.End, err
}

// ExportTurn waits until the person can be sent a line of that size.
func (s Session) ExportTurn(ctx context.Context, size int) (*inflight.Turn, error) {
	return inflight.Export(ctx, s.caller.Person, size)
}

// weightOf is what a held call takes up while it is judged again or shown.
func weightOf(h *holds.Hold) int64 { return inflight.Parsed(h.Size) + inflight.Unpacked(h.ResultSize) }
