package tasks

import (
	"cmp"

	"github.com/pocketbase/dbx"
	"github.com/pocketbase/pocketbase/tools/list"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// What a filter may have in place of one status.
const (
	AnyOpen   = "open"
	AnyClosed = "closed"
)

var stillOpen = dbx.NotIn("status", string(wire.TaskDone), string(wire.TaskCancelled))

// Filter selects tasks. A zero field selects all.
type Filter struct {
	wire.TaskFilter
	Mode      string
	Requester string
	Projects  []string
}

func (f Filter) where() dbx.Expression {
	equal := dbx.HashExp{}
	for column, value := range map[string]string{"mode": f.Mode, "agent": f.Agent, "parent": f.Parent} {
		if value != "" {
			equal[column] = value
		}
	}
	all := []dbx.Expression{equal}
	switch f.Status {
	case "":
	case AnyOpen:
		all = append(all, stillOpen)
	case AnyClosed:
		all = append(all, dbx.Not(stillOpen))
	default:
		equal["status"] = f.Status
	}
	if f.NeedsPerson {
		equal["needs_person"] = 1
	}
	if f.Projects != nil {
		equal["project"] = list.ToInterfaceSlice(f.Projects)
	}
	if f.Parent != "" { // SQLite uses a partial index only if the query repeats its condition
		all = append(all, dbx.NewExp("parent <> ''"))
	}
	if f.Requester != "" {
		all = append(all, dbx.NewExp("task ->> 'requester' = {:requester}", dbx.Params{"requester": f.Requester}))
	}
	return dbx.And(all...)
}

// List returns the tasks that need a person, then the rest, each newest first.
func (ts *Tasks) List(f Filter) ([]*Task, error) { return ts.read(f.where(), cmp.Or(f.Limit, -1)) }

// Recent returns the tasks that changed last, after skipping some.
func (ts *Tasks) Recent(f Filter, skip int64) ([]*Task, error) {
	query := ts.store.Reader().Select("task").From("{{tasks}} INDEXED BY tasks_by_change").Where(f.where())
	return store.Documents[*Task](query.OrderBy("updated DESC", "id DESC").Limit(f.Limit).Offset(skip))
}

// Projects returns the projects that have tasks.
func (ts *Tasks) Projects() (projects []string, err error) {
	err = ts.store.Reader().NewQuery("SELECT DISTINCT project FROM tasks").Column(&projects)
	return projects, err
}
