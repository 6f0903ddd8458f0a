package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

// defaultTime is when a case's call is made unless it says otherwise: a Monday morning.
var defaultTime = time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC)

// A call is what a case does. Any fact that an action can report may be given.
type call struct {
	input.Facts

	Offer string `json:"offer"` // a tool, to ask whether it is listed
	Time  string `json:"time"`

	Resource string `json:"resource"` // a URI
	Prompt   string `json:"prompt"`   // <connection>__<prompt>

	// Untagged, so that they hide those in Facts.
	Polarion  *polarionCall
	Work      *work
	Teamwork  *teamwork
	Model     *modelCall
	Git       *gitCall
	Web       *webCall
	Content   *contentCall
	Workspace *workspace
}

// input builds the call's input as the gateway would.
func (c *call) input(s *roster.Snapshot, caller input.Caller, at spot) ast.Value {
	facts := c.facts(s, at)
	switch byPerson := facts.Kind == input.KindPerson; {
	case byPerson && (caller.Person == "" || caller.Agent != "" || caller.Project != ""):
		at.report("an operation needs caller: {person: …}; the agent and project that it concerns go in the call")
	case !byPerson && (caller.Person != "" || caller.Agent == "" || caller.Project == ""):
		at.report("the call needs caller: {agent: …, project: …}")
	}
	var tool input.Builtin
	if facts.Origin == input.FromBuiltin {
		if tool = builtin(facts.Tool, &s.Roster.Team, at); tool.Name == "" {
			return nil
		}
	}
	if c.Work != nil || facts.Kind == input.KindRun || facts.Kind == input.KindWeb || tool.InWorkspace { // only runs make those
		c.inTask(&facts, &caller, s, at)
	}
	facts.Workspace = c.Workspace.facts(tool, &facts, s, caller, at)
	if facts.Kind != input.KindTool {
		tool = input.Builtin{}
	}
	facts.Polarion = c.Polarion.facts(tool, s, caller.Project, at.in("polarion"))
	facts.Teamwork = c.Teamwork.facts(tool, facts.Args, s, caller, at)
	c.spending(&facts, s, caller.Agent, at)
	c.overGit(&facts, s, at)
	c.onTheWeb(&facts, at)
	c.Content.fill(&facts, c.Resource, c.Prompt, s, at)
	lookingBack(&facts, &s.Roster.Team, at.in("past"))
	return policy.Value(input.Build(s, caller, facts, c.time(at.in("time"))))
}

// facts fills in what follows from the way that the call is written.
func (c *call) facts(s *roster.Snapshot, at spot) input.Facts {
	f := c.Facts
	switch kinds := inputSchema().Properties["kind"].Enum; {
	case c.Offer != "" && (f.Tool != "" || f.Operation != "" || f.Args != nil):
		at.in("offer").report("an offer takes no tool, operation or args")
	case c.Offer != "":
		f.Kind, f.Tool = input.KindOffer, c.Offer
	case f.Kind != "" && !slices.Contains(kinds, string(f.Kind)):
		at.in("kind").report("%q is not a kind%s", f.Kind, oneOf(string(f.Kind), kinds))
	case f.Operation != "":
		f.Kind = cmp.Or(f.Kind, input.KindPerson)
	case f.Tool != "":
		f.Kind = cmp.Or(f.Kind, input.KindTool)
	case c.Model != nil:
		f.Kind = cmp.Or(f.Kind, input.KindModel)
	case c.Git != nil:
		f.Kind = cmp.Or(f.Kind, input.KindGit)
	case c.Web != nil:
		f.Kind = cmp.Or(f.Kind, input.KindWeb)
	case c.Prompt != "":
		f.Kind = cmp.Or(f.Kind, input.KindPrompt)
	case c.Resource != "" || c.Content != nil:
		f.Kind = cmp.Or(f.Kind, input.KindResource)
	case f.Kind == "":
		at.report("the call needs a tool, an offer, an operation, a model, git, web, a resource, a prompt or kind: run")
	}
	if f.Tool == "" || f.Origin == input.FromNowhere {
		return f
	}
	origin := input.FromBuiltin
	if f.Connection != "" || strings.Contains(f.Tool, input.Separator) {
		origin = input.FromConnection
		f.Connection, f.Tool = splitTool(&s.Roster.Team, f.ToolName(), at)
	}
	if f.Kind != input.KindPerson {
		f.Origin = cmp.Or(f.Origin, origin)
	}
	return f
}

// isOnly reports whether the call is of a kind that has a key of its own, and sees that the two go together.
func isOnly(kind input.Kind, hasKey bool, f *input.Facts, at spot) bool {
	if f.Kind != kind && hasKey || f.Kind == kind && (f.Tool != "" || f.Args != nil || f.Operation != "") {
		at.in(string(kind)).report("a %s call takes no tool, args, offer, operation or other kind", kind)
	}
	return f.Kind == kind
}

// splitTool finds the connection in a tool's full name.
func splitTool(team *roster.Team, name string, at spot) (connection, tool string) {
	connection, tool, _ = strings.Cut(name, input.Separator)
	if ids := connectionIDs(team); len(ids) == 0 && tool != "" {
		at.report("%q needs the connection %s under roster: in this file; cases do not use the gateway's roster", name, connection)
	} else if tool == "" || !slices.Contains(ids, connection) {
		at.report("%q is not <connection>__<tool> for a connection on the roster%s", name, suggest(connection, ids))
	}
	return connection, tool
}

// builtin returns the built-in tool that a case names, or the zero value.
func builtin(name string, team *roster.Team, at spot) input.Builtin {
	tool := input.BuiltinNamed(name)
	if tool.Name == "" {
		names := idsOf(input.Builtins, func(b *input.Builtin) string { return b.Name })
		at.report("there is no built-in tool %q%s", name, suggestTool(name, append(names, connectionTools(team).names()...)))
	}
	return tool
}

func (c *call) time(at spot) time.Time {
	if c.Time == "" {
		return defaultTime
	}
	t, err := time.Parse(time.RFC3339, c.Time)
	if err != nil {
		at.report("%q is not a time with its zone, such as %s", c.Time, defaultTime.Format(time.RFC3339))
	}
	return t
}
