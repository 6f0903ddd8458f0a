// Package wire has the types of the gateway's API, for the server and its clients.
package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/roster"
)

// Problem is the body of every error response.
type Problem struct { //nolint:errname // it is a body first, and the OpenAPI document has its name
	Status   int      `json:"status"`
	Detail   string   `json:"detail"`
	Decision string   `json:"decision,omitzero" doc:"For a refusal, its id in the ledger."`
	Rules    []string `json:"rules,omitempty" doc:"For a refusal, the rules behind it."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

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

// Secret describes a secret. No request returns its value.
type Secret struct {
	ID      string    `json:"id" doc:"Its name."`
	SetBy   string    `json:"set_by"`
	SetAt   time.Time `json:"set_at"`
	Expires time.Time `json:"expires,omitzero"`
}

// SecretValue is a secret on its way in.
type SecretValue struct {
	Value   string    `json:"value" writeOnly:"true"`
	Expires time.Time `json:"expires,omitzero" doc:"When its issuer ends it. The gateway warns before then, and sends it regardless."`
}

// Holder says whom a token stands for: a person, or an agent in a project.
type Holder struct {
	Person  string `json:"person,omitzero"`
	Agent   string `json:"agent,omitzero"`
	Project string `json:"project,omitzero"`
	Task    string `json:"task,omitzero"`
	Runner  string `json:"runner,omitzero" doc:"A name for a runner, which may then lease any agent's runs."`
}

// NewToken asks for a token.
type NewToken struct {
	Holder
	Seconds int64 `json:"seconds,omitzero" doc:"How long it is valid. The default is 90 days."`
}

// Token describes a token.
type Token struct {
	ID string `json:"id"`
	Holder
	Status  string    `json:"status" enum:"active,expired,revoked"`
	Issuer  string    `json:"issuer,omitzero"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Token   string    `json:"token,omitzero" doc:"Its text, given only when it is made."`
}

// Finding is what one rule said.
type Finding struct {
	Rule      string     `json:"rule"`
	Reason    string     `json:"reason"`
	Approvers *Approvers `json:"approvers,omitzero"`
	Counted   bool       `json:"counted,omitzero"`
}

// Approvers says how many people must agree to a hold, and with which role.
type Approvers struct {
	Count int    `json:"count,omitzero"`
	Role  string `json:"role,omitzero"`
}

// HeldFilter selects held calls.
type HeldFilter struct {
	Status  string `query:"status" enum:"pending,denied,withdrawn,expired,stale,running,done,failed,unknown"`
	Agent   string `query:"agent"`
	Project string `query:"project"`
	Task    string `query:"task"`
	Limit   int64  `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

// Held is a held call.
type Held struct {
	ID       string    `json:"id"`
	Status   string    `json:"status"`
	Agent    string    `json:"agent"`
	Project  string    `json:"project"`
	Task     string    `json:"task,omitzero"`
	Tool     string    `json:"tool"`
	Targets  []string  `json:"targets"`
	Reason   string    `json:"reason,omitzero" doc:"In the agent's own words."`
	Findings []Finding `json:"findings"`
	Digest   string    `json:"digest" doc:"Names this very call, for approving it."`
	Decision string    `json:"decision" doc:"The ledger's id for the decision to hold it."`
	Created  time.Time `json:"created"`
	Expires  time.Time `json:"expires,omitzero"`

	Approvals []Approval     `json:"approvals"`
	DecidedBy string         `json:"decided_by,omitzero"`
	Note      string         `json:"note,omitzero"`
	Changes   []Change       `json:"changes,omitempty" doc:"What it does in Polarion. Lists leave it out."`
	Args      jsontext.Value `json:"args,omitzero" doc:"Exactly what is sent. Lists leave it out."`
	Result    jsontext.Value `json:"result,omitzero" doc:"What the tool answered. Lists leave it out."`
	Pruned    bool           `json:"pruned,omitzero" doc:"Its arguments and result are no longer stored."`
}

// Approval is one person's agreement to a held call.
type Approval struct {
	Person string    `json:"person"`
	Issuer string    `json:"issuer,omitzero"`
	Time   time.Time `json:"time"`
}

// Approve approves a held call.
type Approve struct {
	Digest string `json:"digest"`
	Always bool   `json:"always,omitzero" doc:"Also give the engagement a standing approval for the tool."`
}

// Deny denies a held call.
type Deny struct {
	Note string `json:"note" doc:"For the agent."`
}
