package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/wire"
)

// streamPace is the least time between two looks at the ledger. Under load a
// stream then costs a few queries a second, and not one for each commit.
const streamPace = 200 * time.Millisecond

// Stream yields every record of the ledger after a cursor, in order, and goes on
// with new ones for as long as still returns nil. A nil record says that the
// stream has caught up, and comes at least every [wire.StreamKeepAlive].
//
// The records are read from the store as they are taken, so nothing queues for a slow reader.
func (s Session) Stream(ctx context.Context, from wire.StreamFrom, still func() error) (iter.Seq2[*wire.Streamed, error], error) {
	facts := with(about("ledger.export", ""), from)
	cursor, ok := ledger.ParseCursor(from.After)
	if !ok {
		facts.Malformed = invalid("%.40q is not a cursor; each line of the stream has one", from.After)
	}
	_, err := perform(ctx, s, facts, func(*gateway.Permit) (_ struct{}, err error) {
		if err = s.Gateway.Ledger.Check(ctx, cursor); is[*ledger.ForkError](err) {
			err = fmt.Errorf("%w: %w", ErrConflict, err)
		}
		return struct{}{}, err
	})
	facts.Read = true
	st := stream{s, facts, still, cursor.ID}
	if err == nil {
		err = st.mayReadAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	return func(yield func(*wire.Streamed, error) bool) {
		if err := st.run(ctx, from.Once, yield); err != nil && !errors.Is(err, errNoReader) {
			yield(nil, err)
		}
	}, nil
}

type stream struct {
	Session
	facts gateway.Facts
	still func() error
	last  ledger.ID // that was yielded
}

var errNoReader = errors.New("the reader has stopped")

// mayReadAll refuses a person from whom a rule keeps a project: a stream has no gaps.
func (st *stream) mayReadAll(ctx context.Context) error {
	for _, project := range append(projectsOf(st.Gateway.Roster()), "") {
		if err := st.mayRead(ctx, project); err != nil {
			return err
		}
	}
	return nil
}

func (st *stream) mayRead(ctx context.Context, project string) error {
	facts := st.facts
	facts.Project = project
	return st.allow(ctx, facts)
}

func (st *stream) run(ctx context.Context, once bool, yield func(*wire.Streamed, error) bool) error {
	st.flush()
	for end := st.Gateway.Ledger.Head().ID; ; end = st.Gateway.Ledger.Await(ctx, st.last, wire.StreamKeepAlive) {
		if err := cmp.Or(ctx.Err(), st.still()); err != nil {
			return err
		} else if err := st.yieldUntil(ctx, end, yield); err != nil || once || !yield(nil, nil) {
			return err
		}
		time.Sleep(streamPace)
	}
}

// yieldUntil asks again and again whether the person may go on, since a year's records take a while.
func (st *stream) yieldUntil(ctx context.Context, end ledger.ID, yield func(*wire.Streamed, error) bool) error {
	allowed, since := map[string]bool{}, time.Now()
	for link, err := range st.Gateway.Ledger.Links(ctx, st.last, end) {
		if time.Since(since) > time.Second {
			allowed, since = map[string]bool{}, time.Now()
		}
		record, project := describeLink(link)
		if err = cmp.Or(err, st.still()); err == nil && !allowed[project] {
			allowed[project], err = true, st.mayRead(ctx, project)
		}
		if err != nil {
			return err
		} else if !yield(record, nil) {
			return errNoReader
		}
		st.last = link.Cursor.ID
	}
	return nil
}

func describeLink(link ledger.Link) (_ *wire.Streamed, project string) {
	r := &wire.Streamed{ID: link.Cursor.ID.String(), Epoch: link.Cursor.Epoch, Cursor: link.Cursor.String(), Record: link.JSON}
	switch {
	case link.Decision != nil:
		r.Type, r.Time, project = "decision", link.Decision.Time, link.Decision.Project
	case link.Notice != nil:
		r.Type, r.Time, project = "notice", link.Notice.Time, link.Notice.Project
	case link.Outcome != nil:
		r.Type, r.Time = "outcome", link.Outcome.Time
	case link.Repeats != nil:
		r.Type, r.Time = "repeats", link.Repeats.Time
	}
	return r, project
}
