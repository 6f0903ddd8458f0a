package ledger

import (
	"database/sql"
	"errors"
	"strings"

	"remit/gateway/store"
)

// rowsAtOnce is small because the driver takes quadratic time to bind a statement's values.
const rowsAtOnce = 6

// An insert adds rows of one shape, several to a statement while there are enough.
type insert struct {
	one, several *sql.Stmt
	width        int   // of a row
	values       []any // of the rows that are waiting
}

func (i *insert) prepare(s *store.Store, into, row string) error {
	var errs [2]error
	i.width = strings.Count(row, "?")
	i.one, errs[0] = s.Prepare(into + " VALUES " + row)
	i.several, errs[1] = s.Prepare(into + " VALUES " + row + strings.Repeat(", "+row, rowsAtOnce-1))
	return errors.Join(errs[:]...)
}

func (i *insert) add(values ...any) { i.values = append(i.values, values...) }

func (i *insert) flush(tx *store.Tx) error {
	defer i.discard()
	rest, err := execWhileEnough(tx, i.several, i.values, i.width*rowsAtOnce)
	if err == nil {
		_, err = execWhileEnough(tx, i.one, rest, i.width)
	}
	return err
}

func (i *insert) discard() {
	clear(i.values)
	i.values = i.values[:0]
}

func execWhileEnough(tx *store.Tx, statement *sql.Stmt, values []any, takes int) (rest []any, err error) {
	if len(values) >= takes {
		statement = tx.SQL.Stmt(statement)
	}
	for ; len(values) >= takes && err == nil; values = values[takes:] {
		_, err = statement.Exec(values[:takes]...)
	}
	return values, err
}
