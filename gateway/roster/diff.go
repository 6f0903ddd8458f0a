package roster

import (
	"reflect"
	"slices"
	"strings"
)

// What a [Change] does to its entry.
const (
	ActionAdd    = "add"
	ActionChange = "change"
	ActionRemove = "remove"
)

// Change is one difference between two rosters, in words for a person. Setting
// or clearing a field is an [ActionChange] in which Old or New is empty.
type Change struct {
	Action string `json:"action"`
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Field  string `json:"field,omitempty"` // such as tools.merge.policy; empty for a whole entry
	Old    string `json:"old,omitempty"`
	New    string `json:"new,omitempty"`
}

// Diff lists what turns one team into another: additions and changes in the
// order of to, then removals. The order of entries is no difference.
func Diff(from, to *Team) []Change {
	var changes []Change
	for _, d := range compareTeams(from, to) {
		c := Change{Action: ActionChange, Kind: d.key.kind, ID: d.key.id, Field: d.field()}
		c.Old, c.New = contrast(d.from, d.to)
		switch {
		case len(d.path) > 0:
		case d.to.IsValid():
			c.Action = ActionAdd
		default:
			c.Action = ActionRemove
		}
		changes = append(changes, c)
	}
	return changes
}

// A difference is a part of an entry with its value on either side. The zero
// Value stands for one that is not set.
type difference struct {
	key      key
	path     []string
	from, to reflect.Value
}

func (d difference) field() string { return strings.Join(d.path, ".") }

func compareTeams(from, to *Team) []difference {
	was, is := from.entries(nil), to.entries(nil)
	before, after := newDirectory(was), newDirectory(is)
	var found []difference
	for _, e := range is {
		found = difference{key: e.key(), from: before[e.key()].value(), to: e.value()}.narrow(found)
	}
	for _, e := range was {
		if !after.has(e.key()) {
			found = append(found, difference{key: e.key(), from: e.value()})
		}
	}
	return found
}

// narrow appends to found the smallest parts in which the two sides differ.
// Maps are compared key by key, and lists as a whole unless they hold terms.
func (d difference) narrow(found []difference) []difference {
	switch {
	case d.from.IsValid() && d.to.IsValid() && reflect.DeepEqual(d.from.Interface(), d.to.Interface()): // as most of a large team is
	case d.from.Kind() == reflect.Map, d.to.Kind() == reflect.Map, hasMembers(d.from) && hasMembers(d.to), holdsTerms(d.from), holdsTerms(d.to):
		for _, name := range memberNames(d.from, d.to) {
			path := append(slices.Clip(d.path), name)
			found = difference{d.key, path, member(d.from, name), member(d.to, name)}.narrow(found)
		}
	case d.from.IsValid(), d.to.IsValid():
		found = append(found, d)
	}
	return found
}

// holdsTerms reports whether v is a list in which one long item could hide a change to the next.
func holdsTerms(v reflect.Value) bool {
	return v.IsValid() && (v.Type() == reflect.TypeFor[[]Case]() || v.Type() == reflect.TypeFor[[]Forbidden]())
}
