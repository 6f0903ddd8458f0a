package ledger

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/big"
	"slices"
)

// Search is [Ledger.Read] for a page of rows: the index says where to look, so a rare
// value costs no scan. What must be complete, such as an export, relies on the chain alone.
func (l *Ledger) Search(ctx context.Context, f Filter) iter.Seq2[*Row, error] {
	if f.HeldID != "" { // a held call has a few records, which the database finds
		return l.Read(ctx, f)
	}
	return func(yield func(*Row, error) bool) {
		for ids, err := range l.candidates(ctx, f) {
			if err != nil {
				yield(nil, err)
				return
			}
			f.IDs = ids
			for row, err := range l.Read(ctx, f) {
				if !yield(row, err) || err != nil {
					return
				}
			}
		}
	}
}

// candidates yields, in order and a few at a time, the ids of the records that f may select.
func (l *Ledger) candidates(ctx context.Context, f Filter) iter.Seq2[[]ID, error] {
	const blocksAtOnce, idsAtOnce = 24, 256
	return func(yield func([]ID, error) bool) {
		q := queryOf(f)
		blocks, err := l.blocksFor(ctx, f, q.terms())
		if err != nil {
			yield(nil, err)
			return
		}
		for some := range slices.Chunk(blocks, blocksAtOnce) {
			if err := l.fillTerms(ctx, some, q.terms()); err != nil {
				yield(nil, err)
				return
			}
			var ids []ID
			for i, b := range some {
				if ids = append(ids, b.ids(q.match(b.terms), f)...); len(ids) < idsAtOnce && i+1 < len(some) {
					continue
				}
				for few := range slices.Chunk(ids, idsAtOnce) {
					if !yield(few, nil) {
						return
					}
				}
				ids = nil
			}
			clear(some)
		}
	}
}

// blocksFor returns copies of the blocks within f's ranges, with the wanted terms of those that are in memory.
func (l *Ledger) blocksFor(ctx context.Context, f Filter, wanted []term) (blocks []block, _ error) {
	if err := l.catchUp(ctx, l.Head().ID); err != nil {
		return nil, err
	}
	l.index.mu.Lock()
	defer l.index.mu.Unlock()
	for _, b := range l.index.blocks {
		if b.overlaps(f) {
			blocks = append(blocks, block{after: b.after, terms: b.terms.only(wanted)})
		}
	}
	if f.Newest {
		slices.Reverse(blocks)
	}
	return blocks, nil
}

func (b *block) overlaps(f Filter) bool {
	return b.last() > f.After && b.after < cmp.Or(f.Until, math.MaxInt64) &&
		(f.From.IsZero() || b.latest >= f.From.UnixMicro()) && (f.To.IsZero() || b.earliest < f.To.UnixMicro())
}

func (ts terms) only(wanted []term) terms {
	if ts == nil {
		return nil
	}
	copied := terms{}
	for _, t := range wanted {
		copied[t] = new(big.Int).Set(ts.of(t))
	}
	return copied
}

var noRecords = new(big.Int)

func (ts terms) of(t term) *big.Int { return cmp.Or(ts[t], noRecords) }

func (l *Ledger) fillTerms(ctx context.Context, blocks []block, wanted []term) error {
	var stored []int64
	for _, b := range blocks {
		if b.terms == nil {
			stored = append(stored, b.number())
		}
	}
	found, err := l.readTerms(ctx, "block "+inList+" AND term "+inList, listOf(stored), listOf(wanted))
	for i, b := range blocks {
		if b.terms == nil {
			blocks[i].terms = found[b.number()]
		}
	}
	return err
}

func (b *block) ids(records *big.Int, f Filter) (ids []ID) {
	for bit := range records.BitLen() {
		if id := b.after + 1 + ID(bit); records.Bit(bit) == 1 && id > f.After && id <= cmp.Or(f.Until, id) {
			ids = append(ids, id)
		}
	}
	if f.Newest {
		slices.Reverse(ids)
	}
	return ids
}

// A query selects the records that have all of some terms, one of others if there are any, and none of the rest.
type query struct{ all, oneOf, none []term }

func queryOf(f Filter) (q query) {
	for field, value := range (&columns{kind: f.Kind, actor: f.Actor, task: f.Task, name: f.Name, effect: string(f.Effect)}).fields {
		q.all = append(q.all, termOf(field, value))
	}
	if f.Rule != "" {
		q.all = append(q.all, termOf("rule", f.Rule))
	}
	if f.Kind == "" {
		q.all = append(q.all, anyDecision)
	}
	for _, project := range f.Projects {
		q.oneOf = append(q.oneOf, termOf("project", project))
	}
	for _, project := range f.Except {
		q.none = append(q.none, termOf("project", project))
	}
	return q
}

func (q query) terms() []term { return slices.Concat(q.all, q.oneOf, q.none, []term{unreadable}) }

func (q query) match(ts terms) *big.Int {
	records := new(big.Int).Set(ts.of(q.all[0]))
	for _, t := range q.all[1:] {
		records.And(records, ts.of(t))
	}
	if len(q.oneOf) > 0 {
		records.And(records, ts.union(q.oneOf))
	}
	records.AndNot(records, ts.union(q.none))
	return records.Or(records, ts.of(unreadable))
}

func (ts terms) union(of []term) *big.Int {
	records := new(big.Int)
	for _, t := range of {
		records.Or(records, ts.of(t))
	}
	return records
}
