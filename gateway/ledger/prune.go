package ledger

import (
	"math/bits"
	"time"

	"remit/gateway/store"
)

// Pruning says which decisions' inputs were deleted: the first and last id of each stretch.
type Pruning [][2]ID

// PruneNotice is the name of the notice of a pruning.
const PruneNotice = "retention.prune"

// PruneInputs deletes inputs, in the transaction of a notice by which [Ledger.Verify] knows that this was no tampering.
func (l *Ledger) PruneInputs(actor string, now time.Time, note string, p Pruning) error {
	n := &Notice{Time: now, Actor: actor, Name: PruneNotice, Note: note, Pruned: p}
	_, err := l.Append(Entry{Record: Record{Notice: n}, With: func(tx *store.Tx, _ ID) error {
		for _, stretch := range p {
			if err := tx.RemoveInputs(int64(stretch[0]), int64(stretch[1])); err != nil {
				return err
			}
		}
		return nil
	}})
	return err
}

// idSet has a bit for each record, so that years of pruned inputs take megabytes.
type idSet []uint64

func (s *idSet) add(id ID) {
	for int(id/64) >= len(*s) {
		*s = append(*s, 0)
	}
	(*s)[id/64] |= 1 << (id % 64)
}

func (s idSet) remove(p Pruning) {
	for _, stretch := range p {
		for id := max(stretch[0], 0); id <= stretch[1] && int(id/64) < len(s); id++ {
			s[id/64] &^= 1 << (id % 64)
		}
	}
}

func (s idSet) summary() (count int64, first ID) {
	for i, word := range s {
		if count == 0 && word != 0 {
			first = ID(i*64 + bits.TrailingZeros64(word))
		}
		count += int64(bits.OnesCount64(word))
	}
	return count, first
}
