package ledger

import (
	"errors"

	"remit/gateway/store"
)

// A writer puts rows into the tables. Each insert binds only what its kind of
// row can have, since an empty value costs as much as any other.
type writer struct {
	sequels, records, inputs, largeInputs insert
	settings                              settings
}

func (w *writer) prepare(s *store.Store) error {
	// Under the default, ABORT, SQLite would keep a journal for undoing each statement by itself.
	const intoLedger, intoInputs = "INSERT OR FAIL INTO ledger (id, hash, record, ", "INSERT OR REPLACE INTO inputs (id, setting, "
	return errors.Join(
		w.sequels.prepare(s, intoLedger+"about)", "(?, ?, CAST(? AS TEXT), ?)"),
		w.records.prepare(s, intoLedger+"time, kind, actor, project, task, name, effect, held)", "(?, ?, CAST(? AS TEXT), ?, ?, ?, ?, ?, ?, ?, ?)"),
		w.inputs.prepare(s, intoInputs+"body)", "(?, ?, ?)"),
		w.largeInputs.prepare(s, intoInputs+"segment, start, size)", "(?, ?, ?, ?, ?)"),
		w.settings.prepare(s),
	)
}

// inserts has sequels first, as a batch mostly does: SQLite is quickest at a table's end.
func (w *writer) inserts() [4]*insert {
	return [...]*insert{&w.sequels, &w.records, &w.inputs, &w.largeInputs}
}

// write adds rows after a head, and returns the new one. A row whose own changes fail is only rejected.
func (w *writer) write(tx *store.Tx, head Head, rows []*row) (_ Head, err error) {
	for _, i := range w.inserts() {
		defer i.discard()
	}
	for _, r := range rows {
		if r.id = head.ID + 1; r.With != nil {
			if r.rejected, err = w.try(tx, r); err != nil {
				return head, err
			} else if r.rejected != nil {
				continue
			}
		}
		head = head.next(r.record)
		if err := w.add(tx, r, head); err != nil {
			return head, err
		}
	}
	return head, w.flush(tx)
}

// try makes a row's own changes, which see all the rows before it.
func (w *writer) try(tx *store.Tx, r *row) (failed, fatal error) {
	if err := w.flush(tx); err != nil {
		return nil, err
	}
	return tx.Try(func() error { return r.With(tx, r.id) })
}

func (w *writer) add(tx *store.Tx, r *row, at Head) error {
	id, c := int64(at.ID), r.columns()
	if c.about != 0 {
		w.sequels.add(id, at.Hash[:], r.record, c.about)
		return nil
	}
	searchable := c.values()
	w.records.add(id, at.Hash[:], r.record)
	w.records.add(searchable[1:]...) // all but about
	if len(r.input) == 0 {
		return nil
	}
	return w.addInput(tx, r)
}

func (w *writer) addInput(tx *store.Tx, r *row) error {
	settingID, err := w.settings.id(tx, r.setting)
	if err != nil {
		return err
	}
	in, err := tx.Place(r.input)
	if in.Segment.Valid {
		w.largeInputs.add(int64(r.id), orNull(settingID), in.Segment, in.Start, in.Size)
	} else {
		w.inputs.add(int64(r.id), orNull(settingID), in.Body)
	}
	return err
}

// flush stops at an error: SQLite may have rolled back, and would commit a later statement by itself.
func (w *writer) flush(tx *store.Tx) error {
	for _, i := range w.inserts() {
		if err := i.flush(tx); err != nil {
			return err
		}
	}
	return nil
}
