//go:build !race

package records_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/budget"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

func TestMain(m *testing.M) { ct.Main(m) }

const (
	get, create = "tracker__get_issue", "tracker__create_issue"
	hostile     = `=HYPERLINK("http://x")<img src=x onerror=alert(1)>` + "\u202e"
)

// A shop is a workshop in which the analyst has made two items, and changed a person's with the lead's approval.
type shop struct {
	*st.Workshop
	own, odd, theirs string
	held             wire.Held
}

func openShop(t *testing.T) *shop {
	t.Parallel()
	s := &shop{Workshop: st.StartWorkshop(t, standin.Options{})}
	s.Apply(s.Team("create_work_item,", "create_work_item, update_field, create_document, read_work_item,"))
	s.theirs = s.Write("requirement", "Occlusion alarm", "<p>The pump shall raise an alarm.</p>")
	s.own, s.odd = s.make(t, "Air-in-line alarm"), s.make(t, hostile)
	s.Analyst.Expect("ran", "update_field", args(t, "id", s.own, "field", "title", "value", "Air-in-line alarm within 5 s"))
	id := s.Analyst.Hold("update_field", args(t, "id", s.theirs, "field", "title", "value", "Downstream occlusion alarm", "remit_reason", hostile))
	s.held = st.Must(s.Approve(s.Lead, id))(t)
	return s
}

func (s *shop) make(t *testing.T, title string) (id string) {
	link := s.Analyst.Expect("ran", "create_work_item", args(t, "type", "requirement", "title", title)).Text()
	_, id, _ = strings.Cut(link, "?id=")
	return strings.Fields(id)[0]
}

// args returns an object of names and strings, given in turn.
func args(t *testing.T, members ...string) string {
	object := map[string]string{}
	for i := 0; i < len(members); i += 2 {
		object[members[i]] = members[i+1]
	}
	return string(st.Must(json.Marshal(object))(t))
}

// column returns a column of a CSV download, without its header.
func column(t *testing.T, p *ct.Page, name string) (cells []string) {
	t.Helper()
	rows := st.Must(csv.NewReader(strings.NewReader(strings.TrimPrefix(p.Is(200).Body, "\ufeff"))).ReadAll())(t)
	for i, header := range rows[0] {
		for _, row := range rows[1:] {
			if header == name {
				cells = append(cells, row[i])
			}
		}
	}
	return cells
}

func rowIDs(p *ct.Page) (ids []string) {
	for i := range p.All("#entries tbody tr") {
		ids = append(ids, strings.TrimPrefix(p.In(fmt.Sprintf("#entries tbody tr:nth-child(%d)", i+1)).Attr("id"), "entry-"))
	}
	return ids
}

// spend settles a model call of an engagement at so many dollars.
func spend(t *testing.T, g *st.Gateway, agent, project string, dollars int64) {
	ask := budget.Ask{Model: roster.Model{Output: roster.Dollar}, Output: dollars * 1e6, Limit: 1e6 * roster.Dollar}
	r := st.Must(g.Budget.Reserve(t.Context(), input.Caller{Agent: agent, Project: project}, func() budget.Ask { return ask }))(t)
	notice := ledger.Record{Notice: &ledger.Notice{Time: g.Gateway.Now(), Actor: agent, Name: "a model call"}}
	st.Must(g.Gateway.Ledger.Append(ledger.Entry{Record: notice, With: func(tx *store.Tx, id ledger.ID) error { return r.Commit(tx, int64(id)) }}))(t)
	st.Must(r.Settle(budget.Tokens{Output: dollars * 1e6}))(t)
}
