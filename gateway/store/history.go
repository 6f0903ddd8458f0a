package store

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/pocketbase/dbx"
)

// Revision says when a roster or bundle came into force, and how.
type Revision struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	By      string    `json:"by"`
	Issuer  string    `json:"issuer,omitzero"` // of the token that By used
	Route   string    `json:"route"`           // the operation, such as roster.apply
	Payload string    `json:"payload"`         // the digest of the content

	// For a bundle.
	Bundle  string `json:"bundle,omitzero"`  // its revision
	Source  string `json:"source,omitzero"`  // where it came from
	Version string `json:"version,omitzero"` // the source's commit or ETag
	Serial  int64  `json:"serial,omitzero"`  // if it was signed
	Passed  string `json:"passed,omitzero"`  // for a rollback, the source's bundle that it passed over
}

// Note returns the words in which the ledger records the revision.
func (r Revision) Note() string {
	if r.Bundle != "" {
		return fmt.Sprintf("bundle %s from %s", r.Bundle, r.Source)
	}
	return fmt.Sprintf("roster revision %d, %s", r.ID, r.Payload)
}

// History is a series of revisions, numbered from 1, of which the last is in force.
type History struct {
	table string
	event EventKind
}

// The two histories that every decision refers to.
var (
	Rosters     = History{"rosters", RosterChanged}
	Activations = History{"activations", PolicyChanged}
)

// Add adds a revision with its content. It fails if r.ID is taken.
func (h History) Add(tx *Tx, r Revision, content Payload) error {
	document, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := tx.Put(content); err != nil {
		return err
	}
	if _, err := tx.Insert(h.table, dbx.Params{"id": r.ID, "time": r.Time.UnixMicro(), "revision": string(document)}).Execute(); err != nil {
		return err
	}
	return tx.Emit(Event{Kind: h.event, Subject: fmt.Sprint(r.ID)})
}

// All returns every revision, oldest first.
func (h History) All(s *Store) ([]Revision, error) {
	return Documents[Revision](s.reader.Select("revision").From(h.table).OrderBy("id"))
}

// Last returns the revision in force, or [ErrNotFound] if there has been none.
func (h History) Last(s *Store) (Revision, error) { return h.last(s, nil) }

// Get returns the revision with that id.
func (h History) Get(s *Store, id int64) (Revision, error) { return h.last(s, dbx.HashExp{"id": id}) }

// At returns the revision that was in force at a time.
func (h History) At(s *Store, t time.Time) (Revision, error) {
	return h.last(s, dbx.NewExp("time <= {:t}", dbx.Params{"t": t.UnixMicro()}))
}

func (h History) last(s *Store, where dbx.Expression) (Revision, error) {
	revisions, err := Documents[Revision](s.reader.Select("revision").From(h.table).Where(where).OrderBy("id DESC").Limit(1))
	if err != nil {
		return Revision{}, err
	}
	if len(revisions) == 0 {
		return Revision{}, fmt.Errorf("that %s revision: %w", h.event, ErrNotFound)
	}
	return revisions[0], nil
}

// Documents runs a query for one column of JSON and decodes each row.
func Documents[T any](query *dbx.SelectQuery) ([]T, error) {
	var rows []string
	if err := query.Column(&rows); err != nil {
		return nil, err
	}
	documents := make([]T, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row), &documents[i]); err != nil {
			return nil, fmt.Errorf("a stored row is damaged: %w", err)
		}
	}
	return documents, nil
}

// Back returns at most limit revisions, newest first, starting at the one with that id.
func (h History) Back(s *Store, id int64, limit int) ([]Revision, error) {
	return Documents[Revision](s.reader.Select("revision").From(h.table).
		Where(dbx.NewExp("id <= {:id}", dbx.Params{"id": id})).OrderBy("id DESC").Limit(int64(limit)))
}
