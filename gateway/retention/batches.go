package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pocketbase/dbx"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/store"
)

// A batch holds the writer for about a millisecond, unless one thing alone is larger.
const (
	batchCount = 32
	batchBytes = 512 << 10
	foundLimit = 4096 // at one look
)

// errChanged ends a pass whose periods are no longer those in force, so that a mistake can be taken back.
var errChanged = errors.New("the retention periods have changed")

// paced writes one batch, and then leaves the writer to others for three times as long.
func (p *pass) paced(ctx context.Context, batch func() error) error {
	if periodsOf(p.g) != p.periods {
		return errChanged
	}
	started := time.Now()
	if err := batch(); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-time.After(3 * time.Since(started)):
	}
	return ctx.Err()
}

func (p *pass) exec(statement string, args ...any) error {
	return p.g.Store.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec(statement, args...)
		return err
	})
}

// A due is something that is past its period.
type due struct {
	ID   string // as the ledger names it
	Key  string // for deleting it, if its id will not do
	Size int64
}

// sizeOf is SQL for the size of an owner's payloads.
func sizeOf(owner string) string {
	return "(SELECT coalesce(sum(length(body)), 0) FROM payload_uses JOIN payloads USING (digest) WHERE owner = " + owner + ") AS size"
}

// each prunes all that a query finds. The query is given {:before}, in microseconds, and must not find again what is pruned.
func (p *pass) each(ctx context.Context, what, query string, before time.Time, prune func(*store.Tx, due) error) error {
	for {
		var found []due
		err := p.g.Store.Reader().NewQuery(fmt.Sprint(query, " LIMIT ", foundLimit)).Bind(dbx.Params{"before": before.UnixMicro()}).WithContext(ctx).All(&found)
		for rest := found; len(rest) > 0 && err == nil; {
			var batch []due
			batch, rest = firstBatch(rest)
			err = p.paced(ctx, func() error { return p.record(what, before, batch, prune) })
		}
		if err != nil {
			return fmt.Errorf("pruning %s: %w", what, err)
		} else if len(found) < foundLimit {
			return nil
		}
	}
}

func firstBatch(found []due) (batch, rest []due) {
	n := 0
	for size := int64(0); n < min(len(found), batchCount) && size < batchBytes; n++ {
		size += found[n].Size
	}
	return found[:n], found[n:]
}

func (p *pass) record(what string, before time.Time, batch []due, prune func(*store.Tx, due) error) error {
	notice := ledger.Notice{Actor: gateway.Self, Name: ledger.PruneNotice}
	for _, d := range batch {
		notice.Targets = append(notice.Targets, d.ID)
	}
	return p.g.Notice(notice).Commit(noteOn(what, len(batch), before), func(tx *store.Tx) error {
		for _, d := range batch {
			if err := prune(tx, d); err != nil {
				return err
			}
		}
		return nil
	})
}

func noteOn(what string, count int, before time.Time) string {
	return fmt.Sprintf("%s from before %s: %d", what, before.Format(time.RFC3339), count)
}
