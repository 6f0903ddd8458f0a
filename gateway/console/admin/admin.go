// Package admin is the pool of agents and the gateway's administration.
package admin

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
	Title: "Pool and administration",
	Files: files,
	Links: []frame.Link{
		{Label: "Agent pool", Path: "/admin/agents", Icon: "agent", Needs: "team.read"},
		{Label: "Skills", Path: "/admin/skills", Icon: "spark", Needs: "roster.read"},
		{Label: "People", Path: "/admin/people", Icon: "people", Needs: "roster.read"},
		{Label: "Connections", Path: "/admin/connections", Icon: "plug", Needs: "roster.read"},
		{Label: "Credentials", Path: "/admin/credentials", Icon: "key", Needs: "secret.list"},
		{Label: "Models", Path: "/admin/models", Icon: "chip", Needs: "roster.read"},
		{Label: "Polarion", Path: "/admin/polarion", Icon: "sync", Needs: "team.read"},
		{Label: "Sandboxes", Path: "/admin/sandboxes", Icon: "box", Needs: "sandbox.list"},
		{Label: "Health", Path: "/admin/health", Icon: "pulse", Needs: "roster.read"},
	},
	Routes: []frame.Route{
		frame.Page("/admin/agents", "agents", agents),
	},
}

func agents(v *frame.Visit) ([]wire.Agent, error) {
	v.Watch(ops.Interest{})
	return v.Agents(v.Context())
}
