package ledger

import "sync/atomic"

// drafts are the index's latest blocks, as the committer made them from the records
// that it had in hand. They only save reading those back, so any may be missing.
type drafts struct {
	filling *block // the committer's own; nil if it has not seen the block's first record
	full    [16]atomic.Pointer[block]
}

func (d *drafts) place(last ID) *atomic.Pointer[block] {
	return &d.full[int(last/blockSize)%len(d.full)]
}

// add is told of each record once it is on disk, in order.
func (d *drafts) add(id ID, r Record) {
	if bitOf(id) == 0 {
		d.filling = newBlock(id - 1)
	}
	if d.filling == nil {
		return
	}
	if d.filling.add(id, r); id == d.filling.last() {
		d.place(id).Store(d.filling)
		d.filling = nil
	}
}

// take returns the draft of just the records after one id until another, or nil.
func (d *drafts) take(after, until ID) *block {
	place := d.place(until)
	if b := place.Load(); b != nil && b.last() == until && place.CompareAndSwap(b, nil) && b.after == after {
		return b
	}
	return nil
}
