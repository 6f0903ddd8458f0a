package store

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"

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
// the commit itself fails, the transaction may be on disk nonetheless. Then its
// OnCommit functions run all the same, so that memory never disagrees with what
// readers see: a token whose revocation is stored is revoked.
func (s *Store) Write(change func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	begun, err := s.writer.DB().Begin()
	if err != nil {
		return err
	}
	defer begun.Rollback()                              //nolint:errcheck // it fails only if the transaction is over
	s.keys.secrets.sealing = s.keys.ring.Load().secrets // whatever a rotation that failed left there
	tx := &Tx{Builder: s.writer.Wrap(begun), SQL: begun, store: s}
	if err := change(tx); err != nil {
		return err
	}
	if err := s.syncSegment(); err != nil {
		return fmt.Errorf("syncing inputs: %w", err)
	}
	mark, err := tx.mark()
	if err != nil {
		return err
	}
	if s.opts.Commit != nil {
		err = s.opts.Commit(begun.Commit)
	} else {
		err = begun.Commit()
	}
	if err == nil || s.bears(mark) {
		for _, f := range tx.committed {
			f()
		}
	}
	if err != nil {
		return fmt.Errorf("committing: %w", err)
	}
	return nil
}

// mark writes a new number in the database's header, if memory is to follow the
// transaction. An ordinary call's has nothing in memory, and pays nothing.
func (tx *Tx) mark() (mark int32, err error) {
	if len(tx.committed) > 0 {
		mark = 1 + rand.Int32N(math.MaxInt32)
		_, err = tx.SQL.Exec(fmt.Sprint("PRAGMA user_version = ", mark))
	}
	return mark, err
}

// bears reports whether the transaction with that mark took effect.
func (s *Store) bears(mark int32) bool {
	var stored int32
	return s.reader.NewQuery("PRAGMA user_version").Row(&stored) == nil && stored == mark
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
