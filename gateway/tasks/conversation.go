package tasks

import (
	"slices"

	"github.com/pocketbase/dbx"

	"remit/gateway/store"
	"remit/gateway/wire"
)

var eventKinds = []wire.EventKind{wire.EventInput, wire.EventModel, wire.EventResult, wire.EventSummary}

// AddEvents adds to the conversation of a live run's task. It skips the events that it has.
func (ts *Tasks) AddEvents(tx *store.Tx, r *Run, events []wire.RunEvent) error {
	if err := ts.CheckLease(tx, r.ID); err != nil {
		return err
	}
	var last, read int64
	if err := tx.SQL.QueryRow("SELECT coalesce(max(number), 0) FROM conversations WHERE task = ?", r.Task).Scan(&last); err != nil {
		return err
	}
	for _, e := range events {
		switch {
		case !slices.Contains(eventKinds, e.Kind) || e.Number < 1:
			return unfit("an event needs a number from 1, and one of the kinds %v", eventKinds)
		case e.Number <= last:
			continue
		case e.Number > last+1:
			return unfit("the next event is number %d, not %d", last+1, e.Number)
		}
		last, read = e.Number, max(read, e.Through)
		e.Run, e.Time = r.ID, ts.now()
		if _, err := tx.SQL.Exec("INSERT INTO conversations (task, number, kind, run, event) VALUES (?, ?, ?, ?, ?)", r.Task, e.Number, string(e.Kind), r.ID, encode(e)); err != nil {
			return err
		}
	}
	if read == 0 {
		return nil
	}
	return ts.Update(tx, r.Task, func(t *Task) error { t.Read(read); return nil })
}

// History returns a task's conversation from its last summary on.
func (ts *Tasks) History(task string) ([]wire.RunEvent, error) {
	const fromSummary = "task = {:task} AND number >= coalesce((SELECT number FROM conversations WHERE task = {:task} AND kind = 'summary' ORDER BY number DESC LIMIT 1), 0)"
	return ts.events(dbx.NewExp(fromSummary, dbx.Params{"task": task}), -1)
}

// Transcript returns a task's whole conversation, or with a run's id that run's part.
func (ts *Tasks) Transcript(task, run string) ([]wire.RunEvent, error) {
	where := dbx.HashExp{"task": task}
	if run != "" {
		where["run"] = run
	}
	return ts.events(where, -1)
}

// Excerpt returns some events of a task's conversation, from those after a number on.
func (ts *Tasks) Excerpt(task string, after, limit int64) ([]wire.RunEvent, error) {
	return ts.events(dbx.NewExp("task = {:task} AND number > {:after}", dbx.Params{"task": task, "after": after}), limit)
}

func (ts *Tasks) events(where dbx.Expression, limit int64) ([]wire.RunEvent, error) {
	return store.Documents[wire.RunEvent](ts.store.Reader().Select("event").From("conversations").Where(where).OrderBy("number").Limit(limit))
}
