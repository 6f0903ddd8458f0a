package standin

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"
)

// state is everything that the server knows. Exported fields, here and in the
// types below it, are what the file keeps.
type state struct {
	Secret   string // signs tokens; never changes, so needs no lock
	Users    map[string]*user
	Projects map[string]*project
	Serial   int // orders items and links across projects
	Indexed  int // the last serial that a lagging index has seen

	generation int                         // counts changes
	items      map[string]*item            // by full id
	backlinks  map[string]map[string]*link // by target, then by link id
}

func newState() *state {
	return &state{
		Secret:    rand.Text(),
		Users:     map[string]*user{},
		Projects:  map[string]*project{},
		items:     map[string]*item{},
		backlinks: map[string]map[string]*link{},
	}
}

// reindex rebuilds what the file does not keep.
func (st *state) reindex() {
	for _, p := range st.Projects {
		for _, it := range p.Items {
			st.items[it.fullID()] = it
			for _, l := range it.Links {
				st.linksTo(l.Target)[l.identity().ID] = l
			}
		}
	}
}

// linksTo returns the index of the links to target, for writing.
func (st *state) linksTo(target string) map[string]*link {
	if st.backlinks[target] == nil {
		st.backlinks[target] = map[string]*link{}
	}
	return st.backlinks[target]
}

func (st *state) nextSerial() int {
	st.Serial++
	return st.Serial
}

// A record is what items, documents and test runs have in common.
type record struct {
	Project string
	Author  string
	Created time.Time
	Updated time.Time
	Fields  values

	Comments       []*comment    `json:",omitempty"`
	Attachments    []*attachment `json:",omitempty"`
	LastAttachment int           `json:",omitzero"`
}

func (c *call) newRecord() record {
	return record{Project: c.project.ID, Author: c.user.ID, Created: c.now, Updated: c.now, Fields: values{}}
}

func (r *record) kind() string  { return r.Fields["type"].String() }
func (r *record) title() string { return r.Fields["title"].String() }

// touch moves Updated on, by a millisecond at least: two real commits never
// share a time, and clients use it to notice a change.
func (r *record) touch(now time.Time) {
	if r.Updated = r.Updated.Add(time.Millisecond); now.After(r.Updated) {
		r.Updated = now
	}
}

func (r *record) attributes() attributes {
	attrs := attributes{"created": timestamp(r.Created), "updated": timestamp(r.Updated)}
	for name, v := range r.Fields {
		attrs[name] = v
	}
	return attrs
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// inKeyOrder returns the values of m, sorted by their keys.
func inKeyOrder[V any](m map[string]V) []V {
	list := make([]V, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		list = append(list, m[key])
	}
	return list
}

// find returns the first element that passes test, or nil.
func find[T any](list []*T, test func(*T) bool) *T {
	if i := slices.IndexFunc(list, test); i >= 0 {
		return list[i]
	}
	return nil
}
