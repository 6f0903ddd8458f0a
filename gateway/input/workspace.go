package input

import (
	"net/url"
	"strings"

	"remit/gateway/roster"
)

// Workspace holds the facts of a tool that works on the files of a sandbox.
type Workspace struct {
	Sandboxed   bool       `json:"sandboxed" doc:"Whether the caller is a run that has a sandbox."`
	Connections []CodeHost `json:"connections" doc:"The connection that the call uses. An offer, and a call that could use none or several, has all of the agent's."`
	File        *File      `json:"file,omitzero" doc:"What attach_file attaches, if it could be read."`
	Push        *Push      `json:"push,omitzero" doc:"Where push_workspace sends the changes."`
}

// CodeHost describes a connection as a place for repositories.
type CodeHost struct {
	ID        string        `json:"id" doc:"The connection's id."`
	Status    roster.Status `json:"status" enum:"active,disabled,missing" doc:"Whether it is in use."`
	Granted   bool          `json:"granted" doc:"Whether the engagement lists it."`
	Git       bool          `json:"git" doc:"Whether it has a git remote."`
	GitHubAPI bool          `json:"github_api" doc:"Whether it has a GitHub API to download from."`
	PushFiles string        `json:"push_files" enum:"read,approve,block,none" doc:"The policy of its tool push_files; none too if there is no accepted definition."`
}

// File describes a file from a workspace.
type File struct {
	Name   string `json:"name" doc:"The name that it gets."`
	Size   int    `json:"size" doc:"Its length in bytes."`
	Type   string `json:"type" enum:"text/plain,image/png,image/jpeg,image/gif,image/webp" doc:"What its content is."`
	Digest string `json:"digest" doc:"The SHA-256 of its content."`
}

// Push describes a commit that goes through a connection's [PushFiles].
type Push struct {
	Repository    string    `json:"repository" doc:"Its owner/name."`
	Branch        string    `json:"branch" doc:"The branch that gets the commit."`
	DefaultBranch string    `json:"default_branch" doc:"The repository's default branch, or \"\" if it has not been read."`
	Branches      *[]string `json:"branches" doc:"The connection's own branch patterns, or null for the bundle's."`
}

// PushFiles is the tool of a connection that commits files.
const PushFiles = "push_files"

// WorkspaceOf returns the facts that are the same for all of a caller's calls.
func WorkspaceOf(s *roster.Snapshot, caller Caller, harness string) *Workspace {
	w := &Workspace{Sandboxed: harness == roster.HarnessClaudeCode || harness == roster.HarnessCodex}
	for _, id := range agentOf(s, caller.Agent).Connections {
		w.Connections = append(w.Connections, CodeHostOf(s, caller, id))
	}
	return w
}

// CodeHostOf returns what the roster says about a connection.
func CodeHostOf(s *roster.Snapshot, caller Caller, id string) CodeHost {
	facts, terms := connection(s, caller.Agent, caller.Project, id, PushFiles)
	host := CodeHost{ID: id, Status: facts.Status, Granted: facts.Granted, PushFiles: noPolicy}
	if terms.Review == roster.Accepted {
		host.PushFiles = terms.Policy
	}
	if c, _ := s.Connection(id); c != nil {
		host.Git, host.GitHubAPI = c.Git != "", GitHubAPI(c) != ""
	}
	return host
}

// GitHubAPI returns the address of a connection's GitHub API, or "". The
// connection's secret goes there, so it is implied only by GitHub's own MCP server.
func GitHubAPI(c *roster.Connection) string {
	if u, err := url.Parse(c.URL); c.GitHubAPI == "" && err == nil && u.Scheme == "https" && strings.EqualFold(u.Host, "api.githubcopilot.com") {
		return "https://api.github.com"
	}
	return c.GitHubAPI
}
