package provenance

import (
	"github.com/pocketbase/dbx"

	"remit/gateway/store"
)

// AddUnlinked notes an item that was made in a task before that had an item to link it to.
func AddUnlinked(tx *store.Tx, task string, o Object) error {
	if _, err := tx.SQL.Exec("INSERT OR IGNORE INTO unlinked (task, item) VALUES (?, ?)", task, o.ID); err != nil {
		return err
	}
	return tx.Emit(store.Event{Kind: store.TaskChanged, Subject: task, Project: o.Project})
}

// Unlinked returns the items that are yet to be linked to a task's.
func Unlinked(s *store.Store, task string) (items []string, err error) {
	err = s.Reader().Select("item").From("unlinked").Where(dbx.HashExp{"task": task}).Column(&items)
	return items, err
}

// Linked takes an item off that list.
func Linked(tx *store.Tx, task, item string) error {
	_, err := tx.SQL.Exec("DELETE FROM unlinked WHERE task = ? AND item = ?", task, item)
	return err
}
