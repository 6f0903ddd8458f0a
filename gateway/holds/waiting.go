package holds

import (
	"github.com/pocketbase/dbx"
	"github.com/pocketbase/pocketbase/tools/list"
)

// Stub says whose a hold is, for much less than it costs to read it.
type Stub struct {
	ID, Agent, Project string
	Created            int64 // in microseconds
}

// Waiting returns the holds in some projects that a person has yet to decide, or to look into.
func (h *Holds) Waiting(projects []string) (stubs []Stub, err error) {
	where := dbx.HashExp{"status": []any{string(Pending), string(Unknown)}, "project": list.ToInterfaceSlice(projects)}
	unheeded := dbx.NewExp("status = 'pending' OR hold ->> '$.acknowledged' IS NULL")
	err = h.store.Reader().Select("id", "agent", "project", "CAST(created AS INTEGER) AS created").From("holds").Where(where).AndWhere(unheeded).All(&stubs)
	return stubs, err
}
