// Package team is where supervisors give agents work and decide what waits for them.
package team

import (
	"embed"
	"html/template"

	"remit/gateway/console/frame"
)

//go:embed templates/* assets/*
var files embed.FS

// Section is this package's part of the console.
var Section = frame.Section{
	Title: "Team",
	Files: files,
	Funcs: template.FuncMap{"boardOf": boardOf, "standing": standing, "told": told},
	Links: []frame.Link{
		{Label: "Board", Path: "/", Icon: "board", Needs: "team.read", Somewhere: true, Also: []string{"/projects", "/held"}},
		{Label: "Tasks", Path: "/tasks", Icon: "list", Needs: "task.read", Somewhere: true, Also: []string{"/runs"}},
		{Label: "Memories", Path: "/memories", Icon: "book", Needs: "memory.read", Somewhere: true},
	},
	Routes: []frame.Route{
		frame.Page("/{$}", "board", showBoard),
		frame.Page("/projects/{project}", "board", showBoard),
		frame.Page("/tasks", "tasks", listTasks),
		frame.Page("/tasks/{id}", "task", showTask),
		frame.Page("/tasks/{id}/transcript", "transcript", showTranscript),
		frame.Page("/tasks/{id}/access/{connection}", "access", showOptions),
		frame.Page("/runs/{id}", "run", showRun),
		frame.Page("/memories", "memories", listMemories),
		frame.Action("/tasks", createTask),
		frame.Action("/tasks/{id}/answer", answer),
		frame.Action("/tasks/{id}/access", answerAccess),
		frame.Action("/tasks/{id}/approve", approve),
		frame.Action("/tasks/{id}/send-back", sendBack),
		frame.Action("/tasks/{id}/comment", comment),
		frame.Action("/tasks/{id}/cancel", cancel),
		frame.Action("/memories/{id}/approve", approveMemory),
		frame.Action("/memories/{id}/reject", rejectMemory),
	},
}

func boardOf(project string) string {
	if project == "" {
		return "/"
	}
	return "/projects/" + project
}
