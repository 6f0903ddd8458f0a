// Package agent shows one agent at work in a project, and hires agents.
package agent

import (
	"embed"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

//go:embed templates/*
var files embed.FS

// Section is this package's part of the console. Having no title, its links follow the team's.
var Section = frame.Section{
	Files: files,
	Links: []frame.Link{
		{Label: "Agents", Path: "/agents", Icon: "agent", Needs: "team.read", Somewhere: true, Also: []string{"/chats", "/hire"}},
		{Label: "Standing approvals", Path: "/standing", Icon: "check", Needs: "team.read", Somewhere: true},
	},
	Routes: []frame.Route{
		frame.Page("/agents", "agents", engagements),
	},
}

func engagements(v *frame.Visit) ([]wire.Engagement, error) {
	v.Project = v.URL.Query().Get("project")
	v.Watch(ops.Interest{Project: v.Project})
	return v.Engagements(v.Context(), v.Project)
}
