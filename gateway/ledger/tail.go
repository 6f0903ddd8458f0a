package ledger

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A Cursor is a reader's place in the chain. An id alone would not do, since
// after a restore the same ids are given to other records. The hash shows that,
// and the epoch says where the two chains part. The zero Cursor is the start.
type Cursor struct {
	Head
	Epoch string
}

func (c Cursor) String() string {
	return strings.TrimSuffix(c.ID.String()+"-"+hex.EncodeToString(c.Hash[:])+"-"+c.Epoch, "-")
}

var cursorForm = regexp.MustCompile(`^([1-9]\d{0,17})-([0-9a-f]{64})(?:-(\w{1,64}))?$`)

// ParseCursor reads what [Cursor.String] wrote, or "" for the start.
func ParseCursor(text string) (c Cursor, ok bool) {
	parts := cursorForm.FindStringSubmatch(text)
	if parts == nil {
		return c, text == ""
	}
	id, _ := strconv.ParseInt(parts[1], 10, 64) // the form has been checked
	_, _ = hex.Decode(c.Hash[:], []byte(parts[2]))
	c.ID, c.Epoch = ID(id), parts[3]
	return c, true
}

// A ForkError reports a cursor that the chain does not pass through.
type ForkError struct {
	Shared Cursor // the last record that the reader and the chain are known to share; zero if none
}

func (e *ForkError) Error() string {
	if e.Shared.ID == 0 {
		return "the cursor is not of this ledger: it is another gateway's, or the data folder was replaced; read the ledger from its start"
	}
	return fmt.Sprintf("the gateway was restored from a backup that ends at record %d: those that were read after it are lost here, "+
		"and their ids are used again; to go on, read after %s", e.Shared.ID, e.Shared)
}

// Check returns a [*ForkError] unless the chain passes through c.
func (l *Ledger) Check(ctx context.Context, c Cursor) error {
	if found, err := l.cursorAt(ctx, c.ID); err != nil || found.Head == c.Head {
		return err
	}
	id, _ := l.LastShared(c.Epoch, c.ID)
	if id == c.ID { // no restore explains it
		id = 0
	}
	shared, err := l.cursorAt(ctx, id)
	if err != nil {
		return err
	}
	return &ForkError{shared}
}

// cursorAt returns the zero Cursor if there is no such record.
func (l *Ledger) cursorAt(ctx context.Context, id ID) (Cursor, error) {
	for link, err := range l.Links(ctx, id-1, min(id, l.Head().ID)) {
		return link.Cursor, err
	}
	return Cursor{}, nil
}

// A Link is a record as it is stored.
type Link struct {
	Cursor Cursor
	Record
	JSON []byte // the bytes that were hashed
}

// Links yields every record above after and up to until, of whatever kind.
func (l *Ledger) Links(ctx context.Context, after, until ID) iter.Seq2[Link, error] {
	return paged(ctx, l.store, after, func(from ID) (string, []any) {
		return "SELECT id, hash, record FROM ledger WHERE id > ? AND id <= ? ORDER BY id", []any{from, until}
	}, l.scanLink)
}

func (l *Ledger) scanLink(rows *sql.Rows) (link Link, id ID, size int, _ error) {
	var hash sql.RawBytes
	if err := rows.Scan(&id, &hash, &link.JSON); err != nil {
		return link, 0, 0, err
	} else if json.Unmarshal(link.JSON, &link.Record) != nil {
		return link, 0, 0, fmt.Errorf("record %d is damaged; run remit ledger verify", id)
	}
	link.Cursor.ID, link.Cursor.Epoch = id, l.EpochAt(id)
	copy(link.Cursor.Hash[:], hash)
	return link, id, len(link.JSON), nil
}

// Await returns the id of the last record, once that is above id or patience is spent.
func (l *Ledger) Await(ctx context.Context, id ID, patience time.Duration) ID {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return l.waitPast(ctx, id)
}
