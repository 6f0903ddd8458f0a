package provenance

import (
	"context"

	"github.com/pocketbase/dbx"
	"github.com/pocketbase/pocketbase/tools/list"

	"remit/gateway/store"
)

// Place is where an object comes in a list. One call can make many objects.
type Place struct {
	Decision int64 // of the call that made it
	Object
}

// Listed is an object that an agent made.
type Listed struct {
	Place
	Made
}

// Filter selects objects that agents made. A zero field selects all.
type Filter struct {
	Projects []string
	Except   []string // projects to leave out
	Agent    string
	Intact   *bool
	Since    int64 // the earliest decision
	Before   Place
}

// List returns the objects that f selects, the last made first.
func List(ctx context.Context, s *store.Store, f Filter, limit int) (found []Listed, err error) {
	q := s.Reader().Select("decision", "project", "object AS id", "agent", "content").From("made").WithContext(ctx).
		Where(dbx.NewExp("decision >= {:since}", dbx.Params{"since": f.Since})).
		AndWhere(dbx.NotIn("project", list.ToInterfaceSlice(f.Except)...))
	if f.Projects != nil {
		// The plus keeps SQLite from going by the project, and then sorting all of it.
		q.AndWhere(dbx.In("(+project)", list.ToInterfaceSlice(f.Projects)...))
	}
	if f.Agent != "" {
		q.AndWhere(dbx.HashExp{"agent": f.Agent})
	}
	if f.Intact != nil {
		q.AndWhere(dbx.NewExp("(content <> '') = {:intact}", dbx.Params{"intact": *f.Intact}))
	}
	if b := f.Before; b != (Place{}) {
		q.AndWhere(dbx.NewExp("(decision, project, object) < ({:d}, {:p}, {:o})", dbx.Params{"d": b.Decision, "p": b.Project, "o": b.ID}))
	}
	err = q.OrderBy("decision DESC", "project DESC", "object DESC").Limit(int64(limit)).All(&found)
	return found, err
}

// TouchesOf returns the touches of each of some objects, oldest first.
func TouchesOf(s *store.Store, objects []Listed) (map[Object][]Touch, error) {
	var ids []any
	for _, o := range objects {
		ids = append(ids, o.ID)
	}
	found, err := touches(s, dbx.HashExp{"object": ids})
	byObject := map[Object][]Touch{}
	for _, t := range found {
		byObject[t.Object] = append(byObject[t.Object], t)
	}
	return byObject, err
}
