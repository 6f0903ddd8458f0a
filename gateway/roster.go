package gateway

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"remit/gateway/roster"
	"remit/gateway/store"
)

// Roster returns the revision of the roster that is in force.
func (g *Gateway) Roster() *roster.Snapshot { return g.roster.Load() }

func (g *Gateway) loadRoster() error {
	last, err := store.Rosters.Last(g.Store)
	if errors.Is(err, store.ErrNotFound) {
		g.roster.Store(roster.NewSnapshot(0, new(roster.Roster)))
		return nil
	}
	if err != nil {
		return err
	}
	snapshot, err := g.RosterOf(last)
	g.roster.Store(snapshot)
	return err
}

// RosterOf reads a stored revision of the roster.
func (g *Gateway) RosterOf(revision store.Revision) (*roster.Snapshot, error) {
	data, err := g.Store.Payload(revision.Payload)
	if err != nil {
		return nil, err
	}
	r := new(roster.Roster)
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("roster revision %d: %w", revision.ID, err)
	}
	return roster.NewSnapshot(revision.ID, r), nil
}

// WithRosterFixed keeps the roster from changing while f runs.
func (g *Gateway) WithRosterFixed(f func() error) error {
	g.rosterMu.Lock()
	defer g.rosterMu.Unlock()
	return f()
}

// RosterEdit changes a copy of the roster. Anything in with commits along with it.
type RosterEdit func(r *roster.Roster) (with func(*store.Tx) error, err error)

// EditRoster makes a new revision of the roster, which is in force for every
// call that starts after it returns. An edit that changes nothing makes none.
func (g *Gateway) EditRoster(author Author, edit RosterEdit) (*roster.Snapshot, error) {
	g.rosterMu.Lock()
	defer g.rosterMu.Unlock()
	current := g.Roster()
	edited := current.Roster.Clone()
	with, err := edit(edited)
	if err != nil {
		return nil, err
	}
	before, errBefore := json.Marshal(current.Roster, json.Deterministic(true))
	after, errAfter := json.Marshal(edited, json.Deterministic(true))
	if err := errors.Join(errBefore, errAfter); err != nil || bytes.Equal(before, after) {
		return current, err
	}

	next, content := roster.NewSnapshot(current.Revision+1, edited), store.NewPayload(after)
	revision := author.revision(g, next.Revision, content)
	return next, author.Commit(revision.Note(), func(tx *store.Tx) error {
		if with != nil {
			if err := with(tx); err != nil {
				return err
			}
		}
		tx.OnCommit(func() { g.roster.Store(next) })
		return store.Rosters.Add(tx, revision, content)
	})
}

func (a Author) revision(g *Gateway, id int64, content store.Payload) store.Revision {
	return store.Revision{ID: id, Time: g.Now(), By: a.Actor, Issuer: a.Issuer, Route: a.Route, Payload: content.Digest}
}
