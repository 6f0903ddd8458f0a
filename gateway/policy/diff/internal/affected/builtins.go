package affected

import (
	"cmp"
	"iter"
	"slices"

	"remit/gateway/input"
	"remit/gateway/roster"
)

func (s side) agent(id string) *roster.Agent {
	a, _ := s.Agent(id)
	return cmp.Or(a, &roster.Agent{})
}

// callsUnderSkill returns the calls of the agents that have a skill.
func (p *Pair) callsUnderSkill(id string) iter.Seq[request] {
	return lazily(func() iter.Seq[request] {
		return p.builtinCalls(p.engagements(func(e *roster.Engagement) bool {
			return slices.ContainsFunc(p.sides[:], func(s side) bool { return slices.Contains(s.agent(e.Agent).Skills, id) })
		}))
	})
}

// builtinCalls returns some engagements' calls of built-in tools. It passes over
// an agent that only uses connections, whose few built-in tools would be noise.
func (p *Pair) builtinCalls(engagements []engagement) iter.Seq[request] {
	return func(yield func(request) bool) {
		for _, e := range engagements {
			was, is := p.sides[0].agent(e.agent), p.sides[1].agent(e.agent)
			if was.Polarion == nil && is.Polarion == nil && len(was.Skills)+len(is.Skills) == 0 {
				continue
			}
			for _, tool := range p.builtinsOf(e.agent) {
				for _, r := range p.callsOfBuiltin(e, tool) {
					if !yield(r) {
						return
					}
				}
			}
		}
	}
}

// builtinsOf returns the names of all built-in tools, starting with those that an agent's skills list.
func (p *Pair) builtinsOf(agent string) []string {
	var names []string
	for _, s := range slices.Backward(p.sides[:]) {
		for _, skill := range s.Roster.Team.Skills {
			if slices.Contains(s.agent(agent).Skills, skill.ID) {
				names = append(names, skill.Tools...)
			}
		}
	}
	for _, b := range input.Builtins {
		names = append(names, b.Name)
	}
	return union(names)
}

// callsOfBuiltin returns a tool's calls: in Polarion, on the agent's own work and on a person's.
func (p *Pair) callsOfBuiltin(e engagement, name string) []request {
	call := request{
		caller: input.Caller{Agent: e.agent, Project: e.project},
		facts:  input.Facts{Kind: input.KindTool, Origin: input.FromBuiltin, Tool: name},
	}
	calls := []request{call}
	switch tool := input.BuiltinNamed(name); {
	case tool.InWorkspace && tool.InPolarion():
		call = inRun(e, call.facts, errand{})
		fallthrough
	case tool.InPolarion():
		calls = []request{call.on(tool, e.agent), call.on(tool, "")}
	case tool.InWorkspace: // its calls go with a connection
		return nil
	case tool.InTeamwork():
		calls = p.inTask(e, call, tool)
	}
	if was, is := p.sides[0].rate(e), p.sides[1].rate(e); was != is {
		busy := calls[0]
		busy.facts.Recent = min(was, is)
		calls = append(calls, busy)
	}
	return calls
}

func freshTask(e engagement) *input.Work {
	return &input.Work{Mode: "work", Open: true, Agent: e.agent, Project: e.project, Origin: "api"}
}

// inTask returns the call as it would be made in a fresh task, and for delegate one for each teammate.
func (p *Pair) inTask(e engagement, r request, tool input.Builtin) []request {
	r.caller.Task, r.facts.Teamwork = "task", &input.Teamwork{}
	r.facts.Work = freshTask(e)
	if tool.NamesSubtask() {
		r.facts.Teamwork.Subtask = &input.Subtask{Parent: r.caller.Task}
	}
	teammates := union(p.sides[1].engagement(e).DelegatesTo, p.sides[0].engagement(e).DelegatesTo)
	if tool.Name != "delegate" || len(teammates) == 0 {
		return []request{r}
	}
	calls := make([]request, len(teammates))
	for i, id := range teammates {
		calls[i] = request{caller: r.caller, facts: r.facts, teammate: id}
	}
	return calls
}

// on returns the call with one ordinary target.
func (r request) on(tool input.Builtin, maker string) request {
	t := input.Target{Access: tool.Access, Kind: tool.Kind, Project: r.caller.Project, Maker: maker, Intact: maker != ""}
	if t.Access != input.Create {
		t.ID = r.caller.Project + "-1"
	}
	if t.Access == input.RunAction {
		t.Transition = &input.Transition{Action: "reopen", To: "open"}
	}
	r.facts.Polarion = &input.Polarion{Targets: []input.Target{t}}
	return r
}
