package ledger

import (
	"database/sql"

	"remit/gateway/store"
)

// settings stores each setting once, and remembers the ids of those in use.
// They hold nothing but the roster's facts and a tool's name, so are never pruned.
type settings struct {
	upsert *sql.Stmt
	ids    map[string]int64
	bytes  int // of those keys
}

const maxRemembered = 4 << 20 // bytes

func (s *settings) prepare(in *store.Store) (err error) {
	s.forget()
	s.upsert, err = in.Prepare("INSERT INTO settings (opening) VALUES (?) ON CONFLICT DO UPDATE SET id = id RETURNING id")
	return err
}

// id returns 0 for an input without a setting.
func (s *settings) id(tx *store.Tx, setting []byte) (int64, error) {
	id, known := s.ids[string(setting)]
	if known || len(setting) == 0 {
		return id, nil
	}
	if err := tx.SQL.Stmt(s.upsert).QueryRow(setting).Scan(&id); err != nil {
		return 0, err
	}
	if s.bytes > maxRemembered {
		s.forget()
	}
	s.ids[string(setting)], s.bytes = id, s.bytes+len(setting)
	return id, nil
}

// forget must follow a transaction that failed, since SQLite gives its ids out again.
func (s *settings) forget() { s.ids, s.bytes = map[string]int64{}, 0 }
