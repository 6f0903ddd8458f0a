package servertest

import (
	"strings"
	"testing"

	"remit/gateway/server"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// Crew is a gateway whose agents can be given tasks in the project PU, and delegate them.
// The manager, the analyst, the tester and the intern are outside clients; the writer has a model.
type Crew struct{ *Office }

const crewTeam = `providers: [{id: maker, format: anthropic, url: "http://127.0.0.1:1", models: {small: {input_usd: 1, output_usd: 4}}}]
people:
  - {id: lead, projects: [PU]}
  - {id: member, projects: [PU]}
  - {id: auditor, roles: [auditor]}
skills:
  - {id: working, approved: true, instructions: Be thorough., tools: [ask_human, submit_for_approval, delegate]}
  - {id: drafted, instructions: Cut corners.}
connections:
  - id: tracker
    url: TRACKER
    scope: ["{repo}"]
    scope_options: {tool: list_repos, arguments: {visibility: all}, path: repos.name}
    tools: {get_issue: read, create_issue: approve, list_repos: {policy: read, scope: []}}
agents:
  - {id: manager, role: Project manager, skills: [working, drafted], connections: [tracker]}
  - {id: analyst, role: Requirements engineer, skills: [working], connections: [tracker]}
  - {id: tester, skills: [working], connections: [tracker]}
  - {id: intern, skills: [working]}
  - {id: writer, model: "maker:small", skills: [working], connections: [tracker]}
engagements:
  - {agent: manager, project: PU, supervisor: lead, delegates_to: [analyst, tester, writer], connections: {tracker: {scope: [acme/app]}}}
  - {agent: analyst, project: PU, supervisor: lead, delegates_to: [manager, tester], connections: {tracker: {scope: [acme/app]}}}
  - {agent: tester, project: PU, supervisor: lead, delegates_to: [intern], connections: {tracker: {}}}
  - {agent: intern, project: PU, supervisor: lead}
  - {agent: writer, project: PU, supervisor: lead, budget_usd: 10, delegates_to: [analyst], connections: {tracker: {scope: [acme/app]}}}
`

// StartCrew starts a crew that has no task yet, and no runner. Options may be zero.
func StartCrew(t testing.TB, opts server.Options) *Crew {
	t.Helper()
	c := &Crew{&Office{Gateway: Start(t, opts), Tracker: upstreamtest.New(t, upstreamtest.Options{})}}
	c.Tracker.SetToolsQuietly(OfficeTools(OfficeTool("list_repos", "Lists repositories."))...)
	c.Apply(c.Team(), "tracker")
	c.Lead = c.Person("lead")
	return c
}

// Team returns the crew's team file, with edits as for [Office.Team].
func (c *Crew) Team(edits ...string) string {
	c.t.Helper()
	return strings.ReplaceAll(edited(c.t, crewTeam, edits), "TRACKER", c.Tracker.URL)
}

// Assign has the lead give an agent a task in PU, and returns its id.
func (o *Office) Assign(agent, title string) string {
	o.t.Helper()
	return Must(o.Lead.CreateTask(o.t.Context(), wire.NewTask{Agent: agent, Project: "PU", Title: title}))(o.t).ID
}

// Task returns a task as it stands.
func (o *Office) Task(id string) wire.Task {
	o.t.Helper()
	return Must(o.Lead.Task(o.t.Context(), id, wire.TaskWait{}))(o.t)
}

// Stands ends the test unless a task has that status now.
func (o *Office) Stands(id string, want wire.TaskStatus) wire.Task {
	o.t.Helper()
	task := o.Task(id)
	if task.Status != want {
		o.t.Fatalf("the task is %s, want %s: %+v", task.Status, want, task)
	}
	return task
}

// Reaches waits until a task has that status.
func (o *Office) Reaches(id string, want wire.TaskStatus) (task wire.Task) {
	o.t.Helper()
	for task.Status != want {
		before := task.Version
		if task = Must(o.Lead.Task(o.t.Context(), id, wire.TaskWait{After: before, Seconds: 50}))(o.t); task.Version == before {
			o.t.Fatalf("the task stays %s, and does not become %s: %+v", task.Status, want, task)
		}
	}
	return task
}

// Worker returns an outside client with a token for a task.
func (o *Office) Worker(task string) *Agent {
	o.t.Helper()
	t := o.Task(task)
	return NewAgent(o.t, o.URL, o.Token(wire.Holder{Agent: t.Agent, Project: t.Project, Task: t.ID}))
}
