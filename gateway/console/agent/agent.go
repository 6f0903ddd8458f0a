// Package agent shows one agent at work in a project, and hires agents.
package agent

import (
	"embed"
	"html/template"
	"net/url"
	"strconv"

	"remit/gateway/console/frame"
)

//go:embed templates/* assets/*
var files embed.FS

// Section is this package's part of the console. Having no title, its links follow the team's.
var Section = frame.Section{
	Files: files,
	Funcs: template.FuncMap{"pageOf": pageOf, "labelOf": labelOf},
	Links: []frame.Link{
		{Label: "Agents", Path: "/agents", Icon: "agent", Needs: "team.read", Somewhere: true, Also: []string{"/chats", "/hire"}},
		{Label: "Standing approvals", Path: "/standing", Icon: "check", Needs: "team.read", Somewhere: true},
	},
	Routes: []frame.Route{
		frame.Page("/agents", "agents", listAgents),
		frame.Page("/agents/{project}/{agent}", "brain", showBrain),
		frame.Action("/agents/{project}/{agent}/{move}", move),

		frame.Action("/agents/{project}/{agent}/chat", startChat),
		frame.Page("/chats/{id}", "chat", showChat),
		frame.Action("/chats/{id}/say", say),
		frame.Action("/chats/{id}/take", takeProposal),
		frame.Action("/chats/{id}/end", endChat),

		frame.Page("/hire", "hire", showPool),
		frame.Action("/hire/choose", choose),
		frame.Page("/hire/{project}/{agent}/terms", "terms", hiring.open),
		frame.Reply("/hire/{project}/{agent}/terms", "terms", hiring.reopen),
		frame.Reply("/hire/{project}/{agent}/review", "review", hiring.review),
		frame.Action("/hire/{project}/{agent}/save", hiring.save),
		frame.Page("/hire/{project}/{agent}/done", "hired", showHired),

		frame.Page("/agents/{project}/{agent}/terms", "terms", editing.open),
		frame.Reply("/agents/{project}/{agent}/terms", "terms", editing.reopen),
		frame.Reply("/agents/{project}/{agent}/review", "review", editing.review),
		frame.Action("/agents/{project}/{agent}/save", editing.save),

		frame.Page("/standing", "standing", listStanding),
		frame.Action("/standing/{id}/revoke", revoke),
	},
}

func named(v *frame.Visit) (agent, project string) {
	return v.PathValue("agent"), v.PathValue("project")
}

func pageOf(agent, project string) string { return under("/agents", agent, project) }

func under(root, agent, project string) string {
	return root + "/" + url.PathEscape(project) + "/" + url.PathEscape(agent)
}

// pageSize bounds a list, and with it the decisions that a page asks of the policy.
const pageSize = 100

// A pager is a list's place, and the addresses on either side of it.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

func skipped(v *frame.Visit) int {
	n, _ := strconv.Atoi(v.URL.Query().Get("skip")) // anything else is the first page
	return max(n, 0)
}

func pagerOf(v *frame.Visit, total int) pager {
	skip := min(skipped(v), total)
	p := pager{First: skip + 1, Last: min(skip+pageSize, total), Total: total}
	at := func(n int) string { return frame.Address(v.URL.RequestURI(), "skip", strconv.Itoa(n)) }
	if skip > 0 {
		p.Previous = at(max(skip-pageSize, 0))
	}
	if p.Last < total {
		p.Next = at(p.Last)
	}
	return p
}

func paged[T any](v *frame.Visit, all []T) ([]T, pager) {
	p := pagerOf(v, len(all))
	return all[p.First-1 : p.Last], p
}
