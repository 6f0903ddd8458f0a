package ops

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"iter"
	"strings"

	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Entries lists the newest decisions that f selects and the person may see.
func (s Session) Entries(ctx context.Context, f wire.LedgerFilter, limit int) (entries []wire.Entry, err error) {
	reach, err := s.reach(ctx, "ledger.read", f.Project)
	if err != nil {
		return nil, err
	}
	filter := filterOf(f)
	filter.Projects, filter.Newest = reach.only, true
	s.flush()
	for row, err := range s.Gateway.Ledger.Read(ctx, filter) {
		if err != nil {
			return nil, err
		}
		if entry := describeRow(row); reach.includes(entry.Project) {
			entries = append(entries, entry)
		}
		if len(entries) == limit {
			break
		}
	}
	return entries, nil
}

// flush lets a read show the outcomes that are still queued. If the ledger
// cannot be written, what it already holds can still be read.
func (s Session) flush() { _ = s.Gateway.Flush() }

// Entry returns one decision with its input.
func (s Session) Entry(ctx context.Context, id int64) (*wire.Entry, error) {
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
	if err := s.allow(ctx, facts); err != nil {
		return nil, err
	}
	return new(describeRow(row)), nil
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

// Verify checks the whole ledger.
func (s Session) Verify(ctx context.Context, v wire.Verify) (wire.Verification, error) {
	if err := s.allow(ctx, reading("ledger.verify", "")); err != nil {
		return wire.Verification{}, err
	}
	s.flush()
	return VerifyLedger(ctx, s.Gateway.Ledger, v)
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
		InputDigest: d.InputDigest, Input: row.Input,
	}
}
