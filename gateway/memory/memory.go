// Package memory keeps the short rules that agents propose and people approve.
package memory

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/pocketbase/dbx"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// MaxText is the limit on a memory's length in bytes. Each is in every prompt from then on.
const MaxText = 1000

// Put stores a memory.
func Put(tx *store.Tx, m wire.Memory) error {
	document, err := json.Marshal(m)
	if err != nil {
		return err
	}
	_, err = tx.SQL.Exec("INSERT OR REPLACE INTO memories (id, status, project, agent, proposed, memory) VALUES (?, ?, ?, ?, ?, ?)",
		m.ID, m.Status, m.Project, m.Agent, m.Proposed.UnixMicro(), string(document))
	if err != nil {
		return err
	}
	return tx.Emit(store.Event{Kind: store.MemoryChanged, Subject: m.ID, Project: m.Project})
}

// ErrDecided reports that someone else's decision on a memory came first.
var ErrDecided = errors.New("has already decided on this memory")

// Replace is [Put] for a memory that is stored with that status.
func Replace(tx *store.Tx, m wire.Memory, status string) error {
	var now, by string
	if err := tx.SQL.QueryRow("SELECT status, coalesce(memory ->> 'decided_by', 'someone') FROM memories WHERE id = ?", m.ID).Scan(&now, &by); err != nil {
		return err
	}
	if now != status {
		return fmt.Errorf("%s %w, and it is %s", by, ErrDecided, now)
	}
	return Put(tx, m)
}

// Get returns the memory with that id.
func Get(s *store.Store, id string) (wire.Memory, error) {
	found, err := read(s, dbx.HashExp{"id": id})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("memory %.40q: %w", id, store.ErrNotFound)
	}
	if err != nil {
		return wire.Memory{}, err
	}
	return found[0], nil
}

// List returns the memories that f selects, oldest first.
func List(s *store.Store, f wire.MemoryFilter) ([]wire.Memory, error) {
	where := dbx.HashExp{}
	if f.Project != "" {
		where["project"] = f.Project
	}
	if f.Status != "" {
		where["status"] = f.Status
	}
	return read(s, where)
}

// For returns the approved memories that an agent is given in a project, oldest first.
func For(s *store.Store, agent, project string) ([]wire.Memory, error) {
	found, err := List(s, wire.MemoryFilter{Project: project, Status: wire.MemoryApproved})
	return slices.DeleteFunc(found, func(m wire.Memory) bool { return m.For != wire.ForTeam && m.Agent != agent }), err
}

func read(s *store.Store, where dbx.Expression) ([]wire.Memory, error) {
	return store.Documents[wire.Memory](s.Reader().Select("memory").From("memories").Where(where).OrderBy("proposed", "id"))
}
