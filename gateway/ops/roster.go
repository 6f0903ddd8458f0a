package ops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"remit/gateway"
	"remit/gateway/inflight"
	"remit/gateway/oauth"
	"remit/gateway/policy/diff"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tools/remote"
	"remit/gateway/wire"
)

// Roster returns the revision that ref names: [wire.Active], a number or a time.
func (s Session) Roster(ctx context.Context, ref string) (*wire.Roster, error) {
	if err := s.allow(ctx, reading("roster.read", "")); err != nil {
		return nil, err
	}
	snapshot, err := s.rosterAt(ref)
	if err != nil {
		return nil, err
	}
	return &wire.Roster{ID: fmt.Sprint(snapshot.Revision), Roster: snapshot.Roster}, nil
}

func (s Session) rosterAt(ref string) (*roster.Snapshot, error) {
	if ref == wire.Active {
		return s.Gateway.Roster(), nil
	}
	var revision store.Revision
	number, err := strconv.ParseInt(ref, 10, 64)
	if t, isTime := wire.ParseTime(ref); isTime {
		revision, err = store.Rosters.At(s.Gateway.Store, t)
		if errors.Is(err, store.ErrNotFound) {
			return roster.NewSnapshot(0, new(roster.Roster)), nil // nothing had been applied yet
		}
	} else if err == nil {
		revision, err = store.Rosters.Get(s.Gateway.Store, number)
	} else {
		err = invalid("%.40q is neither a roster revision's number nor a date", ref)
	}
	if err != nil {
		return nil, err
	}
	return s.Gateway.RosterOf(revision)
}

// Apply applies a team file, all of it or none.
func (s Session) Apply(ctx context.Context, how wire.Apply, content []byte) (*wire.Applied, error) {
	facts := with(about("roster.apply", how.Name), how)
	facts.Read = how.DryRun
	if len(content) > inflight.SmallReply && !s.would(ctx, facts) { // it is not worth the memory
		if err := s.allow(ctx, facts); err != nil {
			return nil, err
		}
	}
	const parsed = 40 // times a file's size, with the roster that comes of it
	done, err := s.TakeTurn(ctx, parsed*int64(len(content)))
	if err != nil {
		return nil, err
	}
	defer done()
	// It is parsed before it is judged, so that a bad file leaves no trace, but
	// only someone who may apply files is told what is wrong with it.
	file, err := parseTeam(how.Name, content)
	if err != nil {
		facts.Malformed = InvalidError{err}
	}
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Applied, error) {
		if how.DryRun {
			return s.dryRun(ctx, file, how)
		}
		applied := new(wire.Applied)
		snapshot, err := s.Gateway.EditRoster(p.Author(), func(r *roster.Roster) (func(*store.Tx) error, error) {
			next, err := s.plan(r, file, how, applied)
			if err != nil {
				return nil, err
			}
			*r = *next
			return s.revokeOrphans(roster.NewSnapshot(0, next)), nil
		})
		if err != nil {
			return nil, err
		}
		applied.ID = fmt.Sprint(snapshot.Revision)
		return applied, nil
	})
}

// parseTeam first bounds the number of values by the marks that could start one,
// since YAML's parser would make a gigabyte of 8 MiB of them.
func parseTeam(name string, content []byte) (*roster.File, error) {
	const marks, maxMarks = ",:[{-?", 1_000_000
	found := 0
	for _, mark := range []byte(marks) {
		found += bytes.Count(content, []byte{mark})
	}
	if found > maxMarks {
		return nil, fmt.Errorf("%s may have too many values: the limit is %d of the characters %s; apply it in parts", name, maxMarks, marks)
	}
	return roster.Parse(name, content)
}

func (s Session) dryRun(ctx context.Context, file *roster.File, how wire.Apply) (*wire.Applied, error) {
	current := s.Gateway.Roster()
	applied := &wire.Applied{ID: fmt.Sprint(current.Revision), DryRun: true}
	next, err := s.plan(current.Roster, file, how, applied)
	if err != nil {
		return nil, err
	}
	report, err := diff.RostersInBrief(ctx, s.Gateway.Bundle(), current, roster.NewSnapshot(current.Revision+1, next))
	if err != nil {
		return nil, err
	}
	for _, g := range report.Widenings {
		applied.Widenings = append(applied.Widenings, g.Entry+": "+g.Sentence())
	}
	for _, g := range report.Grants {
		applied.Widenings = append(applied.Widenings, fmt.Sprintf("%s: %s %s", g.Entry, g.What, g.Value))
	}
	for _, entry := range report.Coverage.CutShort {
		applied.Warnings = append(applied.Warnings, "there were too many calls to try them all, so there may be more widenings for "+entry)
	}
	return applied, nil
}

// plan works out the roster after file, and notes its changes in applied.
func (s Session) plan(r *roster.Roster, file *roster.File, how wire.Apply, applied *wire.Applied) (next *roster.Roster, err error) {
	for _, c := range file.Team.Connections {
		if c.Command != nil && !s.Remote.AllowsCommands() {
			return nil, invalid("%s: connection %s: %w", how.Name, c.ID, remote.ErrCommands)
		}
	}
	next, applied.Changes, err = r.Apply(file, roster.ApplyOptions{Prune: how.Prune, Force: how.Force})
	if problems, ok := errors.AsType[roster.Problems](err); ok {
		return nil, InvalidError{problems}
	} else if err != nil {
		return nil, err
	}
	return next, s.noteStepsLeft(next, applied)
}

// noteStepsLeft warns of what must still be done before a team can work.
func (s Session) noteStepsLeft(r *roster.Roster, applied *wire.Applied) error {
	step := func(warning, command string) {
		applied.Warnings, applied.Commands = append(applied.Warnings, warning), append(applied.Commands, command)
	}
	secrets, err := s.Gateway.Store.Secrets()
	for _, name := range r.Team.Secrets() {
		if !slices.ContainsFunc(secrets, func(s store.SecretInfo) bool { return s.Name == name }) {
			step("the secret "+name+" is not set", "remit secret set "+name)
		}
	}
	for _, c := range r.Team.Connections {
		if s.Remote.OAuth.Awaits(&c) {
			step("nobody has authorised "+c.ID, "remit connection authorise "+c.ID)
		}
		if len(r.Reviews[c.ID]) == 0 && c.HasServer() {
			step("the tools of "+c.ID+" are not offered until they are reviewed", "remit connection review "+c.ID)
		}
	}
	return err
}

// revokeOrphans revokes the tokens of whoever is not in next, so that they do
// not come back to life when an id is used again. So too a connection's OAuth tokens.
func (s Session) revokeOrphans(next *roster.Snapshot) func(*store.Tx) error {
	return func(tx *store.Tx) error {
		if err := oauth.VoidOutdated(tx, next); err != nil {
			return err
		}
		return tx.RevokeTokens(s.Gateway.Now(), func(t store.Token) bool {
			agent, _ := next.Agent(t.Agent)
			return agent == nil && next.Person(t.Person) == nil && t.Runner == ""
		})
	}
}
