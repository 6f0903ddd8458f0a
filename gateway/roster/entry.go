package roster

import (
	"reflect"
	"slices"
	"strconv"
)

// The kinds of thing that a [Change] can be about.
const (
	KindPolarion   = "polarion"
	KindProvider   = "provider"
	KindPerson     = "person"
	KindSkill      = "skill"
	KindConnection = "connection"
	KindAgent      = "agent"
	KindEngagement = "engagement"
	KindStanding   = "standing approval"
	KindReview     = "review"
)

// An entry is a part of a team that is added, replaced or removed as a whole.
type entry interface {
	key() key
	check(at place) // reports what is wrong with the entry, taken alone
}

// A key identifies an entry. The Polarion entry has no id.
type key struct{ kind, id string }

func (k key) String() string {
	if k.id == "" {
		return k.kind
	}
	return k.kind + " " + word(clip(k.id))
}

func (Polarion) key() key     { return key{kind: KindPolarion} }
func (p Provider) key() key   { return key{KindProvider, p.ID} }
func (p Person) key() key     { return key{KindPerson, p.ID} }
func (s Skill) key() key      { return key{KindSkill, s.ID} }
func (c Connection) key() key { return key{KindConnection, c.ID} }
func (a Agent) key() key      { return key{KindAgent, a.ID} }
func (e Engagement) key() key { return key{KindEngagement, e.ID()} }

// A located entry comes with its position, which is nil if it is in no file.
type located struct {
	entry
	pos *position
}

// value returns the zero Value for the zero located, which stands for no entry.
func (l located) value() reflect.Value { return reflect.ValueOf(l.entry) }

// entries lists the team in file order. root is its position, or nil.
func (t *Team) entries(root *position) []located {
	var polarion []located
	if t.Polarion != nil {
		polarion = []located{{*t.Polarion, root.find("polarion")}}
	}
	return slices.Concat(
		polarion,
		locate(t.Providers, root.find("providers")),
		locate(t.People, root.find("people")),
		locate(t.Skills, root.find("skills")),
		locate(t.Connections, root.find("connections")),
		locate(t.Agents, root.find("agents")),
		locate(t.Engagements, root.find("engagements")),
		t.Notifications.entries(root),
		t.Retention.entries(root),
	)
}

func locate[E entry](list []E, pos *position) []located {
	entries := make([]located, len(list))
	for i, e := range list {
		entries[i] = located{e, pos.find(strconv.Itoa(i))}
	}
	return entries
}

// A directory finds entries by key.
type directory map[key]located

func newDirectory(entries []located) directory {
	d := make(directory, len(entries))
	for _, e := range entries {
		d[e.key()] = e
	}
	return d
}

func (d directory) has(k key) bool { return d[k].entry != nil }

// Secrets returns the names of the secrets that the team uses, sorted, each once.
func (t *Team) Secrets() []string {
	names := t.Notifications.Secrets()
	if t.Polarion != nil {
		names = append(names, t.Polarion.Secret)
	}
	for _, p := range t.Providers {
		names = append(names, p.Secret)
	}
	for _, c := range t.Connections {
		names = append(names, c.Secrets()...)
	}
	for _, a := range t.Agents {
		if a.Polarion != nil {
			names = append(names, a.Polarion.Secret)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
