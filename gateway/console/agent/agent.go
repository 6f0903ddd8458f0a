// Package agent shows one agent at work in a project, and hires agents.
package agent

import (
	"embed"
	"html/template"
	"net/url"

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
		frame.Action("/agents/{project}/{agent}/remove", remove),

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
