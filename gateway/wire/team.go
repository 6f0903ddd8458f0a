package wire

import "remit/gateway/roster"

// Roster is one revision of the roster.
type Roster struct {
	ID     string         `json:"id" doc:"The revision's number."`
	Roster *roster.Roster `json:"roster"`
}

// Apply says how to apply a team file.
type Apply struct {
	Name   string `json:"name" query:"name" default:"team.yaml" maxLength:"1024" doc:"The file's name, for messages."`
	DryRun bool   `json:"dry_run" query:"dry_run"`
	Prune  bool   `json:"prune" query:"prune" doc:"Remove what the file does not have."`
	Force  bool   `json:"force" query:"force" doc:"Overwrite what was changed by another route."`
}

// Applied is what applying a team file changed, or would change.
type Applied struct {
	ID        string          `json:"id" doc:"The roster revision that is now in force."`
	DryRun    bool            `json:"dry_run"`
	Changes   []roster.Change `json:"changes"`
	Widenings []string        `json:"widenings" doc:"For a dry run, what agents and people could then do that they cannot now."`
	Warnings  []string        `json:"warnings"`
	Commands  []string        `json:"commands" doc:"What to run for the warnings that a command can settle."`
}

// Agent is a member of the pool.
type Agent struct {
	roster.Agent
	Status roster.Status `json:"status"`
}

// Engagement is an agent's work in a project.
type Engagement struct {
	ID     string        `json:"id" doc:"agent/project"`
	Status roster.Status `json:"status"`
	Spent  roster.USD    `json:"spent_usd" doc:"What its model calls have cost."`
	roster.Engagement
}

// EngagementEdit changes the fields of an engagement that it gives.
type EngagementEdit struct {
	Supervisor     *string             `json:"supervisor,omitzero"`
	Deputies       *[]string           `json:"deputies,omitzero"`
	Budget         *roster.USD         `json:"budget_usd,omitzero"`
	CallsPerMinute *int                `json:"calls_per_minute,omitzero"`
	Scope          map[string][]string `json:"scope,omitempty" doc:"The new scope for some of its connections."`
}

// State is the status of an agent, engagement or connection after a change.
type State struct {
	ID     string        `json:"id"`
	Status roster.Status `json:"status"`
}

// Connection is an MCP server as the gateway finds it.
type Connection struct {
	ID       string        `json:"id"`
	Status   roster.Status `json:"status"`
	Accepted int           `json:"accepted" doc:"How many tools are as a person accepted them."`
	Lapsed   []string      `json:"lapsed" doc:"The tools that have changed or vanished since."`
	Problem  string        `json:"problem,omitzero" doc:"Why the server cannot be reached, if so."`
	OAuth    *OAuth        `json:"oauth,omitzero"`
}

// Review sets a server's tools beside the definitions that were accepted.
type Review struct {
	ID       string       `json:"id" doc:"The connection."`
	Digest   string       `json:"digest" doc:"Names these very definitions, for accepting them."`
	Accepted bool         `json:"accepted" doc:"Whether this request accepted them."`
	Tools    []ToolReview `json:"tools"`
	Warnings []string     `json:"warnings"`
}

// ToolReview is one tool in a review.
type ToolReview struct {
	Name     string              `json:"name"`
	ListedAs string              `json:"listed_as,omitzero"`
	Status   roster.ReviewStatus `json:"status" doc:"As it was before this request."`
	Policy   string              `json:"policy,omitzero"`
	Diff     string              `json:"diff,omitzero" doc:"A unified diff from the accepted definition."`
	Warnings []string            `json:"warnings,omitempty"`

	Description string   `json:"description,omitzero" doc:"In the server's own words."`
	Arguments   []string `json:"arguments,omitempty" doc:"Those that a scope template or a branch argument can name."`
}

// Acceptance accepts the definitions of one review.
type Acceptance struct {
	Digest string `json:"digest"`
}
