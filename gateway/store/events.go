package store

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/pocketbase/dbx"
)

// Event says that something has changed. It commits with the change, so a
// follower misses none, and the call path never waits for a follower.
type Event struct {
	ID      int64
	Kind    EventKind
	Subject string // the id of what changed
	Project string
}

// EventKind says what sort of thing has changed.
type EventKind string

// The kinds of event.
const (
	HoldChanged   EventKind = "hold"
	RosterChanged EventKind = "roster"
	PolicyChanged EventKind = "policy"
	SecretChanged EventKind = "secret"
	TokenChanged  EventKind = "token"
	TaskChanged   EventKind = "task"
	RunChanged    EventKind = "run"
	MemoryChanged EventKind = "memory"
)

// Emit adds an event.
func (tx *Tx) Emit(e Event) error {
	_, err := tx.SQL.Exec("INSERT INTO events (kind, subject, project) VALUES (?, ?, ?)", string(e.Kind), e.Subject, e.Project)
	tx.OnCommit(tx.store.events.raise)
	return err
}

// LastEvent returns the id of the newest event, or 0.
func (s *Store) LastEvent() (id int64, err error) {
	err = s.reader.NewQuery("SELECT coalesce(max(id), 0) FROM events").Row(&id)
	return id, err
}

// Follow yields the events after an id, waiting for more until ctx ends.
func (s *Store) Follow(ctx context.Context, after int64) iter.Seq2[Event, error] {
	const page = 256
	return func(yield func(Event, error) bool) {
		position := new(atomic.Int64)
		s.followers.Store(position, nil)
		defer s.followers.Delete(position)
		for ctx.Err() == nil {
			position.Store(after)
			more := s.events.next()
			var events []Event
			err := s.reader.NewQuery("SELECT * FROM events WHERE id > {:after} ORDER BY id LIMIT {:page}").
				Bind(dbx.Params{"after": after, "page": page}).All(&events)
			if err != nil {
				yield(Event{}, err)
				return
			}
			for _, e := range events {
				if after = e.ID; !yield(e, nil) {
					return
				}
			}
			if len(events) < page {
				select {
				case <-more:
				case <-ctx.Done():
				}
			}
		}
	}
}

// SpentEvents returns the first and last id of the events that no follower can need, or zeros.
// The newest stay, for a page or a wait that has noted its place and is yet to follow.
func (s *Store) SpentEvents() (first, last int64, err error) {
	const newest = 10_000
	const query = `SELECT coalesce((SELECT min(id) FROM events), 0), min(coalesce((SELECT max(id) FROM events), 0) - ?, event) FROM mirror_position`
	err = s.reader.DB().QueryRow(query, newest).Scan(&first, &last)
	for position := range s.followers.Range {
		last = min(last, position.(*atomic.Int64).Load()) //nolint:errcheck // it holds nothing else
	}
	if err != nil || last < first {
		return 0, 0, err
	}
	return first, last, nil
}

// signal wakes everyone who is waiting when it is raised.
type signal struct {
	mu     sync.Mutex
	raised chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.raised == nil {
		s.raised = make(chan struct{})
	}
	return s.raised
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.raised != nil {
		close(s.raised)
		s.raised = nil
	}
}
