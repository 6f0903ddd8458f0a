package store

import (
	"context"
	"iter"
	"sync"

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
		for ctx.Err() == nil {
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
