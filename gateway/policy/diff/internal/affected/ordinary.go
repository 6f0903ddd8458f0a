package affected

import (
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/roster"
)

// Ordinary builds the calls that keep to one engagement's terms, as it would make them in a fresh task or chat.
type Ordinary struct {
	pair   *Pair
	side   side
	e      engagement
	caller input.Caller
	work   *input.Work
	now    time.Time
}

// NewOrdinary returns the builder for an engagement.
func NewOrdinary(b *policy.Bundle, s *roster.Snapshot, agent, project, mode string, now time.Time) *Ordinary {
	only := side{s, &outline.Outline{Bundle: b, Data: ast.MustInterfaceToValue(b.Source.Data)}} // its rules are not needed
	o := &Ordinary{pair: &Pair{sides: [2]side{only, only}}, side: only, e: engagement{agent, project}, now: now}
	run := inRun(o.e, input.Facts{}, errand{})
	o.caller, o.work = run.caller, run.facts.Work
	o.work.Mode, o.work.CreatedBy, o.work.Outside = mode, only.engagement(o.e).Supervisor, only.agent(agent).Model == ""
	if o.work.Outside {
		o.caller.Run = ""
	}
	return o
}

// Attempt is a use of a tool on one kind of target.
type Attempt struct {
	Target string         // in words; "" if the tool has only one kind
	Offer  *input.Input   // asks whether the tool is listed for it
	Calls  []*input.Input // the call, then any that the gateway makes for it
}

// Branches returns the patterns of the branches that the engagement may write to on a connection.
func (o *Ordinary) Branches(c *roster.Connection) []string { return o.side.branches(c, o.e.project) }

// Attempts returns at least one attempt for a tool.
func (o *Ordinary) Attempts(tool input.Facts) (attempts []Attempt) {
	builtin := input.BuiltinNamed(tool.Tool)
	if tool.Origin == input.FromConnection {
		return o.remoteAttempts(toolID{tool.Connection, tool.Tool})
	} else if builtin.InWorkspace && !builtin.InPolarion() {
		return o.inRepositories(tool)
	}
	for _, r := range o.pair.callsOfBuiltin(o.e, tool.Tool) {
		if tool.Tool == "delegate" && r.teammate == "" {
			r.teammate = "any other agent"
		} else if tool.Tool == "check_held_call" {
			r.facts.Held = &input.Held{Agent: o.e.agent, Project: o.e.project, Task: o.caller.Task}
		}
		attempts = append(attempts, o.attempt(r.target(), r))
	}
	return attempts
}

func (r request) target() string {
	switch p := r.facts.Polarion; {
	case p == nil:
		return r.teammate
	case p.Targets[0].Maker == "":
		return "a person's " + p.Targets[0].Kind
	default:
		return "its own " + p.Targets[0].Kind
	}
}

// inRepositories covers the tools whose reads are judged again as a fetch, and whose writes as a call of push_files.
func (o *Ordinary) inRepositories(tool input.Facts) []Attempt {
	tool.Kind = input.KindTool
	var attempts []Attempt
	for _, id := range o.side.agent(o.e.agent).Connections {
		to := errand{connection: id, repository: examples(o.side.engagement(o.e).Connections[id].Scope)[0]}
		onward := request{facts: input.Facts{Kind: input.KindGit, Connection: id}, errand: to}
		if tool.Tool == "push_workspace" {
			to.branch, onward = examples(o.Branches(o.side.connection(id)))[0], o.remoteUse(toolID{id, input.PushFiles}, use{})
		}
		attempts = append(attempts, o.attempt(id, request{facts: tool, errand: to}, onward))
	}
	if attempts == nil {
		return []Attempt{o.attempt("", request{facts: tool})}
	}
	return attempts
}

func (o *Ordinary) attempt(target string, calls ...request) Attempt {
	a, first := Attempt{Target: target}, calls[0]
	first.facts = input.Facts{Kind: input.KindOffer, Origin: first.facts.Origin, Connection: first.facts.Connection, Tool: first.facts.Tool}
	first.teammate, first.branch = "", ""
	a.Offer = o.build(first)
	for _, r := range calls {
		a.Calls = append(a.Calls, o.build(r))
	}
	return a
}

func (o *Ordinary) build(r request) *input.Input {
	if r.caller, r.facts.Work = o.caller, o.work; r.facts.Kind.HasPast() {
		r.facts.Past = input.NoPast()
	}
	if r.teammate != "" {
		r.facts.Teamwork = &input.Teamwork{Teammate: input.TeammateOf(o.side.Snapshot, r.caller, r.teammate)}
	}
	return input.Build(o.side.Snapshot, r.caller, o.pair.onErrand(o.side, r), o.now)
}
