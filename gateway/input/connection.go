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
	Undeclared []string            `json:"undeclared" doc:"The arguments that its terms name, and its definition does not have."`
	Always     bool                `json:"always" doc:"Whether it may have a standing approval."`
	Standing   bool                `json:"standing" doc:"Whether this engagement has a standing approval for it."`

	Act  string `json:"act,omitzero" enum:"merge,approval" doc:"Present if the call merges, or is a review that approves."`
	Case int    `json:"case,omitzero" doc:"Which of the tool's when cases these terms are, from 1. An offer has the most open one."`
	Why  string `json:"why,omitzero" doc:"The team file's reason for these terms, if they block."`
	Pin  string `json:"pin,omitzero" doc:"The argument that must hold a commit's full id."`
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

	Search    *Search  `json:"search,omitzero" doc:"Present if the tool has search arguments. Their qualifiers are among the scope's values."`
	Commit    *Values  `json:"commit,omitzero" doc:"The value of the argument that pins a commit."`
	Forbidden []string `json:"forbidden,omitzero" doc:"Each argument whose value the connection forbids, with its reason."`
	Mixed     bool     `json:"mixed,omitzero" doc:"Present if only some values of a list fit the case that the terms come from."`
}

// Values is what some templates come to for a call's arguments.
type Values struct {
	Named    []string `json:"named" doc:"Every value that the call names."`
	Unfilled []string `json:"unfilled" doc:"The templates for which an argument is missing, empty, too long, or neither text nor a number."`
}

// noPolicy is the policy of a tool that the team file does not mention.
const noPolicy = "none"

func connection(s *roster.Snapshot, agent, project, id, name string) (*Connection, *Terms) {
	return connectionIn(s, agent, project, id, name, 0)
}

// caseIn returns the case of a connection's tool that some facts fall under.
func caseIn(s *roster.Snapshot, f *Facts) (when int) {
	c, _ := s.Connection(f.Connection)
	switch {
	case c == nil || len(c.Tools[f.Tool].When) == 0:
	case f.Kind == KindOffer:
		when = openestCase(c, f.Tool)
	case f.Kind == KindTool:
		when, _ = CaseOf(c.Tools[f.Tool], cmp.Or(f.Args, NoArgs()))
	}
	return when
}

func connectionIn(s *roster.Snapshot, agent, project, id, name string, when int) (*Connection, *Terms) {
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
		tool := c.TermsOf(name, when)
		terms.Policy, terms.Always = cmp.Or(tool.Policy, noPolicy), (tool.Always == nil || *tool.Always) && tool.Act == ""
		terms.Act, terms.Case = tool.Act, when
		if tool.Policy == roster.PolicyBlock {
			terms.Why = tool.Why
		} else if tool.Pin != nil {
			terms.Pin = string(tool.Pin.Argument)
		}
		facts.Scoped = len(c.Scope)+len(tool.Scope)+len(tool.Search) > 0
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
		var when int
		when, facts.Mixed = CaseOf(c.Tools[f.Tool], args)
		facts.Forbidden = forbiddenIn(c.Forbid, args)
		facts.fill(c.TermsOf(f.Tool, when), args)
	}
	return facts
}

// fill adds what a tool's terms come to for a call's arguments.
func (c *Call) fill(terms roster.Tool, args *Args) {
	qualified := len(terms.Search) > 0 && c.search(terms, args)
	for _, template := range terms.Scope {
		if !qualified || given(template, args) {
			c.Scope.fill(template, args)
		}
	}
	for _, argument := range terms.Branch {
		c.Branches.fill(roster.Template("{"+argument+"}"), args)
	}
	if terms.Pin != nil && terms.Pin.Argument != "" {
		c.Commit = &Values{}
		c.Commit.fill(roster.Template("{"+terms.Pin.Argument+"}"), args)
	}
}
