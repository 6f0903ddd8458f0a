package input

import (
	"cmp"

	"remit/gateway/roster"
)

// Connection describes a connection as one engagement has it.
type Connection struct {
	ID       string        `json:"id" doc:"The connection's id."`
	Status   roster.Status `json:"status" enum:"active,disabled,missing" doc:"Whether it is in use."`
	Granted  bool          `json:"granted" doc:"Whether the engagement lists it."`
	Scoped   bool          `json:"scoped" doc:"Whether it, or this tool, has scope templates."`
	Scope    []string      `json:"scope" doc:"The values and patterns that the engagement is granted."`
	Branches *[]string     `json:"branches" doc:"Its own branch patterns, or null for the bundle's."`
}

// Terms says how a connection's tool is set up.
type Terms struct {
	Policy     string              `json:"policy" enum:"read,approve,block,none" doc:"The tool's policy in the team file."`
	Review     roster.ReviewStatus `json:"review" enum:"accepted,new,changed,vanished" doc:"Whether its definition is the one that a person accepted."`
	Digest     string              `json:"digest,omitzero" doc:"The digest of the accepted definition."`
	Undeclared []string            `json:"undeclared" doc:"The arguments that its scope templates or branch arguments name, and its definition does not have."`
	Always     bool                `json:"always" doc:"Whether it may have a standing approval."`
	Standing   bool                `json:"standing" doc:"Whether this engagement has a standing approval for it."`
}

// Call holds the facts of one tool call, beside its arguments.
type Call struct {
	Recent   int    `json:"recent" doc:"The engagement's calls in the minute before this one; 0 for an approved call."`
	Scope    Values `json:"scope" doc:"The tool's scope templates, filled in from the arguments."`
	Branches Values `json:"branches" doc:"The values of the tool's branch arguments."`
	Running  bool   `json:"running" doc:"Whether an approved hold of this very call is running now."`
	Denied   bool   `json:"denied" doc:"Whether a person has denied this very call."`
	DeniedBy string `json:"denied_by,omitzero" doc:"Who denied it."`
	Note     string `json:"note,omitzero" doc:"The note that came with the denial."`
}

// Values is what some templates come to for a call's arguments.
type Values struct {
	Named    []string `json:"named" doc:"Every value that the call names."`
	Unfilled []string `json:"unfilled" doc:"The templates for which an argument is missing, empty, too long, or neither text nor a number."`
}

// noPolicy is the policy of a tool that the team file does not mention.
const noPolicy = "none"

func connection(s *roster.Snapshot, agent, project, id, name string) (*Connection, *Terms) {
	c, status := s.Connection(id)
	review := s.Review(id, name)
	facts := &Connection{ID: id, Status: status}
	terms := &Terms{
		Policy: noPolicy, Review: review.Status, Digest: review.Digest,
		Standing: s.HasStanding(agent, project, id, name),
	}
	if e, _ := s.Engagement(agent, project); e != nil {
		grant, granted := e.Connections[id]
		facts.Granted, facts.Scope = granted, grant.Scope
	}
	if c != nil {
		tool := c.Tools[name]
		terms.Policy, terms.Always = cmp.Or(tool.Policy, noPolicy), tool.Always == nil || *tool.Always
		facts.Scoped = len(c.Scope) > 0 || len(tool.Scope) > 0
		for argument := range c.Relied(name) {
			if !review.Declares(argument) {
				terms.Undeclared = append(terms.Undeclared, string(argument))
			}
		}
		if c.Branches != nil {
			facts.Branches = &c.Branches
		}
	}
	return facts, terms
}

func call(s *roster.Snapshot, f *Facts, args *Args) *Call {
	facts := &Call{Recent: f.Recent, Running: f.Running}
	if f.Denial != nil {
		facts.Denied, facts.DeniedBy, facts.Note = true, f.Denial.By, f.Denial.Note
	}
	if c, _ := s.Connection(f.Connection); c != nil {
		for _, template := range c.ScopeOf(f.Tool) {
			facts.Scope.fill(template, args)
		}
		for _, argument := range c.Tools[f.Tool].Branch {
			facts.Branches.fill(roster.Template("{"+argument+"}"), args)
		}
	}
	return facts
}
