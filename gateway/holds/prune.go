package holds

import (
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/store"
)

// ErrPruned reports a held call whose arguments are past their retention period.
var ErrPruned = errors.New("its arguments were pruned")

// Pruned reports whether the hold's arguments, result and excerpt have been deleted.
func (h *Hold) Pruned() bool { return h.Args == "" }

// ChangesOwner owns a hold's old and new values. Its other payloads go by its id.
func ChangesOwner(id string) string { return "changes:" + id }

// Prune deletes what a hold that has ended was to send, and what came back. Who asked
// for what on which targets stays, and so do the old and new values if anyone approved
// them, or may have before a restore. It is no move, so neither the task nor any follower hears of it.
func (h *Holds) Prune(tx *store.Tx, id string, now time.Time) error {
	hold, err := h.Load(tx, id)
	if err != nil {
		return err
	}
	if len(hold.Approvals) == 0 && hold.Applied == "" && hold.Status != Unknown {
		if hold.Changes, err = "", tx.Release(ChangesOwner(id)); err != nil {
			return err
		}
	}
	if hold.ReplacedBy != "" {
		hold.Note = hold.Editor + " reworded it as held call " + hold.ReplacedBy // the note quoted the wording
	}
	hold.Args, hold.Result, hold.Excerpt, hold.Wording = "", "", "", ""
	hold.Note = strings.TrimSpace(hold.Note + " (Its arguments and any result were pruned on " + now.Format(time.DateOnly) + ".)")
	document, err := json.Marshal(hold)
	if err == nil {
		_, err = tx.SQL.Exec("UPDATE holds SET hold = ? WHERE id = ?", string(document), id)
	}
	return errors.Join(err, tx.Release(id))
}

// Abandon makes a pending hold unknown. That is for a restore alone, after
// which nobody here knows whether it was approved and run in the time that was lost.
func (h *Holds) Abandon(tx *store.Tx, hold Hold, note string, now time.Time) error {
	hold.Status, hold.Note, hold.Ended = Unknown, note, now
	hold.Version++
	return h.put(tx, hold)
}
