package tasks

import (
	"time"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// Prune starts to delete a task's transcript and, if it is a chat, its messages and
// title. The first of each gives way to a line that says so, which every reader then
// shows; [Drain] deletes the rest. A chat that has been silent since before is closed first.
func (ts *Tasks) Prune(tx *store.Tx, id string, before time.Time) error {
	t, err := Load(tx, id)
	if err != nil || t.Status.Open() && (t.Mode != wire.ModeChat || !t.Updated.Before(before)) {
		return err // someone has spoken since it was chosen
	}
	now := ts.now()
	text := "This was pruned on " + now.Format(time.DateOnly) + ", at the end of its retention period."
	if t.Mode == wire.ModeChat {
		err := ts.Amend(tx, id, func(t *Task) error {
			if t.Status.Open() {
				t.Cancel(Speaker{}, "")
			}
			t.Title, t.Proposals, t.Note = "Pruned chat", nil, text
			return nil
		})
		if err != nil {
			return err
		}
		line := wire.Message{Number: 1, Time: now, Kind: wire.MessageComment, Text: text}
		if _, err := tx.SQL.Exec("UPDATE messages SET message = ? WHERE task = ? AND number = 1", encode(line), id); err != nil {
			return err
		}
	}
	line := wire.RunEvent{Number: 1, Time: now, Kind: wire.EventSummary, Text: text}
	if _, err := tx.SQL.Exec("UPDATE conversations SET kind = ?, event = ? WHERE task = ? AND number = 1", string(line.Kind), encode(line), id); err != nil {
		return err
	}
	_, err = tx.SQL.Exec("UPDATE tasks SET pruned = 1 WHERE id = ?", id)
	return err
}

// Undrained returns the tasks whose pruning has begun and not ended.
func (ts *Tasks) Undrained() (ids []string, err error) {
	err = ts.store.Reader().NewQuery("SELECT id FROM tasks WHERE pruned < 2 AND pruned = 1").Column(&ids) // an index is used only if its condition is repeated
	return ids, err
}

// Drain deletes about half a megabyte of what [Tasks.Prune] has left, and reports whether there may be more.
func Drain(tx *store.Tx, id string) (more bool, _ error) {
	for _, statement := range []string{
		`DELETE FROM conversations WHERE task = ?1 AND number IN (SELECT number FROM
			(SELECT number, sum(size) OVER (ORDER BY number) - size AS before FROM
				(SELECT number, octet_length(event) AS size FROM conversations WHERE task = ?1 AND number > 1 ORDER BY number LIMIT 128))
			WHERE before < 524288)`,
		`DELETE FROM messages WHERE task = (SELECT id FROM tasks WHERE id = ?1 AND mode = 'chat') AND number IN
			(SELECT number FROM messages WHERE task = ?1 AND number > 1 LIMIT 16)`,
	} {
		result, err := tx.SQL.Exec(statement, id)
		if err != nil {
			return false, err
		}
		if rows, _ := result.RowsAffected(); rows > 0 { // SQLite always knows
			return true, nil
		}
	}
	_, err := tx.SQL.Exec("UPDATE tasks SET pruned = 2 WHERE id = ?", id)
	return false, err
}
