package ops

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"iter"
	"slices"
	"strings"

	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Entries lists the newest decisions that f selects and the person may see.
func (s Session) Entries(ctx context.Context, f wire.LedgerFilter, limit int) ([]wire.Entry, error) {
	entries, _, err := s.entries(ctx, f, true, limit)
	return entries, err
}

// LedgerPage is some of the decisions that a filter selects, newest first.
type LedgerPage struct {
	Entries      []wire.Entry
	Newer, Older bool // whether there is a page on that side
}

// LedgerPage returns the decisions next to f.After if only that is given, and otherwise the newest below f.Before.
func (s Session) LedgerPage(ctx context.Context, f wire.LedgerFilter, limit int) (LedgerPage, error) {
	newest := f.After == 0 || f.Before != 0
	entries, more, err := s.entries(ctx, f, newest, limit)
	if newest {
		return LedgerPage{Entries: entries, Newer: f.Before != 0, Older: more}, err
	}
	slices.Reverse(entries)
	return LedgerPage{Entries: entries, Newer: more, Older: true}, err
}

func (s Session) entries(ctx context.Context, f wire.LedgerFilter, newest bool, limit int) (_ []wire.Entry, more bool, _ error) {
	reach, err := s.reach(ctx, "ledger.read", f.Project)
	if err != nil {
		return nil, false, err
	}
	filter := filterOf(f)
	filter.Projects, filter.Except, filter.Newest = reach.only, s.closed(reach), newest
	s.flush()
	return firstOf(func(yield func(wire.Entry, error) bool) {
		for row, err := range s.Gateway.Ledger.Search(ctx, filter) {
			if err != nil {
				yield(wire.Entry{}, err)
				return
			}
			if entry := describeRow(row); reach.includes(entry.Project) && !yield(entry, nil) {
				return
			}
		}
	}, limit)
}

// closed returns the roster's projects that a rule keeps from someone who may read across projects.
func (s Session) closed(r reach) []string {
	if r.only != nil {
		return nil
	}
	return slices.DeleteFunc(projectsOf(s.Gateway.Roster()), r.includes)
}

// firstOf returns the first values of a sequence, and whether it has more.
func firstOf[T any](values iter.Seq2[T, error], limit int) (first []T, more bool, _ error) {
	for value, err := range values {
		if err != nil {
			return nil, false, err
		}
		if len(first) == limit {
			return first, true, nil
		}
		first = append(first, value)
	}
	return first, false, nil
}

// flush lets a read show the outcomes that are still queued. If the ledger
// cannot be written, what it already holds can still be read.
func (s Session) flush() { _ = s.Gateway.Flush() }

// Entry returns one decision with its input.
func (s Session) Entry(ctx context.Context, id int64) (*wire.Entry, error) {
	row, err := s.row(ctx, id)
	if err != nil {
		return nil, err
	}
	return new(describeRow(row)), nil
}

// Decision is an entry with what the call changes in Polarion.
type Decision struct {
	wire.Entry
	Changes []wire.Change
	Touched []provenance.Touch
}

// Decision is [Session.Entry] with the call's changes.
func (s Session) Decision(ctx context.Context, id int64) (*Decision, error) {
	row, err := s.row(ctx, id)
	if err != nil {
		return nil, err
	}
	changes, errChanges := s.Gateway.Changes(row.Decision.Changes)
	if row.Status == ledger.Held && errors.Is(errChanges, store.ErrNotFound) { // nobody approved them, and they were pruned
		errChanges = nil
	}
	touched, errTouched := provenance.TouchesBy(s.Gateway.Store, id)
	return &Decision{describeRow(row), slices.DeleteFunc(changes, func(c wire.Change) bool { return c.Context }), touched}, errors.Join(errChanges, errTouched)
}

func (s Session) row(ctx context.Context, id int64) (*ledger.Row, error) {
	s.flush()
	facts := reading("ledger.read", "")
	row, err := s.Gateway.Ledger.Get(ctx, ledger.ID(id))
	switch {
	case errors.Is(err, store.ErrNotFound):
		facts.Malformed = err
	case err != nil:
		return nil, err
	default:
		facts.Project = row.Decision.Project
	}
	return row, s.allow(ctx, facts)
}

// Export returns the decisions that f selects, oldest first and with their
// inputs, and the id at which the ledger ends now. With follow, it yields the
// decisions from then on instead, for as long as still returns nil.
func (s Session) Export(ctx context.Context, f wire.LedgerFilter, follow bool, still func() error) (iter.Seq2[wire.Entry, error], ledger.ID, error) {
	facts := with(about("ledger.export", ""), f)
	facts.Project = f.Project
	if err := s.allow(ctx, facts); err != nil {
		return nil, 0, err
	}
	s.flush()
	filter, end := filterOf(f), s.Gateway.Ledger.Head().ID
	filter.Inputs, filter.Until = true, min(end, cmp.Or(filter.Until, end))
	rows := s.Gateway.Ledger.Read(ctx, filter)
	if follow {
		filter.After = cmp.Or(filter.After, end)
		rows = s.Gateway.Ledger.Follow(ctx, filter)
	}
	facts.Read = true
	return func(yield func(wire.Entry, error) bool) {
		allowedIn := s.allowedIn(ctx, facts)
		for row, err := range rows {
			if err == nil && follow { // the person's rights may end before the stream does
				allowedIn, err = s.allowedIn(ctx, facts), cmp.Or(still(), s.allow(ctx, facts))
			}
			if err != nil {
				yield(wire.Entry{}, err)
				return
			}
			if entry := describeRow(row); allowedIn(entry.Project) && !yield(entry, nil) {
				return
			}
		}
	}, end, nil
}

// Checkpoint signs the end of the ledger.
func (s Session) Checkpoint(ctx context.Context) (*wire.Checkpoint, error) {
	if err := s.allow(ctx, reading("ledger.verify", "")); err != nil {
		return nil, err
	}
	l := s.Gateway.Ledger
	head, note, err := l.Checkpoint()
	return &wire.Checkpoint{ID: head.ID.String(), Note: note, Key: l.PublicKey()}, err
}

// Verify checks the whole ledger, and notes the result in it.
func (s Session) Verify(ctx context.Context, v wire.Verify) (wire.Verification, error) {
	if err := s.allow(ctx, reading("ledger.verify", "")); err != nil {
		return wire.Verification{}, err
	}
	s.flush()
	result, err := VerifyLedger(ctx, s.Gateway.Ledger, v)
	if err == nil {
		s.noteVerification(result)
	}
	return result, err
}

// VerifyLedger is [Session.Verify] for whoever has the data folder itself.
func VerifyLedger(ctx context.Context, l *ledger.Ledger, request wire.Verify) (wire.Verification, error) {
	v, err := l.Verify(ctx, request.Checkpoints...)
	if err != nil {
		return wire.Verification{}, err
	}
	return wire.Verification{
		ID: v.Head.ID.String(), OK: len(v.Problems) == 0, Hash: hex.EncodeToString(v.Head.Hash[:]),
		Decisions: v.Decisions, Pruned: v.Pruned, Checkpoints: v.Checkpoints, Problems: v.Problems,
	}, nil
}

func filterOf(f wire.LedgerFilter) ledger.Filter {
	filter := ledger.Filter{
		After: ledger.ID(f.After), From: f.From, To: f.To, Kind: f.Kind, Actor: f.Actor, Task: f.Task,
		Name: f.Name, Effect: policy.Effect(f.Effect), Rule: f.Rule, HeldID: f.HeldID,
	}
	if f.Before != 0 {
		filter.Until = cmp.Or(ledger.ID(f.Before-1), -1)
	}
	if f.Project != "" {
		filter.Projects = []string{f.Project}
	}
	return filter
}

func describeRow(row *ledger.Row) wire.Entry {
	if n := row.Notice; n != nil {
		return wire.Entry{
			ID: row.ID.String(), Time: n.Time, Kind: ledger.KindNotice, Actor: n.Actor, Project: n.Project,
			Name: n.Name, Targets: n.Targets, HeldID: n.HeldID, Outcome: string(row.Status), Note: n.Note,
		}
	}
	d, outcome := row.Decision, cmp.Or(row.Outcome, &ledger.Outcome{})
	return wire.Entry{
		ID: row.ID.String(), Time: d.Time, Kind: d.Kind, Actor: d.Actor, Issuer: d.Issuer, Project: d.Project, Task: d.Task, Run: d.Run,
		Name: d.Name, Targets: d.Targets, Reason: d.Reason,
		Effect: string(d.Effect), Rules: policy.Rules(d.Findings), Findings: describeFindings(d.Findings),
		Bundle: d.Bundle, Roster: d.Roster, OPA: d.OPA,
		HeldID: d.HeldID, DecidedBy: strings.Join(d.DecidedBy, ","),
		Outcome: string(row.Status), Micros: outcome.Micros, Note: outcome.Note, Repeats: row.Repeats,
		InputDigest: d.InputDigest, Input: row.Input, Pruned: row.Pruned,
	}
}
