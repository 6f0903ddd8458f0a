// Package rules shows the policy, its history and its effects.
package rules

import (
	"embed"
	"html/template"

	"remit/gateway/console/frame"
)

//go:embed templates/* assets/*
var files embed.FS

// Section is this package's part of the console.
var Section = frame.Section{
	Title: "Policy",
	Files: files,
	Funcs: template.FuncMap{"listing": listing, "at": sourceAt, "clip": clip},
	Links: []frame.Link{
		{Label: "Rules", Path: "/policy", Icon: "shield", Needs: "policy.read"},
		{Label: "History", Path: "/policy/history", Icon: "clock", Needs: "policy.read", Also: []string{"/policy/diff", "/policy/rollback"}},
		{Label: "Try a call", Path: "/policy/try", Icon: "play", Needs: "policy.read"},
	},
	Routes: []frame.Route{
		frame.Page("/policy", "catalogue", catalogue),
		frame.Page("/policy/source", "source", source),
		frame.Download("/policy/file", download),
		frame.Page("/policy/history", "history", history),
		frame.Page("/policy/diff", "diff", compare),
		frame.Page("/policy/rollback", "rollback", confirmRollback),
		frame.Action("/policy/rollback", rollBack),
		frame.Page("/policy/try", "try", trialForm),
		frame.Reply("/policy/try", "try", try),
		frame.Page("/policy/decisions/{id}", "decision", decision),
	},
}
