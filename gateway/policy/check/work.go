package check

import (
	"cmp"
	"slices"
	"strconv"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// work is [input.Work] as a case writes it: by default, an open task that the supervisor gave the agent.
type work struct {
	input.Work

	Open *bool `json:"open"`
}

// inTask gives a call the facts of its task, and the ids that go with them.
func (c *call) inTask(f *input.Facts, caller *input.Caller, s *roster.Snapshot, at spot) {
	agent, project := caller.Agent, caller.Project
	if f.Kind == input.KindPerson {
		if agent, project = f.Agent, f.Project; agent == "" || project == "" {
			at.in("work").report("an operation on a task needs the task's agent and project in the call")
		}
	}
	f.Work = cmp.Or(c.Work, &work{}).filled(s, agent, project)
	checkWork(f.Work, s, at.in("work"))
	if f.Kind == input.KindPerson {
		f.Task = cmp.Or(f.Task, f.Target, "t1")
		f.Target = cmp.Or(f.Target, f.Task)
	} else if caller.Task = cmp.Or(caller.Task, "t1"); !f.Work.Outside {
		caller.Run = cmp.Or(caller.Run, "r1")
	}
}

func (w *work) filled(s *roster.Snapshot, agent, project string) *input.Work {
	f := w.Work
	f.Mode, f.Open = cmp.Or(f.Mode, "work"), *cmp.Or(w.Open, new(true))
	f.Agent, f.Project = cmp.Or(f.Agent, agent), cmp.Or(f.Project, project)
	f.Subtasks, f.HasResults = max(f.Subtasks, f.OpenSubtasks, f.FollowUps), f.HasResults || f.FollowUps > 0
	if e, _ := s.Engagement(agent, project); e != nil {
		f.CreatedBy = cmp.Or(f.CreatedBy, e.Supervisor)
	}
	if len(f.Delegators) > 0 {
		f.Origin = cmp.Or(f.Origin, "delegation")
	}
	f.Origin = cmp.Or(f.Origin, "api")
	return &f
}

func checkWork(w *input.Work, s *roster.Snapshot, at spot) {
	for key, value := range map[string]string{"mode": w.Mode, "origin": w.Origin} {
		if known := inputSchema().Properties["work"].Properties[key].Enum; !slices.Contains(known, value) {
			at.in(key).report("%q is not the %s of a task%s", value, key, oneOf(value, known))
		}
	}
	for i, id := range w.Delegators {
		requireOnRoster(id, agentIDs(&s.Roster.Team), at.in("delegators", strconv.Itoa(i)))
	}
}

// teamwork is the part of [input.Teamwork] that neither the arguments nor the roster tell.
type teamwork struct {
	Subtask  *subtask `json:"subtask"`
	Proposed int      `json:"proposed"`
}

type subtask struct {
	Parent    *string `json:"parent"` // by default, the caller's task
	Answers   int     `json:"answers"`
	SendBacks int     `json:"send_backs"`
}

// facts returns nil for a tool that has none. The teamwork may be nil.
func (t *teamwork) facts(tool input.Builtin, args *input.Args, s *roster.Snapshot, caller input.Caller, at spot) *input.Teamwork {
	if !tool.InTeamwork() {
		if t != nil {
			at.in("teamwork").report("only a call of a tool such as delegate or propose_memory has facts about teamwork")
		}
		return nil
	}
	t = cmp.Or(t, &teamwork{})
	facts, values := &input.Teamwork{Proposed: t.Proposed}, cmp.Or(args, input.NoArgs()).Values()
	if id, _ := values["agent"].(string); tool.Name == "delegate" && id == "" {
		at.in("args").report("delegate needs args: {agent: …}")
	} else if tool.Name == "delegate" {
		requireOnRoster(id, agentIDs(&s.Roster.Team), at.in("args", "agent"))
		facts.Teammate = input.TeammateOf(s, caller, id)
	}
	if sub := cmp.Or(t.Subtask, &subtask{}); tool.NamesSubtask() {
		facts.Subtask = &input.Subtask{
			Parent: *cmp.Or(sub.Parent, &caller.Task), Answers: sub.Answers, SendBacks: sub.SendBacks,
			Answering: values["answers"] != nil,
			SendsBack: tool.Name == "review_subtask" && values["decision"] != "approve",
		}
	} else if t.Subtask != nil {
		at.in("teamwork", "subtask").report("only review_subtask and answer_teammate name a sub-task")
	}
	return facts
}
