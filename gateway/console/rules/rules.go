// Package rules shows the policy, its history and its effects.
package rules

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
	Title: "Policy",
	Files: files,
	Links: []frame.Link{
		{Label: "Rules", Path: "/policy", Icon: "shield", Needs: "policy.read"},
		{Label: "History", Path: "/policy/history", Icon: "clock", Needs: "policy.read", Also: []string{"/policy/diff"}},
		{Label: "Try a call", Path: "/policy/try", Icon: "play", Needs: "policy.read"},
	},
	Routes: []frame.Route{
		frame.Page("/policy", "status", status),
	},
}

func status(v *frame.Visit) (*wire.PolicyStatus, error) {
	v.Watch(ops.Interest{})
	return v.PolicyStatus(v.Context())
}
