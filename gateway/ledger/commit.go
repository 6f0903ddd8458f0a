package ledger

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/store"
)

const (
	lingerFor  = 5 * time.Millisecond // how long a posted row waits for company
	retryAfter = time.Second          // and for another try, after a failed commit
)

// An error message with a stray byte in it must not cost an outcome its record.
var lenientText = jsontext.AllowInvalidUTF8(true)

// A batch is the rows that will share one sync, and the callers waiting for it.
type batch struct {
	rows     []*row // guarded by Ledger.mu while the batch is open
	deadline *time.Timer
	settled  bool  // guarded by Ledger.mu
	err      error // valid once done is closed
	done     chan struct{}
}

// join adds r, if it is not nil, to the open batch and waits for that batch.
func (l *Ledger) join(r *row) error {
	l.mu.Lock()
	if l.stopped != nil {
		defer l.mu.Unlock()
		return l.stopped
	}
	if l.open == nil {
		b := &batch{done: make(chan struct{})}
		b.deadline = time.AfterFunc(l.timeout, func() {
			l.settle(b, fmt.Errorf("%w: the disk did not confirm a write within %s, though %w", ErrUnavailable, l.timeout, ErrUncertain))
		})
		l.open = b
		l.nudge()
	}
	b := l.open
	if r != nil {
		b.rows = append(b.rows, r)
		if l.expected--; l.expected == 0 {
			close(l.arrived)
		}
	}
	l.mu.Unlock()
	<-b.done
	return b.err
}

// settle answers a batch's callers, and reports whether it was the first to.
// A batch that is settled while still open is never written.
func (l *Ledger) settle(b *batch, err error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if b.settled {
		return false
	}
	if l.open == b {
		l.open = nil
	}
	b.settled, b.err, l.failed = true, err, err
	b.deadline.Stop()
	close(b.done)
	return true
}

func (l *Ledger) nudge() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// run is the committing goroutine.
func (l *Ledger) run() {
	defer close(l.finished)
	lastBatch := 0
	for range l.wake {
		l.gather(lastBatch)
		l.mu.Lock()
		b, posted, head, stopped, ailing := l.open, l.posted, l.head, l.stopped, l.failed != nil
		l.open, l.posted = nil, nil
		l.mu.Unlock()

		rows, err := posted, stopped
		if lastBatch = 0; b != nil {
			lastBatch = len(b.rows)
			rows = slices.Concat(posted, b.rows)
		}
		if err == nil && (len(rows) > 0 || ailing) {
			err = l.commit(head, rows)
		}
		late := b != nil && !l.settle(b, err)
		switch {
		case errors.Is(stopped, errClosed):
			return
		case err != nil:
			l.repost(posted)
			continue
		}
		for _, r := range rows {
			if late && r.Late != nil && r.rejected == nil {
				go r.Late(r.id)
			}
			r.release()
		}
	}
}

// repost queues again the posted rows of a commit that failed. They are
// outcomes of calls that were recorded, so they cannot pile up. Even with none
// there is another try: whoever waits for the gateway to be healthy sends nothing.
func (l *Ledger) repost(rows []*row) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped == nil {
		l.posted = append(rows, l.posted...)
		l.linger.Reset(retryAfter)
	}
}

// commit writes rows after head in one transaction.
func (l *Ledger) commit(head Head, rows []*row) error {
	var end Head
	err := l.store.Write(func(tx *store.Tx) (err error) {
		if len(rows) == 0 {
			tx.OnCommit(func() {}) // which has the store write its mark, and so tries the disk
		}
		end, err = l.writer.write(tx, head, rows)
		return err
	})
	if err != nil {
		l.writer.settings.forget()
		return l.recover(head, fmt.Errorf("%w: %w", ErrUnavailable, err))
	}
	for _, r := range rows {
		if r.rejected == nil {
			l.drafts.add(r.id, r.Record)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.head, l.failed = end, nil
	if l.grown != nil {
		close(l.grown)
		l.grown = nil
	}
	return nil
}

// recover stops the ledger unless a failed commit left the chain as it was. If
// the commit took effect after all, what is in memory no longer matches the
// disk, and only a restart reads it all again.
func (l *Ledger) recover(head Head, cause error) error {
	stored, err := l.storedHead()
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil || stored != head {
		l.stopped = cmp.Or(l.stopped, fmt.Errorf("%w; %w, so restart the gateway", cause, ErrUncertain))
	}
	l.failed = cause
	return cmp.Or(l.stopped, cause)
}

func (l *Ledger) storedHead() (head Head, err error) {
	var hash []byte
	err = l.store.Reader().NewQuery("SELECT id, hash FROM ledger ORDER BY id DESC LIMIT 1").Row(&head.ID, &hash)
	if errors.Is(err, sql.ErrNoRows) {
		return Head{}, nil
	}
	copy(head.Hash[:], hash)
	return head, err
}
