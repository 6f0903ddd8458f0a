package ops

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tools/remote"
	"remit/gateway/wire"
)

// RosterInForce is [Session.Roster] of the active revision, indexed.
func (s Session) RosterInForce(ctx context.Context) (*roster.Snapshot, error) {
	if err := s.allow(ctx, reading("roster.read", "")); err != nil {
		return nil, err
	}
	return s.Gateway.Roster(), nil
}

// MayEditRoster refuses someone who may not apply anything to the roster.
func (s Session) MayEditRoster(ctx context.Context) error {
	return s.allow(ctx, reading("roster.apply", ""))
}

// BuiltinTools names the tools that a skill can list.
func (o *Ops) BuiltinTools() []string { return o.Remote.Builtins().Names(o.Gateway.Roster()) }

// AddEntry adds to the roster what fill makes of an empty entry, which is to have that id.
func AddEntry[E roster.Entry](ctx context.Context, s Session, id string, fill func(*E) error) error {
	_, err := applyTo[E](ctx, s, id, func(r *roster.Roster) error {
		if roster.Find[E](&r.Team, id) != nil {
			return InvalidError{roster.FieldError{Entry: roster.Name[E](id), Field: "id", Reason: "this id is taken"}}
		}
		return put(s, r, new(E), fill)
	})
	return err
}

// EditEntry changes one entry, provided that it is still as it was in the revision that the person has seen.
// Even with an error, it returns the revision as of which they now know the entry: a conflict lists the changes.
func EditEntry[E roster.Entry](ctx context.Context, s Session, id string, seen int64, change func(*E) error) (known int64, _ error) {
	known = seen
	saved, err := applyTo[E](ctx, s, id, func(r *roster.Roster) error {
		e, err := asSeen[E](s, r, id, seen)
		if errors.Is(err, ErrConflict) {
			known = s.Gateway.Roster().Revision
		}
		if err != nil {
			return err
		}
		return put(s, r, e, change)
	})
	if err != nil {
		return known, err
	}
	return saved.Revision, nil
}

// RemoveEntry removes one entry, on the same condition as [EditEntry].
func RemoveEntry[E roster.Entry](ctx context.Context, s Session, id string, seen int64) error {
	_, err := applyTo[E](ctx, s, id, func(r *roster.Roster) error {
		if _, err := asSeen[E](s, r, id, seen); err != nil {
			return err
		}
		if err := roster.Remove[E](r, id); err != nil {
			return InvalidError{err}
		}
		return nil
	})
	return err
}

// applyTo has a change of one entry judged and recorded as a team file is, with the entry's name for the file's.
func applyTo[E roster.Entry](ctx context.Context, s Session, id string, change func(*roster.Roster) error) (*roster.Snapshot, error) {
	how := wire.Apply{Name: roster.Name[E](id)}
	return perform(ctx, s, with(about("roster.apply", how.Name), how), func(p *gateway.Permit) (*roster.Snapshot, error) {
		return s.Gateway.EditRoster(p.Author(), func(r *roster.Roster) (func(*store.Tx) error, error) {
			if err := change(r); err != nil {
				return nil, err
			}
			return s.revokeOrphans(roster.NewSnapshot(0, r)), nil
		})
	})
}

func put[E roster.Entry](s Session, r *roster.Roster, e *E, change func(*E) error) error {
	if err := change(e); err != nil {
		return err
	}
	if c, ok := any(e).(*roster.Connection); ok && c.Command != nil && !s.Remote.AllowsCommands() {
		return InvalidError{roster.FieldError{Entry: roster.Name[E](c.ID), Field: "command", Reason: remote.ErrCommands.Error()}}
	}
	if err := r.Put(*e); err != nil {
		return InvalidError{err}
	}
	return nil
}

// asSeen returns a copy of an entry, or a conflict that says how it has changed since a revision.
func asSeen[E roster.Entry](s Session, r *roster.Roster, id string, seen int64) (*E, error) {
	e := roster.Find[E](&r.Team, id)
	if e == nil {
		return nil, fmt.Errorf("%s: %w", roster.Name[E](id), store.ErrNotFound)
	} else if seen == s.Gateway.Roster().Revision {
		return e, nil
	}
	var then roster.Team // as before the first revision
	if seen != 0 {
		snapshot, err := s.rosterAt(strconv.FormatInt(seen, 10))
		if err != nil {
			return nil, err
		}
		then = snapshot.Roster.Team
	}
	var changes []string
	for _, c := range roster.DiffEntry[E](&then, &r.Team, id) {
		changes = append(changes, c.Detail())
	}
	if len(changes) > 0 {
		return nil, fmt.Errorf("%w: nothing was saved, since %s has changed after you opened it (%s). Reload the page to start from that, "+
			"or send the form again to overwrite it", ErrConflict, roster.Name[E](id), strings.Join(changes, "; "))
	}
	return e, nil
}
