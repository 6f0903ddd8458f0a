package ledger

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/big"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/store"
)

// The index finds and counts records without a scan, and no call writes to it. It is
// made from the chain a block at a time. A full block is stored, and never changes;
// the last is in memory, and is brought up to date by whoever asks something of it.
type index struct {
	mu      sync.Mutex
	blocks  []*block
	stored  int // how many of them
	through ID
	counts  map[Subject]int64 // of all blocks; nil until the stored ones have been read
}

// KeepIndex stores each block of the index as the chain fills it, until ctx ends.
// Searches are right without it, but have more to catch up on.
func (l *Ledger) KeepIndex(ctx context.Context, log *slog.Logger) {
	for {
		more, err := l.storeNextBlock(ctx)
		if err != nil && ctx.Err() == nil {
			log.Error("indexing the ledger; it will be tried again", "error", err)
		}
		if !more {
			select {
			case <-time.After(time.Second): // to be woken by each commit would cost the calls
			case <-ctx.Done():
				return
			}
		}
	}
}

func (l *Ledger) storeNextBlock(ctx context.Context) (stored bool, _ error) {
	x := &l.index
	x.mu.Lock()
	err := l.loadIndex(ctx)
	number := x.stored
	x.mu.Unlock()
	last := ID(number+1) * blockSize
	if err != nil || l.Head().ID < last {
		return false, err
	}
	if err := l.catchUp(ctx, last); err != nil {
		return false, err
	}
	x.mu.Lock()
	if x.stored != number || x.through < last { // it was discarded meanwhile
		x.mu.Unlock()
		return true, nil
	}
	b := x.blocks[number]
	x.mu.Unlock()
	if err := l.store.Write(b.insert); err != nil { // unlocked: a slow disk must not stop searches
		return false, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.stored == number && len(x.blocks) > number && x.blocks[number] == b {
		b.terms, b.counts = nil, nil
		x.stored++
	}
	return true, nil
}

func (b *block) insert(tx *store.Tx) error {
	_, err := tx.SQL.Exec("INSERT OR REPLACE INTO index_blocks SELECT ?, id, hash, ? FROM ledger WHERE id = ?", b.number(), b.summary(), b.last())
	if err != nil {
		return err
	}
	if _, err := tx.SQL.Exec("DELETE FROM index_terms WHERE block = ?", b.number()); err != nil {
		return err
	}
	insert, err := tx.SQL.Prepare("INSERT INTO index_terms VALUES (?, ?, ?)")
	if err != nil {
		return err
	}
	defer insert.Close()
	for t, records := range b.terms {
		if _, err := insert.Exec(b.number(), string(t), records.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// storedBlocks leaves out those of a chain that has since been cut short or replaced.
const storedBlocks = "index_blocks b JOIN ledger l ON l.id = b.last AND l.hash = b.hash"

// loadIndex reads the stored blocks, once. From the first that is missing, they are made again.
func (l *Ledger) loadIndex(ctx context.Context) error {
	x := &l.index
	if x.counts != nil {
		return nil
	}
	var blocks []*block
	var number int
	var encoded []byte
	counts := map[Subject]int64{}
	err := l.each(ctx, "SELECT block, summary FROM "+storedBlocks+" ORDER BY block", nil, []any{&number, &encoded}, func() {
		var s summary
		if number == len(blocks) && json.Unmarshal(encoded, &s) == nil {
			blocks = append(blocks, &block{after: ID(number) * blockSize, earliest: s.Earliest, latest: s.Latest})
			for _, t := range s.Tallies {
				counts[t.Subject] += t.Count
			}
		}
	})
	if err == nil {
		x.blocks, x.stored, x.through, x.counts = blocks, len(blocks), ID(len(blocks))*blockSize, counts
	}
	return err
}

// catchUp has the index describe the chain up to an id.
func (l *Ledger) catchUp(ctx context.Context, until ID) (err error) {
	for done := false; !done; {
		if done, err = l.advance(ctx, until); err != nil {
			return fmt.Errorf("indexing the ledger: %w", err)
		}
	}
	return nil
}

func (l *Ledger) advance(ctx context.Context, until ID) (done bool, _ error) {
	x := &l.index
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := l.loadIndex(ctx); err != nil || x.through >= until {
		return true, err
	}
	end := min(until, x.through-x.through%blockSize+blockSize)
	part, err := l.describe(ctx, x.through, end)
	if err != nil {
		return true, err
	}
	if part.after == x.through {
		x.blocks = append(x.blocks, part)
	} else {
		x.blocks[len(x.blocks)-1].merge(part)
	}
	for subject, count := range part.counts {
		x.counts[subject] += count
	}
	x.through = end
	return end == until, nil
}

// readTerms returns the stored terms that a condition selects, by block.
func (l *Ledger) readTerms(ctx context.Context, where string, args ...any) (map[int64]terms, error) {
	found := map[int64]terms{}
	var number int64
	var t string
	var records []byte
	return found, l.each(ctx, "SELECT block, term, records FROM index_terms WHERE "+where, args, []any{&number, &t, &records}, func() {
		if found[number] == nil {
			found[number] = terms{}
		}
		found[number][term(t)] = new(big.Int).SetBytes(records)
	})
}

// agreesWithIndex reports whether a full block, just made from verified records, is the stored one if there is one.
func (l *Ledger) agreesWithIndex(ctx context.Context, b *block) (bool, error) {
	var stored []byte
	err := l.each(ctx, "SELECT summary FROM "+storedBlocks+" WHERE block = ?", []any{b.number()}, []any{&stored}, func() {})
	if err != nil || stored == nil {
		return true, err
	}
	found, err := l.readTerms(ctx, "block = ?", b.number())
	if err := cmp.Or(err, l.countWaits(ctx, b, b.after, b.last())); err != nil {
		return false, err
	}
	return bytes.Equal(stored, b.summary()) && maps.EqualFunc(found[b.number()], b.terms, func(a, b *big.Int) bool { return a.Cmp(b) == 0 }), nil
}

// discardIndex has the index made again from the chain.
func (l *Ledger) discardIndex() error {
	x := &l.index
	x.mu.Lock()
	defer x.mu.Unlock()
	x.blocks, x.stored, x.through, x.counts = nil, 0, 0, map[Subject]int64{}
	return l.store.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec("DELETE FROM index_blocks")
		return err
	})
}
