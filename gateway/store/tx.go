package store

import (
	"database/sql"
	"fmt"

	"github.com/pocketbase/dbx"
)

// Tx is a write transaction. It holds the only writer, so code that has one
// must not use the network or start another.
type Tx struct {
	dbx.Builder
	SQL *sql.Tx

	store     *Store
	committed []func()
}

// OnCommit has f called once the transaction is on disk, and never otherwise.
// State that is also kept in memory changes there, so it cannot run ahead.
func (tx *Tx) OnCommit(f func()) { tx.committed = append(tx.committed, f) }

// Write runs change in a transaction, and commits it unless change fails. If
// the commit itself fails, the transaction may be on disk nonetheless.
func (s *Store) Write(change func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	begun, err := s.writer.DB().Begin()
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // it fails only if the transaction is over
	tx := &Tx{Builder: s.writer.Wrap(begun), SQL: begun, store: s}
	if err := change(tx); err != nil {
		return err
	}
	if err := s.syncSegment(); err != nil {
		return fmt.Errorf("syncing inputs: %w", err)
	}
	if s.opts.Commit != nil {
		err = s.opts.Commit(begun.Commit)
	} else {
		err = begun.Commit()
	}
	if err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	for _, f := range tx.committed {
		f()
	}
	return nil
}

// Try runs part of a transaction, and undoes only that part if it fails. A
// non-nil fatal means that the whole transaction is lost.
func (tx *Tx) Try(part func() error) (failed, fatal error) {
	if _, err := tx.SQL.Exec("SAVEPOINT part"); err != nil {
		return nil, err
	}
	before := len(tx.committed)
	if failed = part(); failed != nil {
		tx.committed = tx.committed[:before]
		if _, err := tx.SQL.Exec("ROLLBACK TO part"); err != nil {
			return nil, failed // SQLite has rolled everything back, as it does on a full disk
		}
	}
	_, fatal = tx.SQL.Exec("RELEASE part")
	return failed, fatal
}

// Prepare prepares a statement for use in transactions, through tx.SQL.Stmt.
func (s *Store) Prepare(query string) (*sql.Stmt, error) { return s.writer.DB().Prepare(query) }
