package roster

import (
	"fmt"
	"slices"
	"strings"
)

// Entry is a part of a team that can be edited alone: a [Polarion], [Provider], [Person], [Skill], [Connection] or [Agent].
type Entry interface{ entry }

func keyOf[E Entry](id string) key {
	var e E
	return key{e.key().kind, id}
}

// Name names an entry in a message, such as "agent analyst".
func Name[E Entry](id string) string { return keyOf[E](id).String() }

// Find returns a copy of the entry with that id, or nil. The Polarion entry and the
// person [Admin] are there even if nobody has declared them.
func Find[E Entry](t *Team, id string) *E {
	all := append(t.entries(nil), located{entry: Polarion{}}, located{entry: Person{ID: Admin}})
	for _, l := range all {
		if e, ok := l.entry.(E); ok && e.key().id == id {
			return new(deepCopy(e))
		}
	}
	return nil
}

// DiffEntry is [Diff] for one entry.
func DiffEntry[E Entry](from, to *Team, id string) []Change {
	alone := func(t *Team) *Team {
		if e := Find[E](t, id); e != nil {
			return teamOf(located{entry: *e})
		}
		return teamOf()
	}
	return Diff(alone(from), alone(to))
}

// Put adds an entry, or replaces the one with its id. It leaves Applied alone, so that
// a later file cannot undo it unnoticed. After an error, a [FieldError], r is of no use.
func (r *Roster) Put(e Entry) error {
	r.Team.merge(*teamOf(located{entry: e}), false)
	own := newReport("")
	e.check(own.at(located{entry: e}))
	if faults := slices.Concat(own.faults, r.Team.dangling()); len(faults) > 0 {
		return faults[0]
	}
	return nil
}

// Remove removes an entry to which no other refers, as pruning does. After an error, r is of no use.
func Remove[E Entry](r *Roster, id string) error {
	k := keyOf[E](id)
	if k == (key{KindPerson, Admin}) {
		return fmt.Errorf("%s is on every roster", k)
	}
	r.Team = *teamOf(slices.DeleteFunc(r.Team.entries(nil), func(e located) bool { return e.key() == k })...)
	var users []string
	for _, fault := range r.Team.dangling() {
		users = append(users, fault.Entry)
	}
	if len(users) > 0 {
		return fmt.Errorf("%s cannot be removed while it is named by %s", k, strings.Join(slices.Compact(users), ", "))
	}
	r.dropStanding(map[key]bool{k: true})
	r.dropReviews(map[key]bool{k: true})
	return nil
}

// dangling returns what is wrong with the references between entries.
func (t *Team) dangling() []FieldError {
	r := newReport("")
	checkReferences(r, t.entries(nil))
	return r.faults
}

func teamOf(entries ...located) *Team {
	t := new(Team)
	for _, l := range entries {
		switch e := l.entry.(type) {
		case Polarion:
			t.Polarion = &e
		case Retention:
			t.Retention = &e
		case Notifications:
			t.Notifications = &e
		case Provider:
			t.Providers = append(t.Providers, e)
		case Person:
			t.People = append(t.People, e)
		case Skill:
			t.Skills = append(t.Skills, e)
		case Connection:
			t.Connections = append(t.Connections, e)
		case Agent:
			t.Agents = append(t.Agents, e)
		case Engagement:
			t.Engagements = append(t.Engagements, e)
		}
	}
	return t
}
