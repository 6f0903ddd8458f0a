// Package records shows the ledger and the reports made from it.
package records

import (
	"embed"
	"html/template"
	"slices"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/wire"
)

//go:embed templates/* assets/*
var files embed.FS

// Section is this package's part of the console.
var Section = frame.Section{
	Title: "Ledger and reports",
	Files: files,
	Funcs: template.FuncMap{"kindName": kindName, "isAgents": isAgents, "itemAddress": itemAddress, "change": showChange},
	Links: []frame.Link{
		{Label: "Ledger", Path: "/ledger", Icon: "list", Needs: "ledger.read", Somewhere: true},
		{Label: "Item audit", Path: "/items", Icon: "file", Needs: "ledger.read", Somewhere: true},
		{Label: "Reports", Path: "/reports", Icon: "chart", Needs: "ledger.read", Somewhere: true},
	},
	Routes: []frame.Route{
		frame.Page("/ledger", "ledger", entries),
		frame.Download("/ledger.csv", entriesAsCSV),
		frame.Download("/ledger.jsonl", entriesAsLines),
		frame.Page("/ledger/{id}", "decision", decision),
		frame.Download("/ledger/{id}/input.json", decisionInput),
		frame.Page("/ledger/verification", "verification", integrity),
		frame.Action("/ledger/verification", verify),
		frame.Download("/ledger/checkpoint", checkpoint),
		frame.Page("/items", "items", madeItems),
		frame.Download("/items.csv", madeItemsAsCSV),
		frame.Page("/items/{id...}", "item", itemHistory),
		frame.Page("/reports", "charts", charts),
		frame.Page("/reports/period", "period", periodForm),
		frame.Reply("/reports/period", "period", periodReport),
		frame.Download("/reports/period.txt", signedReport),
	},
}

const pageSize = 50

// dates is a period as a person gives it.
type dates struct{ From, To time.Time }

// period takes in the whole of the last day, unless To names a time within it.
func (d dates) period() (wire.Period, error) {
	p := wire.Period(d)
	if !p.To.IsZero() && p.To.Equal(p.To.Truncate(day)) {
		p.To = p.To.Add(day)
	}
	if !p.To.IsZero() && !p.From.Before(p.To) {
		return p, frame.Invalid("to", "the period cannot end before it begins")
	}
	return p, nil
}

const day = 24 * time.Hour

// projectChoice is a filter's list of projects.
type projectChoice struct{ Projects []string }

// chooseProject has the page be about a project, which may have left the roster.
func chooseProject(v *frame.Visit, project string) projectChoice {
	projects := v.Projects(v.Context())
	if v.Project = project; project != "" && !slices.Contains(projects, project) {
		v.Project, projects = "", append(projects, project)
	}
	return projectChoice{projects}
}

// filtered returns an address with the visit's filters, and without its place in the list.
func filtered(v *frame.Visit, path string) string {
	query := v.URL.Query()
	for name := range query {
		if query.Get(name) == "" || name == "before" || name == "after" {
			query.Del(name)
		}
	}
	return frame.Address(path + "?" + query.Encode())
}

// stamped names a download after the moment that it was made.
func stamped(v *frame.Visit, name, extension string) string {
	return "remit-" + name + v.Gateway.Now().UTC().Format("-20060102-150405.") + extension
}
