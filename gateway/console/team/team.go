// Package team is where supervisors give agents work and decide what waits for them.
package team

import (
	"embed"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

//go:embed templates/*
var files embed.FS

// Section is this package's part of the console.
var Section = frame.Section{
	Title: "Team",
	Files: files,
	Links: []frame.Link{
		{Label: "Board", Path: "/", Icon: "board", Needs: "team.read", Somewhere: true, Also: []string{"/projects", "/tasks", "/held", "/runs"}},
	},
	Routes: []frame.Route{
		frame.Page("/{$}", "team", engagements),
		frame.Page("/projects/{project}", "team", engagements),
	},
}

func engagements(v *frame.Visit) ([]wire.Engagement, error) {
	v.Project = v.PathValue("project")
	v.Watch(ops.Interest{Project: v.Project})
	return v.Engagements(v.Context(), v.Project)
}
