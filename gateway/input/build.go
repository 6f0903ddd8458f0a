package input

import (
	"cmp"
	"time"

	"remit/gateway/roster"
)

// Caller is who makes a call. It comes from a token, never from arguments.
// Either Person is set, or Agent and Project are.
type Caller struct {
	Person  string `json:"person,omitzero"`
	Agent   string `json:"agent,omitzero"`
	Project string `json:"project,omitzero"`
	Task    string `json:"task,omitzero"`
	Run     string `json:"run,omitzero"`
	Issuer  string `json:"issuer,omitzero"` // who made the token, if not its holder

	Editor Editor `json:"editor,omitzero"` // set by the gateway when a person rewords an agent's held call
}

// Editor is the person whose wording an agent's call has.
type Editor struct {
	Person string `json:"person"`
	Issuer string `json:"issuer,omitzero"` // who made their token, if not they
}

// Actor returns the id of the person or agent.
func (c Caller) Actor() string { return cmp.Or(c.Person, c.Agent) }

// Facts is what an action knows about itself. [Build] adds what the roster knows.
type Facts struct {
	Kind Kind
	Args *Args
	Held *Held
	Work *Work
	Past *Past

	// For a model call or a run.
	Spend *Spend
	Model *Model

	// For a fetch or a push, which also has a Connection, and for a web page.
	Git *Git
	Web *Web // its websites are filled in from the roster

	// For a resource or a prompt, which also has a Connection and Recent.
	Content *Content // its operation, name and template; the rest is filled in

	// For a tool call or an offer. A person's operation on a tool may name it too.
	Origin     Origin
	Connection string
	Tool       string // the connection's own name for it
	Recent     int
	Running    bool
	Polarion   *Polarion // which users are bots is filled in from the roster
	Teamwork   *Teamwork
	Workspace  *Workspace
	Denial     *Denial
	Approval   *Approval // its approvers' roles are filled in from the roster

	// For a person's operation.
	Operation string
	Target    string
	Agent     string
	Project   string
	Task      string
}

// Denial is a person's answer to an earlier call that was the same as this one.
type Denial struct{ By, Note string }

// Separator stands between a connection's id and a tool's name.
const Separator = "__"

// ToolName returns the name by which rules and the ledger know the tool.
func (f *Facts) ToolName() string {
	if f.Connection == "" || f.Kind == KindGit || f.Content != nil {
		return f.Tool
	}
	return f.Connection + Separator + f.Tool
}

// Build returns the input for one call. It is pure, and the result shares
// memory with its arguments.
func Build(s *roster.Snapshot, caller Caller, f Facts, now time.Time) *Input {
	in, key := particulars(s, caller, &f, now)
	in.set(settingOf(s, key))
	if f.Kind == KindGit {
		in.Terms = nil
	}
	if f.Content != nil {
		in.Content, in.Connection.Scoped = content(s, caller, f.Connection, f.Kind, *f.Content, f.Args)
		in.Terms, in.Content.Recent = nil, f.Recent
	}
	return in
}

// particulars returns an input but for its setting, and says which setting that is.
func particulars(s *roster.Snapshot, caller Caller, f *Facts, now time.Time) (*Input, settingKey) {
	in := &Input{
		Version:   Version,
		Kind:      f.Kind,
		Now:       now.UTC().Format(time.RFC3339Nano),
		Project:   caller.Project,
		Task:      caller.Task,
		Run:       caller.Run,
		Issuer:    caller.Issuer,
		Tool:      f.ToolName(),
		Origin:    f.Origin,
		Operation: f.Operation,
		Target:    f.Target,
		Held:      f.Held,
		Work:      f.Work,
		Past:      f.Past,
		Spend:     f.Spend,
		Model:     f.Model,
		Git:       f.Git,
		Web:       web(s, caller, f.Web),
		Teamwork:  f.Teamwork,
		Workspace: f.Workspace,
		Args:      f.Args,
	}
	agent := caller.Agent
	if f.Kind == KindPerson {
		in.Person, in.Project, in.Task, agent = person(s, caller.Person), f.Project, f.Task, f.Agent
	}
	if f.Kind == KindTool {
		in.Args = cmp.Or(in.Args, NoArgs())
		in.Call, in.Approval, in.Polarion = call(s, f, in.Args), approval(s, f.Approval), polarion(s, f.Polarion)
		in.WordedBy = caller.Editor.Person
	}
	if f.Kind != KindPerson && f.Origin == FromBuiltin {
		in.Pool = pool(s, agent)
	}
	return in, settingKey{agent, in.Project, f.Connection, f.Tool, caseIn(s, f)}
}

func person(s *roster.Snapshot, id string) *Person {
	p := s.Person(id)
	if p == nil {
		return &Person{ID: id, Status: roster.Missing}
	}
	return &Person{ID: id, Status: roster.Active, Roles: p.Roles, Projects: p.Projects, Supervises: s.Supervised(id)}
}

func agentOf(s *roster.Snapshot, id string) *Agent {
	a, status := s.Agent(id)
	if a == nil {
		return &Agent{ID: id, Status: status}
	}
	return &Agent{ID: id, Status: status, Role: a.Role, Model: a.Model, Connections: a.Connections}
}

func engagement(s *roster.Snapshot, agent, project string) *Engagement {
	e, status := s.Engagement(agent, project)
	if e == nil {
		return &Engagement{Status: status}
	}
	if status == roster.Active && s.Roster.Frozen != nil {
		status = roster.Frozen
	}
	return &Engagement{
		Status: status, Supervisor: e.Supervisor, Deputies: e.Deputies,
		Budget: int64(e.Budget), CallsPerMinute: e.CallsPerMinute,
	}
}

func approval(s *roster.Snapshot, given *Approval) *Approval {
	if given == nil {
		return nil
	}
	a := &Approval{HeldID: given.HeldID, Rules: given.Rules}
	for _, approver := range given.Approvers {
		if p := s.Person(approver.ID); p != nil {
			a.Approvers = append(a.Approvers, Approver{ID: p.ID, Roles: p.Roles, Issuer: approver.Issuer})
		}
	}
	return a
}
