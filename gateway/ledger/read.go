package ledger

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/policy"
	"remit/gateway/store"
)

// Filter selects decisions. A zero field selects all.
type Filter struct {
	IDs          []ID
	After, Until ID        // a range of ids; Until is included
	From, To     time.Time // a range of times; To is not
	Kind         string    // notices are selected only by KindNotice
	Actor        string
	Projects     []string
	Except       []string // projects to leave out
	Task         string
	Name         string
	Effect       policy.Effect
	Rule         string
	HeldID       string
	AnyHeld      bool // those about any held call

	Newest bool // newest first
	Inputs bool // with their inputs
}

// Row is a decision or notice, together with what later records say about it.
type Row struct {
	ID ID
	Record
	Status  Status
	Repeats int64
	Input   []byte // nil if it was not asked for, or has been pruned
	Pruned  bool   // the input was asked for, and is no longer stored
}

// Read yields the rows that f selects. Its memory does not grow with their number.
func (l *Ledger) Read(ctx context.Context, f Filter) iter.Seq2[*Row, error] {
	from, order, start := "NULL, NULL, NULL, NULL, NULL FROM "+f.table(), "id > ? ORDER BY id", f.After
	if f.Inputs {
		from = store.InputColumns + " FROM " + f.table() + " LEFT JOIN inputs USING (id)"
	}
	if f.Newest {
		order, start = "id < ? ORDER BY id DESC", math.MaxInt64
	}
	conditions, args := f.conditions()
	query := "SELECT id, record, (SELECT group_concat(record, char(10)) FROM ledger WHERE about = d.id), " + from +
		" WHERE " + strings.Join(append(conditions, order), " AND ")
	return paged(ctx, l.store, start, func(from ID) (string, []any) { return query, append(args, from) },
		func(rows *sql.Rows) (*Row, ID, int, error) { return l.scanRow(rows, f.Inputs) })
}

// Get returns one decision with its input.
func (l *Ledger) Get(ctx context.Context, id ID) (*Row, error) {
	if id > 0 {
		for row, err := range l.Read(ctx, Filter{IDs: []ID{id}, Inputs: true}) {
			return row, err
		}
	}
	return nil, fmt.Errorf("decision %d: %w", id, store.ErrNotFound)
}

// Follow is Read that goes on with new rows, as they come, until ctx ends.
func (l *Ledger) Follow(ctx context.Context, f Filter) iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		for ; ; f.After = f.Until {
			if f.Until = l.waitPast(ctx, f.After); ctx.Err() != nil {
				return
			}
			for row, err := range l.Read(ctx, f) {
				if !yield(row, err) || err != nil {
					return
				}
			}
		}
	}
}

// waitPast returns the head's id once it is past id, or ctx has ended.
func (l *Ledger) waitPast(ctx context.Context, id ID) ID {
	for {
		l.mu.Lock()
		if l.grown == nil {
			l.grown = make(chan struct{})
		}
		head, grown := l.head.ID, l.grown
		l.mu.Unlock()
		if head > id || ctx.Err() != nil {
			return head
		}
		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
}

// table names the narrowest way in. SQLite has no statistics, and would as soon go by the actor.
func (f Filter) table() string {
	switch {
	case f.IDs != nil:
		return "ledger d NOT INDEXED"
	case f.HeldID != "":
		return "ledger d INDEXED BY ledger_by_held"
	case f.Task != "":
		return "ledger d INDEXED BY ledger_by_task"
	default:
		return "ledger d"
	}
}

// inList is a test against one argument, which listOf makes.
const inList = "IN (SELECT value FROM json_each(?))"

func listOf[T ~string | ~int64](values []T) string {
	list, _ := json.Marshal(values, lenientText) // strings and numbers always encode
	return string(list)
}

func (f Filter) conditions() (conditions []string, args []any) {
	add := func(given bool, condition string, values ...any) {
		if given {
			conditions, args = append(conditions, condition), append(args, values...)
		}
	}
	add(f.IDs != nil, "id "+inList, listOf(f.IDs))
	add(f.After != 0 && f.Newest, "id > ?", f.After)
	add(f.Until != 0, "id <= ?", f.Until)
	add(!f.From.IsZero(), "time >= ?", f.From.UnixMicro())
	add(!f.To.IsZero(), "time < ?", f.To.UnixMicro())
	add(f.Kind == "", "kind <> ?", KindNotice)
	add(f.Kind != "", "kind = ?", f.Kind)
	add(f.Actor != "", "actor = ?", f.Actor)
	add(f.Task != "", "task = ?", f.Task)
	add(f.Name != "", "name = ?", f.Name)
	add(f.Effect != "", "effect = ?", string(f.Effect))
	add(f.HeldID != "", "held = ?", f.HeldID)
	add(f.AnyHeld, "held IS NOT NULL")
	add(f.Rule != "", "EXISTS (SELECT 1 FROM json_each(record, '$.decision.findings') WHERE value ->> 'rule' = ?)", f.Rule)
	add(f.Projects != nil, "project "+inList, listOf(f.Projects))
	add(len(f.Except) > 0, "coalesce(project, '') NOT "+inList, listOf(f.Except))
	// SQLite uses a partial index only if the query repeats its condition.
	add(f.Kind != "" && f.Kind != "tool", "kind <> 'tool'")
	add(f.Effect != "" && f.Effect != policy.Allow, "effect <> 'allow'")
	return conditions, args
}

func (l *Ledger) scanRow(rows *sql.Rows, inputs bool) (*Row, ID, int, error) {
	r := new(Row)
	var record, later sql.RawBytes
	var in store.StoredInput
	err := rows.Scan(&r.ID, &record, &later, &in.Setting, &in.Body, &in.Segment, &in.Start, &in.Size)
	if err == nil {
		r.Input, err = l.store.Input(in)
	}
	if err != nil {
		return nil, 0, 0, err
	}
	err = json.Unmarshal(record, &r.Record)
	for line := range bytes.Lines(later) {
		var about Record
		err = cmp.Or(err, json.Unmarshal(line, &about))
		r.Outcome = cmp.Or(r.Outcome, about.Outcome) // a later one only says that the first was slow to sync
		r.Repeats += cmp.Or(about.Repeats, &Repeats{}).Count
	}
	if err != nil || r.Decision == nil && r.Notice == nil {
		return nil, 0, 0, fmt.Errorf("record %d is damaged; run remit ledger verify", r.ID)
	}
	r.Status, r.Pruned = l.statusOf(r), inputs && r.Decision != nil && r.Input == nil
	return r, r.ID, len(r.Input), nil
}

func (l *Ledger) statusOf(r *Row) Status {
	switch {
	case r.Notice != nil:
		return Done
	case r.Outcome != nil:
		return r.Outcome.Status
	case r.Decision.Effect == policy.Hold:
		return Held
	case r.Decision.Effect != policy.Allow:
		return Refused
	case r.ID <= l.opened:
		return Unknown // the process that ran it died first
	default:
		return Running
	}
}

// paged runs a query a page at a time, each page starting at the last one's
// end. No transaction stays open while the caller works, so a slow reader
// cannot keep the write-ahead log from being recycled.
func paged[T any](
	ctx context.Context, s *store.Store, from ID,
	query func(from ID) (string, []any),
	scan func(*sql.Rows) (row T, id ID, size int, err error),
) iter.Seq2[T, error] {
	const maxRows, maxBytes = 512, 4 << 20
	read := func(limit int) (page []T, more bool, err error) {
		text, args := query(from)
		rows, err := s.Reader().DB().QueryContext(ctx, text, args...)
		if err != nil {
			return nil, false, err
		}
		defer rows.Close()
		for total := 0; !more && rows.Next(); more = len(page) >= limit || total >= maxBytes {
			row, id, size, err := scan(rows)
			if err != nil {
				return nil, false, err
			}
			page, from, total = append(page, row), id, total+size
		}
		return page, more, rows.Err()
	}
	return func(yield func(T, error) bool) {
		// Pages start small, since most callers want only a few rows.
		for limit, more := 64, true; more; limit = min(2*limit, maxRows) {
			var page []T
			var err error
			if page, more, err = read(limit); err != nil {
				yield(*new(T), fmt.Errorf("reading the ledger: %w", err))
				return
			}
			for _, row := range page {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}
