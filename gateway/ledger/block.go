package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/input"
)

// blockSize is how many records the index describes at a time.
const blockSize = 4096

// A term is something that a record is found by, such as "actor=analyst".
type term string

const (
	anyDecision term = "decision"
	byPerson    term = "kind=" + term(input.KindPerson)
	unreadable  term = "unreadable" // found by every search, so that damage cannot hide a record
)

func termOf(field, value string) term { return term(field + "=" + value) }

// terms has, for each term, a bit for each record of a block.
type terms map[term]*big.Int

func (ts terms) set(t term, id ID) {
	records := ts[t]
	if records == nil {
		records = new(big.Int)
		ts[term(strings.Clone(string(t)))] = records // so that t can stay on the caller's stack
	}
	records.SetBit(records, bitOf(id), 1)
}

func bitOf(id ID) int { return int(uint64(id-1) % blockSize) }

// A block describes the records after+1 to after+blockSize.
type block struct {
	after            ID
	earliest, latest int64 // times, which need not be in the order of ids

	// Nil once the block is stored.
	terms  terms
	counts map[Subject]int64

	lastWord ID // the last outcome added that may be of a person's word on a held call
}

func newBlock(after ID) *block {
	return &block{after: after, earliest: math.MaxInt64, latest: math.MinInt64, terms: terms{}, counts: map[Subject]int64{}}
}

func (b *block) number() int64 { return int64(b.after / blockSize) }
func (b *block) last() ID      { return b.after + blockSize }

func (b *block) add(id ID, r Record) {
	c := r.columns()
	if of := ID(c.about); of != 0 && (of <= b.after || b.terms.of(byPerson).Bit(bitOf(of)) == 1) {
		b.lastWord = id
	}
	if c.kind == "" {
		return
	}
	b.earliest, b.latest = min(b.earliest, c.time), max(b.latest, c.time)
	for field, value := range c.fields {
		b.terms.set(termOf(field, value), id)
	}
	if r.Decision == nil {
		return
	}
	b.terms.set(anyDecision, id)
	day := DayOf(r.Decision.Time)
	if c.kind != string(input.KindPerson) {
		b.counts[Subject{Verdicts, day, c.project, c.effect}]++
	}
	for _, f := range r.Decision.Findings {
		if t := termOf("rule", f.Rule); b.terms[t] == nil || b.terms[t].Bit(bitOf(id)) == 0 { // once, however often it fired
			b.terms.set(t, id)
			b.counts[Subject{Rules, day, c.project, f.Rule}]++
		}
	}
}

// fields yields the columns that make terms.
func (c *columns) fields(yield func(field, value string) bool) {
	for _, field := range [...][2]string{{"kind", c.kind}, {"actor", c.actor}, {"project", c.project}, {"task", c.task}, {"name", c.name}, {"effect", c.effect}} {
		if field[1] != "" && !yield(field[0], field[1]) {
			return
		}
	}
}

// merge adds what part says of further records of the same block.
func (b *block) merge(part *block) {
	b.earliest, b.latest = min(b.earliest, part.earliest), max(b.latest, part.latest)
	for t, records := range part.terms {
		b.terms[t] = records.Or(records, cmp.Or(b.terms[t], records))
	}
	for subject, count := range part.counts {
		b.counts[subject] += count
	}
}

// A summary is what is stored of a block beside its terms.
type summary struct {
	Earliest int64   `json:"earliest"`
	Latest   int64   `json:"latest"`
	Tallies  []Tally `json:"tallies"`
}

func (b *block) summary() []byte {
	s := summary{Earliest: b.earliest, Latest: b.latest}
	for subject, count := range b.counts {
		s.Tallies = append(s.Tallies, Tally{subject, count})
	}
	slices.SortFunc(s.Tallies, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Measure, b.Measure), cmp.Compare(a.Day, b.Day), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Label, b.Label))
	})
	encoded, _ := json.Marshal(s, lenientText) // strings and numbers always encode
	return encoded
}

// describe reads the records after one id until another, all of one block.
func (l *Ledger) describe(ctx context.Context, after, until ID) (*block, error) {
	if b := l.drafts.take(after, until); b != nil {
		return b, l.countWaits(ctx, b, after, b.lastWord)
	}
	b := newBlock(after - after%blockSize)
	var id ID
	var stored sql.RawBytes
	err := l.each(ctx, "SELECT id, record FROM ledger WHERE id > ? AND id <= ? AND kind IS NOT NULL", []any{after, until}, []any{&id, &stored}, func() {
		var r Record
		if json.Unmarshal(stored, &r) != nil || r.columns().kind == "" {
			b.terms.set(unreadable, id)
			b.earliest, b.latest = math.MinInt64, math.MaxInt64
		}
		b.add(id, r)
	})
	return b, cmp.Or(err, l.countWaits(ctx, b, after, until))
}

// countWaits counts a person's word on a held call where its outcome is, since only that says whether it took effect.
func (l *Ledger) countWaits(ctx context.Context, b *block, after, until ID) error {
	const query = `SELECT coalesce(d.project, ''), d.time, (SELECT time FROM ledger WHERE held = d.held ORDER BY id LIMIT 1)
		FROM ledger o NOT INDEXED CROSS JOIN ledger d ON d.id = o.about
		WHERE o.id > ? AND o.id <= ? AND d.held IS NOT NULL AND d.kind = 'person'
		AND instr(d.record, '"decided_by":[') AND instr(o.record, '"status":"done"')`
	var project string
	var decided, held int64
	return l.each(ctx, query, []any{after, until}, []any{&project, &decided, &held}, func() {
		at := time.UnixMicro(decided)
		b.counts[Subject{Waits, DayOf(at), project, waitLabel(at.Sub(time.UnixMicro(held)))}]++
	})
}

// each scans every row of a query into the targets, and calls visit.
func (l *Ledger) each(ctx context.Context, query string, args, targets []any, visit func()) error {
	rows, err := l.store.Reader().DB().QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
