package records

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/provenance"
	"remit/gateway/wire"
)

type itemsQuery struct {
	dates
	Project, Agent, Own string
	Before              string // decision/project/id
}

func itemsFilter(v *frame.Visit) (itemsQuery, ops.MadeFilter, error) {
	q, err := frame.Query[itemsQuery](v)
	period, errPeriod := q.period()
	f := ops.MadeFilter{Project: q.Project, Agent: strings.TrimSpace(q.Agent), Period: period}
	if q.Own != "" {
		f.Own = new(q.Own == "yes")
	}
	return q, f, cmp.Or(err, errPeriod)
}

func (q itemsQuery) place() (p provenance.Place) {
	if parts := strings.SplitN(q.Before, "/", 3); len(parts) == 3 {
		p.Decision, _ = strconv.ParseInt(parts[0], 10, 64) // then nothing is before it
		p.Project, p.ID = parts[1], parts[2]
	}
	return p
}

type itemsPage struct {
	projectChoice
	Items          []ops.MadeItem
	Address, Older string
	Paged          bool
	CSV            string // for someone who may export
}

func madeItems(v *frame.Visit) (*itemsPage, error) {
	q, f, err := itemsFilter(v)
	if err != nil {
		return nil, err
	}
	p := &itemsPage{projectChoice: chooseProject(v, f.Project), Address: filtered(v, "/items"), Paged: q.Before != ""}
	var more bool
	if p.Items, more, err = v.MadeItems(v.Context(), f, q.place(), pageSize); more {
		last := p.Items[pageSize-1]
		p.Older = frame.Address(p.Address, "before", fmt.Sprintf("%d/%s/%s", last.Decision, last.Project, last.ID))
	}
	if v.May(v.Context(), "ledger.export", f.Project) {
		p.CSV = filtered(v, "/items.csv")
	}
	return p, err
}

func itemAddress(project, id string) string {
	return frame.Address("/items/"+url.PathEscape(id), "project", project)
}

func madeItemsAsCSV(v *frame.Visit) (frame.File, error) {
	_, f, err := itemsFilter(v)
	if err != nil {
		return frame.File{}, err
	}
	items, err := v.ExportMadeItems(v.Context(), f)
	const header = "project,id,type,title,agent,made,decision,task,reason,still_own,later_changes,last_changed,approvers"
	own := map[bool]cell{true: "yes", false: "no"}
	return sheet(stamped(v, "items", "csv"), header, items, func(i ops.MadeItem) []cell {
		return []cell{
			text(i.Project), text(i.ID), text(i.Type), text(i.Title), text(i.Agent), moment(i.Made), number(i.Decision), text(i.Task),
			text(i.Reason), own[i.Own], number(int64(i.Changes)), moment(i.Changed), text(i.Approvers...),
		}
	}), err
}

type itemPage struct {
	*ops.ItemHistory
	ID             string
	Places         []itemPlace
	Address, Older string
	Paged          bool
}

// An itemPlace is a project that has an item of the id.
type itemPlace struct {
	provenance.Made
	Project, URL string
}

// lookUp answers the form, which cannot put what was typed into a path.
func lookUp(project, id string) error {
	if id == "" {
		return frame.Redirect(frame.Address("/items", "project", project))
	}
	return frame.Redirect(itemAddress(project, id))
}

func itemHistory(v *frame.Visit) (*itemPage, error) {
	const changesAPage = 20
	q, err := frame.Query[struct {
		Project, ID string
		Before      int64
	}](v)
	id := v.PathValue("id")
	if err != nil {
		return nil, err
	} else if id == "" {
		return nil, lookUp(q.Project, strings.TrimSpace(q.ID))
	}
	h, err := v.ItemHistory(v.Context(), wire.ItemRef{ID: id, Project: q.Project}, q.Before, changesAPage)
	if err != nil {
		return nil, err
	}
	chooseProject(v, q.Project)
	p := &itemPage{ItemHistory: h, ID: id, Address: itemAddress(q.Project, id), Paged: q.Before != 0}
	for _, project := range slices.Sorted(maps.Keys(h.Makers)) {
		p.Places = append(p.Places, itemPlace{h.Makers[project], project, v.PolarionURL(project, id)})
	}
	if h.Older {
		p.Older = frame.Address(p.Address, "before", h.Changes[changesAPage-1].ID)
	}
	return p, nil
}
