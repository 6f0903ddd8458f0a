package ledger

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"remit/gateway/store"
)

// An Epoch begins at a restore. The gateway that was backed up may have gone on, and
// given the ids after the backup's last to other records, which are lost. So an id is
// unique only within an epoch, and each checkpoint says in which it was signed.
type Epoch struct {
	ID         string `json:"id"`
	Checkpoint string `json:"checkpoint"` // of the backup's last record

	first ID
}

// EpochNotice is the name of the notice with which an epoch begins.
const EpochNotice = "ledger.epoch"

// OpenEpoch records a restore. Nothing else may be using the ledger.
func (l *Ledger) OpenEpoch(n Notice, checkpoint string) error {
	n.Name, n.Epoch = EpochNotice, &Epoch{ID: store.NewID(), Checkpoint: checkpoint}
	n.Targets = []string{n.Epoch.ID}
	_, err := l.Append(Entry{Record: Record{Notice: &n}, With: func(tx *store.Tx, id ID) error {
		_, err := tx.SQL.Exec("INSERT INTO epochs VALUES (?)", int64(id))
		return err
	}})
	if err != nil {
		return err
	}
	return l.loadEpochs()
}

func (l *Ledger) loadEpochs() error {
	var id ID
	var stored []byte
	l.epochs = []Epoch{{first: 1}}
	return l.each(context.Background(), "SELECT id, ledger.record FROM epochs JOIN ledger ON id = epochs.record ORDER BY id", nil, []any{&id, &stored}, func() {
		var r Record
		if json.Unmarshal(stored, &r) == nil && r.Notice != nil && r.Notice.Epoch != nil { // or else verification reports it
			r.Notice.Epoch.first = id
			l.epochs = append(l.epochs, *r.Notice.Epoch)
		}
	})
}

// EpochAt returns the id of the epoch that a record is in. That of the first is "".
func (l *Ledger) EpochAt(id ID) (epoch string) {
	for _, e := range l.epochs {
		if e.first <= id {
			epoch = e.ID
		}
	}
	return epoch
}

// LastShared returns the last record that an epoch, which was read up to id, has in common with
// this ledger. That is id itself unless a restore has lost some of what was read. An epoch
// that is not one of this ledger's was lost whole, and branched off at an unknown place.
func (l *Ledger) LastShared(epoch string, id ID) (_ ID, known bool) {
	for i, e := range l.epochs {
		if e.ID == epoch && i+1 < len(l.epochs) {
			return min(id, l.epochs[i+1].first-1), true
		} else if e.ID == epoch {
			return id, true
		}
	}
	return 0, false
}

// lost says how a checkpoint is of records that a restore lost, or returns "".
func (l *Ledger) lost(c checkpoint) string {
	switch shared, known := l.LastShared(c.epoch, c.ID); {
	case !known:
		return fmt.Sprintf("a checkpoint signed record %d of the epoch %s, which this ledger does not have: another restore made it, or the ledger's end was cut off", c.ID, c.epoch)
	case shared < c.ID:
		return fmt.Sprintf("a checkpoint signed record %d, but the gateway was restored from a backup that ends at record %d: "+
			"at least %d records were lost, and their ids have been given to others", c.ID, shared, c.ID-shared)
	default:
		return ""
	}
}
