package ledger

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"iter"

	"github.com/go-json-experiment/json"

	"remit/gateway/store"
)

// Verification is what [Ledger.Verify] found.
type Verification struct {
	Head        Head
	Decisions   int64
	Pruned      int64 // decisions whose input was deleted by a recorded pruning
	Checkpoints int
	Problems    []string // none if the ledger is intact

	block   *block // of the index, as the records so far make it
	missing idSet  // the decisions that have no input, and no record of its pruning so far
}

const (
	maxProblems = 20
	maxRecords  = 1 << 32 // an id past this is damage, which is reported anyway, and must not size a set
)

func (v *Verification) problem(format string, args ...any) {
	if len(v.Problems) < maxProblems {
		v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
	}
}

// Verify checks every record against its hash, every input against its digest,
// and the chain against its stored checkpoints and any that were saved elsewhere.
// An index that disagrees with the chain is reported, and then made again.
func (l *Ledger) Verify(ctx context.Context, saved ...string) (*Verification, error) {
	v := &Verification{block: newBlock(0)}
	pinned, err := l.pinnedHeads(v, saved)
	if err != nil {
		return nil, err
	}
	for row, err := range l.storedRows(ctx) {
		if err != nil {
			return nil, err
		}
		v.check(row)
		if err := l.checkIndex(ctx, v); err != nil {
			return nil, err
		}
		for _, want := range pinned[row.id] {
			if want != v.Head {
				v.problem("record %d is not the one that a checkpoint signed: the chain up to it was rewritten", row.id)
			}
		}
	}
	if count, first := v.missing.summary(); count > 0 {
		v.Pruned -= count
		v.problem("inputs were removed with no record of a pruning: %d in all, the first that of record %d", count, first)
	}
	var furthest ID
	for id := range pinned {
		furthest = max(furthest, id)
	}
	if furthest > v.Head.ID {
		v.problem("the ledger ends at record %d, but a checkpoint signed record %d: its end was cut off", v.Head.ID, furthest)
	}
	return v, nil
}

// checkIndex compares each block as it ends, for as long as the chain itself is sound.
func (l *Ledger) checkIndex(ctx context.Context, v *Verification) error {
	b := v.block
	if v.Head.ID < b.last() {
		return nil
	}
	if v.block = newBlock(b.last()); len(v.Problems) > 0 {
		return nil
	}
	if agrees, err := l.agreesWithIndex(ctx, b); agrees || err != nil {
		return err
	}
	v.problem("the index by which records %d to %d are listed and counted was edited; it is being made again", b.after+1, b.last())
	_ = l.discardIndex() // if the disk refuses, the next verification reports it again
	return nil
}

// pinnedHeads returns the heads that checkpoints vouch for, by id.
func (l *Ledger) pinnedHeads(v *Verification, saved []string) (map[ID][]Head, error) {
	var stored []string
	if err := l.store.Reader().NewQuery("SELECT note FROM checkpoints ORDER BY id").Column(&stored); err != nil {
		return nil, err
	}
	pinned := map[ID][]Head{}
	for i, signed := range append(stored, saved...) {
		c, err := l.openCheckpoint(signed)
		switch {
		case err == nil && l.lost(c) != "":
			v.problem("%s", l.lost(c))
		case err == nil:
			pinned[c.ID] = append(pinned[c.ID], c.Head)
			v.Checkpoints++
		case i < len(stored):
			v.problem("stored checkpoint %d is %v", i+1, err)
		default:
			v.problem("the saved checkpoint is %v", err)
		}
	}
	return pinned, nil
}

// check verifies one row and makes it the head. It goes on from the stored
// hash, so that one bad row is reported once and not for every row after it.
func (v *Verification) check(row *storedRow) {
	switch {
	case row.id != v.Head.ID+1:
		v.problem("records %d to %d were removed", v.Head.ID+1, row.id-1)
	case !bytes.Equal(new(v.Head.next(row.record)).Hash[:], row.hash):
		v.problem("record %d does not match its hash: it was edited or moved", row.id)
	default:
		v.checkContent(row)
	}
	v.Head = Head{ID: row.id}
	copy(v.Head.Hash[:], row.hash)
}

func (v *Verification) checkContent(row *storedRow) {
	var record Record
	if err := json.Unmarshal(row.record, &record); err != nil {
		v.problem("record %d cannot be read: %v", row.id, err)
		return
	}
	if columns := record.columns(); columns.values() != row.columns {
		v.problem("the columns by which record %d is found were edited", row.id)
	}
	if record.Notice != nil {
		v.missing.remove(record.Notice.Pruned)
	}
	if v.block.add(row.id, record); record.Decision == nil {
		return
	}
	v.Decisions++
	switch {
	case row.inputErr != nil:
		v.problem("the input of record %d cannot be read: %v", row.id, row.inputErr)
	case row.input == nil && record.Decision.InputDigest == "": // it never had one
	case row.input == nil:
		v.Pruned++
		if row.id > 0 && row.id < maxRecords {
			v.missing.add(row.id)
		}
	case store.Digest(row.input) != record.Decision.InputDigest:
		v.problem("the input of record %d does not match its digest: it was edited", row.id)
	}
}

type storedRow struct {
	id                  ID
	hash, record, input []byte
	inputErr            error
	columns             [9]any
}

func (l *Ledger) storedRows(ctx context.Context) iter.Seq2[*storedRow, error] {
	const query = "SELECT id, hash, record, " + store.InputColumns + ", " + columnNames + " FROM ledger LEFT JOIN inputs USING (id) WHERE id > ? ORDER BY id"
	return paged(ctx, l.store, -1<<63, func(after ID) (string, []any) { return query, []any{after} },
		func(rows *sql.Rows) (*storedRow, ID, int, error) {
			r := new(storedRow)
			c, in := &r.columns, store.StoredInput{}
			err := rows.Scan(&r.id, &r.hash, &r.record, &in.Setting, &in.Body, &in.Segment, &in.Start, &in.Size,
				&c[0], &c[1], &c[2], &c[3], &c[4], &c[5], &c[6], &c[7], &c[8])
			for i, value := range c {
				if blob, ok := value.([]byte); ok {
					c[i] = &blob // never written by us, and a slice cannot be compared
				}
			}
			r.input, r.inputErr = l.store.Input(in)
			return r, r.id, len(r.input), err
		})
}
