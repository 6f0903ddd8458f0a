package tasks

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pocketbase/dbx"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// Limits on a task's texts, in bytes.
const (
	MaxTitle = 500
	MaxText  = 32 << 10
)

// CheckText reports what is wrong with a text that a person or an agent gives a task.
func CheckText(what, text string, most int) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("%s cannot be empty", what)
	case len(text) > most:
		return fmt.Errorf("%s has %d bytes, and the limit is %d", what, len(text), most)
	default:
		return nil
	}
}

// Tasks is the tasks in one store.
type Tasks struct {
	store *store.Store
	now   func() time.Time
	// closed is called in the transaction that ends a task with held calls open.
	closed func(*store.Tx, *Task) error

	mu      sync.Mutex
	open    map[string]*Task // as they are on disk; never changed
	changed chan struct{}    // closed when one of those changes
	leases  map[tokenHash]*Lease
}

// Open reads the open tasks and the live runs. Closed is called in the
// transaction that ends a task, to withdraw its held calls.
func Open(s *store.Store, now func() time.Time, closed func(*store.Tx, *Task) error) (*Tasks, error) {
	ts := &Tasks{store: s, now: now, closed: closed, open: map[string]*Task{}, changed: make(chan struct{}), leases: map[tokenHash]*Lease{}}
	found, err := ts.read(stillOpen, -1)
	for _, t := range found {
		ts.open[t.ID] = t
	}
	return ts, errors.Join(err, ts.loadLeases())
}

// Add stores a new task, and tells its agent of it.
func (ts *Tasks) Add(tx *store.Tx, t *Task, by Speaker) error {
	t.Created = ts.now()
	if t.Mode == wire.ModeChat {
		t.Comment(by, t.Description)
		t.Description = ""
	} else {
		t.tell(by.says(wire.MessageAssignment, strings.TrimSpace(t.Title+"\n\n"+t.Description)))
	}
	return ts.save(tx, t, standing{})
}

// Update changes an open task, with all that follows from that for its run and
// for the tasks above, below and after it.
func (ts *Tasks) Update(tx *store.Tx, id string, change func(*Task) error) error {
	return ts.Amend(tx, id, func(t *Task) error {
		if !t.Status.Open() {
			return unfit("task %s is %s", t.ID, t.Status)
		}
		return change(t)
	})
}

// Amend is [Tasks.Update] for a task that may have ended.
func (ts *Tasks) Amend(tx *store.Tx, id string, change func(*Task) error) error {
	t, err := Load(tx, id)
	if err != nil {
		return err
	}
	before := standingOf(t)
	if err := change(t); err != nil {
		return err
	}
	return ts.save(tx, t, before)
}

func load[T any](tx *store.Tx, noun, query, id string) (*T, error) {
	var document []byte
	if err := tx.SQL.QueryRow(query, id).Scan(&document); errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("%s %.40q: %w", noun, id, store.ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	found := new(T)
	return found, json.Unmarshal(document, found)
}

// encode mends a stray byte in someone's text, which must not cost a task its change.
func encode[T any](v T) string {
	document, _ := json.Marshal(v, jsontext.AllowInvalidUTF8(true)) // nothing in these types can fail to encode
	return string(document)
}

func (ts *Tasks) save(tx *store.Tx, t *Task, before standing) error {
	if t.Run != "" && (!t.Status.Open() || t.Outside) {
		if err := ts.endRun(tx, t, wire.RunEnd{Outcome: wire.RunCancelled}); err != nil {
			return err
		}
	}
	t.settle()
	t.Version++
	t.Updated = ts.now()
	if !t.Waits() {
		t.WaitingSince = time.Time{}
	} else if t.WaitingSince.IsZero() {
		t.WaitingSince = t.Updated
	}
	said := t.unsaved
	if err := ts.addMessages(tx, t); err != nil {
		return err
	}
	_, err := tx.SQL.Exec(`INSERT INTO tasks (id, status, mode, agent, project, parent, item, needs_person, created, updated, task) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET status = excluded.status, item = excluded.item, needs_person = excluded.needs_person, updated = excluded.updated, task = excluded.task`,
		t.ID, string(t.Status), t.Mode, t.Agent, t.Project, t.Parent, t.Item, t.NeedsPerson(), t.Created.UnixMicro(), t.Updated.UnixMicro(), encode(t))
	if err != nil {
		return err
	}
	tx.OnCommit(func() { ts.remember(t) })
	if err := tx.Emit(store.Event{Kind: store.TaskChanged, Subject: t.ID, Project: t.Project}); err != nil {
		return err
	}
	return ts.spread(tx, t, before, said)
}

func (ts *Tasks) remember(t *Task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.open[t.ID] = t; !t.Status.Open() {
		delete(ts.open, t.ID)
	}
	close(ts.changed)
	ts.changed = make(chan struct{})
}

// Changed returns a channel that is closed when any task next changes.
func (ts *Tasks) Changed() <-chan struct{} {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.changed
}

// Await returns a task once it is ready, or as it is when ctx ends.
func (ts *Tasks) Await(ctx context.Context, id string, ready func(*Task) bool) (*Task, error) {
	for {
		changed := ts.Changed()
		if t, err := ts.Get(id); err != nil || ready(t) || ctx.Err() != nil {
			return t, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Where returns the open tasks that match, those that have stood longest first. They must not be changed.
func (ts *Tasks) Where(match func(*Task) bool) []*Task {
	ts.mu.Lock()
	found := slices.DeleteFunc(slices.Collect(maps.Values(ts.open)), func(t *Task) bool { return !match(t) })
	ts.mu.Unlock()
	slices.SortFunc(found, func(a, b *Task) int { return a.Updated.Compare(b.Updated) })
	return found
}

// Get returns the task with that id. It must not be changed.
func (ts *Tasks) Get(id string) (*Task, error) {
	ts.mu.Lock()
	t := ts.open[id]
	ts.mu.Unlock()
	if t != nil {
		return t, nil
	}
	return ts.one(dbx.HashExp{"id": id}, id)
}

// OfItem returns the task that a work item stands for. The project may be "".
func (ts *Tasks) OfItem(project, item string) (*Task, error) {
	return ts.one(dbx.NewExp("item <> '' AND item = {:item} AND {:project} IN ('', project)", dbx.Params{"item": item, "project": project}), item)
}

func (ts *Tasks) one(where dbx.Expression, name string) (*Task, error) {
	switch found, err := ts.read(where, 2); {
	case err != nil:
		return nil, err
	case len(found) != 1:
		return nil, fmt.Errorf("task %.40q: %w", name, store.ErrNotFound)
	default:
		return found[0], nil
	}
}

func (ts *Tasks) read(where dbx.Expression, limit int64) ([]*Task, error) {
	return store.Documents[*Task](ts.store.Reader().Select("task").From("tasks").Where(where).OrderBy("needs_person DESC", "created DESC", "id").Limit(limit))
}

// Load is [Tasks.Get] as tx sees it.
func Load(tx *store.Tx, id string) (*Task, error) {
	return load[Task](tx, "task", "SELECT task FROM tasks WHERE id = ?", id)
}

// Stage reports whether a task is open and has a submission as tx sees it, for less than [Load] costs.
func Stage(tx *store.Tx, id string) (open, submitted bool, err error) {
	var status wire.TaskStatus
	err = tx.SQL.QueryRow("SELECT status, json_type(task, '$.submission') IS NOT NULL FROM tasks WHERE id = ?", id).Scan(&status, &submitted)
	return status.Open(), submitted, err
}
