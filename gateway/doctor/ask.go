package doctor

import (
	"context"
	"maps"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// unpaused returns the roster as it will be once work goes on. A pause or a freeze is not a set-up.
func unpaused(s *roster.Snapshot) *roster.Snapshot {
	r := *s.Roster
	r.Frozen, r.Engagements = nil, maps.Clone(r.Engagements)
	maps.DeleteFunc(r.Engagements, func(_ string, status roster.Status) bool { return status == roster.Paused })
	return roster.NewSnapshot(s.Revision, &r)
}

// engaged returns the engagements in which an agent works, or will again.
func (v *visit) engaged() (engagements []*roster.Engagement) {
	for _, listed := range v.team.Engagements {
		e, status := v.unpaused.Engagement(listed.Agent, listed.Project)
		if _, agent := v.Agent(e.Agent); status == roster.Active && agent == roster.Active {
			engagements = append(engagements, e)
		}
	}
	return engagements
}

func (v *visit) enabled() (connections []*roster.Connection) {
	for _, listed := range v.team.Connections {
		if c, status := v.Connection(listed.ID); status == roster.Active {
			connections = append(connections, c)
		}
	}
	return connections
}

// ask returns the bundle's decision on the first call of a new run. Unlike Gateway.Would,
// it does not let a pause or a used-up rate hide what the agent can do a minute later.
func (v *visit) ask(ctx context.Context, e *roster.Engagement, facts input.Facts) policy.Decision {
	const name = "preflight"
	task := tasks.Task{Status: wire.TaskRunning, Mode: wire.ModeWork, Agent: e.Agent, Project: e.Project, Origin: tasks.FromAPI, Requester: e.Supervisor}
	if facts.Work = task.Facts(); facts.Kind.HasPast() {
		facts.Past = input.NoPast()
	}
	caller := input.Caller{Agent: e.Agent, Project: e.Project, Task: name, Run: name}
	return v.g.Bundle().Decide(context.WithoutCancel(ctx), input.Build(v.unpaused, caller, facts, v.g.Now()))
}

// could reports whether a call would run, at once or when its supervisor agrees.
// A call that could not be judged might run next time, so that fails the check.
func (v *visit) could(ctx context.Context, f *finding, e *roster.Engagement, facts input.Facts) (policy.Effect, bool) {
	d := v.ask(ctx, e, facts)
	if d.Failed() {
		f.fail("Run it again. If it stays so, mend the bundle.", "The policy could not judge a call by %s: %s", e.ID(), policy.Reasons(d.Findings))
	}
	return d.Effect, d.Effect == policy.Allow || d.Effect == policy.Hold
}
