package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/reload"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// changes calls write for each revision in the period, with the one before it.
// Every step is listed, so a change that was reverted shows twice.
func (r *report) changes(history store.History, name func(store.Revision) string, write func(before, after store.Revision) error) error {
	revisions, err := history.All(r.g.Store)
	var before store.Revision
	for i, after := range revisions {
		switch {
		case r.covers(after.Time):
			r.line(0, "%s  %s, by %s through %s", stamp(after.Time), name(after), who(after.By, after.Issuer), after.Route)
			if err := write(before, after); err != nil {
				return err
			}
		case after.Time.Before(r.period.From) && (i+1 == len(revisions) || !revisions[i+1].Time.Before(r.period.From)):
			r.line(0, "In force at the start: %s", name(after))
		}
		before = after
	}
	return err
}

func (r *report) bundles(context.Context) error {
	name := func(a store.Revision) string { return "bundle " + a.Bundle }
	return r.changes(store.Activations, name, func(before, after store.Revision) error {
		r.line(1, "source: %s", reload.Describe(after).Origin())
		if before.ID == 0 {
			return nil
		}
		old, errOld := r.g.FilesOf(before)
		files, errNew := r.g.FilesOf(after)
		if err := errors.Join(errOld, errNew); err != nil {
			return err
		}
		paths := slices.AppendSeq(old.Paths(), maps.Keys(files))
		slices.Sort(paths)
		for _, path := range slices.Compact(paths) {
			r.file(path, string(old[path]), string(files[path]))
		}
		return nil
	})
}

// file shows how a file changed. Tests decide nothing, so they are only named.
func (r *report) file(path, before, after string) {
	if before != after && (strings.HasSuffix(path, "_test.rego") || check.IsCases(path)) {
		r.line(1, "the tests in %s changed", path)
		return
	}
	for line := range strings.Lines(udiff.Unified("a/"+path, "b/"+path, before, after)) {
		r.line(1, "%s", strings.TrimRight(line, "\r\n"))
	}
}

func (r *report) rosters(context.Context) error {
	name := func(revision store.Revision) string { return fmt.Sprintf("roster %d", revision.ID) }
	return r.changes(store.Rosters, name, func(before, after store.Revision) error {
		old, errOld := r.roster(before)
		next, errNew := r.roster(after)
		if err := errors.Join(errOld, errNew); err != nil {
			return err
		}
		for _, change := range roster.DiffRosters(old, next) {
			r.line(1, "%s", change)
		}
		return nil
	})
}

// roster keeps the revision that it read last, since one change starts where the last one ended.
func (r *report) roster(revision store.Revision) (_ *roster.Roster, err error) {
	if revision.ID == 0 {
		return new(roster.Roster), nil
	}
	if r.lastRoster == nil || r.lastRoster.Revision != revision.ID {
		if r.lastRoster, err = r.g.RosterOf(revision); err != nil {
			return nil, err
		}
	}
	return r.lastRoster.Roster, nil
}

var decisionVerbs = map[string]string{
	"held.approve": "approved", "held.always": "approved, and always allowed,", "held.deny": "denied",
	"held.edit": "approved other wording for", "held.acknowledge": "looked into the outcome of",
}

// decisions lists what people decided about held calls. It is taken from the
// ledger alone, which unlike the held calls' own rows is verified.
func (r *report) decisions(ctx context.Context) error {
	for row, err := range r.g.Ledger.Read(ctx, ledger.Filter{Kind: "person", From: r.period.From, To: r.period.To}) {
		if err != nil {
			return err
		}
		d := row.Decision
		verb, decides := decisionVerbs[d.Name]
		if !decides {
			continue
		}
		if d.Effect != policy.Allow || row.Status == ledger.Failed {
			verb = fmt.Sprintf("tried %s without effect (%s) on", d.Name, row.Status)
		} else if d.Name == "held.always" && (row.Outcome == nil || row.Outcome.Note == "") { // it would name the roster's revision
			verb = "approved, with no standing approval added,"
		}
		r.line(0, "%s  %s %s held call %s in %s (record %d)", stamp(d.Time), who(d.Actor, d.Issuer), verb, d.HeldID, d.Project, row.ID)
		if row.Outcome != nil && row.Outcome.Note != "" {
			r.line(1, "note: %s", row.Outcome.Note)
		}
		if err := r.heldCall(ctx, d.HeldID); err != nil {
			return err
		}
	}
	return nil
}

// heldCall says what a held call was, and what came of each approval of it.
func (r *report) heldCall(ctx context.Context, id string) error {
	first := true
	for row, err := range r.g.Ledger.Read(ctx, ledger.Filter{HeldID: id, Kind: "tool"}) {
		if err != nil {
			return err
		}
		switch d := row.Decision; {
		case first:
			r.line(1, "the call: %s by %s on %q, held by %s (record %d)", d.Name, d.Actor, d.Targets, strings.Join(policy.Rules(d.Findings), ", "), row.ID)
		case len(d.DecidedBy) > 0:
			r.line(1, "judged again with the approval of %s: %s (record %d)", strings.Join(d.DecidedBy, " and "), row.Status, row.ID)
		}
		first = false
	}
	return nil
}

func (r *report) standing(context.Context) error {
	revision, err := store.Rosters.At(r.g.Store, r.period.To.Add(-time.Nanosecond)) // To is not in the period
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	atEnd, err := r.roster(revision)
	if err != nil {
		return err
	}
	for _, a := range atEnd.Standing {
		r.line(0, "%s, given by %s on %s (%s)", a, a.By, stamp(a.Time), a.ID)
	}
	return nil
}
