package ops

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
	"remit/gateway/reload"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// RosterRef starts a reference to a revision of the roster.
const RosterRef = "roster:"

// What a comparison can be confined to. The later side then supplies the rest for both.
const (
	OnlyRules  = "rules"
	OnlyRoster = "roster"
)

// PolicyComparison is what differs in the text of two policies.
type PolicyComparison struct {
	Old, New  diff.Side
	Files     []diff.FileChange
	Roster    []roster.Change
	Team      []diff.FileChange // the team file, if that differs
	NoRosters bool              // the person may not read them

	archive       *reload.Archive
	before, after reload.Side
}

// SideError says which side of a comparison names nothing.
type SideError struct {
	InvalidError

	New bool
}

func (e SideError) Unwrap() error { return e.InvalidError }

// ComparePolicies compares the bundle and the roster of two moments. A moment is
// [wire.Active], a time, or when a bundle or a [RosterRef] last came into force.
func (s Session) ComparePolicies(ctx context.Context, from, to, only string) (*PolicyComparison, error) {
	if err := s.allow(ctx, reading("policy.read", "")); err != nil {
		return nil, err
	}
	c := &PolicyComparison{archive: s.Reloader.Archive, NoRosters: !s.May(ctx, "roster.read", "")}
	if only == OnlyRoster {
		if err := s.allow(ctx, reading("roster.read", "")); err != nil {
			return nil, err
		}
	}
	var sides [2]reload.Side
	for i, ref := range []string{from, to} {
		var err error
		if sides[i], err = s.sideAt(ref); errors.Is(err, store.ErrNotFound) {
			return nil, SideError{InvalidError{err}, i == 1}
		} else if err != nil {
			return nil, err
		}
	}
	c.before, c.after = sides[0], sides[1]
	if err := c.confine(only); err != nil {
		return nil, err
	}
	c.Old, c.New = c.before.Name(), c.after.Name()
	return c, errors.Join(c.compareFiles(), c.compareRosters())
}

func (s Session) sideAt(ref string) (side reload.Side, err error) {
	moment := ref
	if number, ok := strings.CutPrefix(ref, RosterRef); ok {
		return s.sideOfRoster(number)
	}
	if side.Activation, err = s.activationAt(ref); err != nil {
		return side, err
	}
	if _, isTime := wire.ParseTime(ref); ref == reload.Stock {
		moment = wire.Active
	} else if !isTime && ref != wire.Active {
		moment = side.Activation.Time.Format(time.RFC3339Nano)
	}
	side.Roster, err = s.rosterAt(moment)
	return side, err
}

func (s Session) sideOfRoster(number string) (side reload.Side, err error) {
	id, _ := strconv.ParseInt(number, 10, 64) // no revision is 0
	revision, err := store.Rosters.Get(s.Gateway.Store, id)
	if err != nil {
		return side, err
	}
	if side.Activation, err = store.Activations.At(s.Gateway.Store, revision.Time); errors.Is(err, store.ErrNotFound) {
		side.Activation, err = store.Activations.Get(s.Gateway.Store, 1) // a first start makes a roster before it loads a bundle
	}
	if err == nil {
		side.Roster, err = s.Gateway.RosterOf(revision)
	}
	return side, err
}

func (c *PolicyComparison) confine(only string) error {
	switch only {
	case OnlyRules:
		if c.before.Roster.Revision > c.after.Roster.Revision {
			c.after.Roster = c.before.Roster
		}
		c.before.Roster = c.after.Roster
	case OnlyRoster:
		if c.before.Activation.ID > c.after.Activation.ID {
			c.after.Activation = c.before.Activation
		}
		c.before.Activation = c.after.Activation
	case "":
	default:
		return invalid("a comparison can be confined to %s or to %s", OnlyRules, OnlyRoster)
	}
	if c.NoRosters {
		c.before.Roster, c.after.Roster = nil, nil
	}
	return nil
}

func (c *PolicyComparison) compareFiles() error {
	if c.Old.Bundle == c.New.Bundle {
		return nil
	}
	was, errOld := c.archive.Files(c.before.Activation)
	is, errNew := c.archive.Files(c.after.Activation)
	c.Files = diff.FileChanges(was, is)
	return errors.Join(errOld, errNew)
}

func (c *PolicyComparison) compareRosters() error {
	if c.Old.Roster == c.New.Roster {
		return nil
	}
	const name = "team.yaml"
	was, errOld := c.before.Roster.Roster.Team.YAML()
	is, errNew := c.after.Roster.Roster.Team.YAML()
	c.Roster = roster.DiffRosters(c.before.Roster.Roster, c.after.Roster.Roster)
	c.Team = diff.FileChanges(policy.Files{name: was}, policy.Files{name: is})
	return errors.Join(errOld, errNew)
}

// Same reports whether both sides are one bundle and one roster.
func (c *PolicyComparison) Same() bool { return c.Old == c.New }

// Search finds what the two sides decide differently, which takes seconds the
// first time. Unless told to wait, it may return [reload.ErrNotReady].
func (c *PolicyComparison) Search(ctx context.Context, wait bool) (*diff.Report, error) {
	return c.archive.Search(ctx, c.before, c.after, wait)
}
