// Package input defines the document that the policy reads as `input`.
//
// It holds facts about one call and nothing that the call does not touch. The
// JSON form is stored with every decision and replayed later, so fields are
// only ever added. A fact that a rule relies on is always present, with false,
// "" or [] for "no": rules can then treat a missing fact as a reason to refuse.
//
// The doc, enum and format tags are the source of the JSON schema. A kinds tag
// lists the kinds of input that have a field, with a ? for those that may lack it.
package input

import "remit/gateway/roster"

// Version is the version of the input that this build writes.
const Version = 1

// Kind says what is being judged.
type Kind string

// The kinds of input.
const (
	KindTool   Kind = "tool"   // an agent calls a tool
	KindOffer  Kind = "offer"  // a tool might be listed for an agent
	KindGit    Kind = "git"    // an agent fetches from a repository, or pushes to it
	KindWeb    Kind = "web"    // an agent asks for a web page
	KindModel  Kind = "model"  // an agent calls its model
	KindRun    Kind = "run"    // a runner might start an agent's run
	KindPerson Kind = "person" // a person performs an operation

	KindResource Kind = "resource" // an agent lists, reads or follows a connection's resources
	KindPrompt   Kind = "prompt"   // an agent lists or gets a connection's prompts
)

// Origin says where a tool comes from.
type Origin string

// The origins of a tool.
const (
	FromConnection Origin = "connection"
	FromBuiltin    Origin = "builtin"
	FromNowhere    Origin = "unknown"
)

// Input is what the policy knows about one call.
type Input struct {
	Version int    `json:"version" doc:"The version of this document."`
	Kind    Kind   `json:"kind" enum:"tool,offer,resource,prompt,git,web,model,run,person" doc:"What is being judged."`
	Now     string `json:"now" format:"date-time" doc:"The time in UTC, in RFC 3339 form."`
	Project string `json:"project" doc:"The project that the call concerns, or \"\"."`
	Task    string `json:"task,omitzero" doc:"The task that the caller's token was made for, or that an operation is about."`
	Run     string `json:"run,omitzero" doc:"The run that the caller is; left out for an outside client."`
	Issuer  string `json:"issuer,omitzero" doc:"Who made the caller's token, if not its holder."`

	Agent      *Agent      `json:"agent,omitzero" kinds:"tool,offer,resource,prompt,git,web,model,run,person?" doc:"The agent that calls, or that a person's operation concerns."`
	Engagement *Engagement `json:"engagement,omitzero" kinds:"tool,offer,resource,prompt,git,web,model,run,person?" doc:"That agent's engagement in the project."`
	Work       *Work       `json:"work,omitzero" kinds:"tool?,offer?,resource?,prompt?,git?,web?,model?,run,person?" doc:"The task. It is left out if there is none, or the token's is only a label."`
	Past       *Past       `json:"past,omitzero" kinds:"tool?,git?,web?,resource?,prompt?" doc:"What the caller did before. These kinds have it whenever some rule of the bundle reads it."`
	Spend      *Spend      `json:"spend,omitzero" kinds:"model,run" doc:"What the engagement has spent."`
	Model      *Model      `json:"model,omitzero" kinds:"model" doc:"The request to a model."`
	Git        *Git        `json:"git,omitzero" kinds:"git" doc:"The fetch or push."`
	Web        *Web        `json:"web,omitzero" kinds:"web" doc:"The request to a website."`
	Content    *Content    `json:"content,omitzero" kinds:"resource,prompt" doc:"The use of a connection's resource or prompt."`

	Tool       string      `json:"tool,omitzero" kinds:"tool,offer,person?" doc:"A built-in tool's name, or <connection>__<tool> with the server's own name for the tool."`
	Origin     Origin      `json:"origin,omitzero" kinds:"tool,offer,person?" enum:"connection,builtin,unknown" doc:"Where the tool comes from."`
	Connection *Connection `json:"connection,omitzero" kinds:"tool?,offer?,resource,prompt,git,person?" doc:"The connection that has the tool, resource, prompt or repository."`
	Terms      *Terms      `json:"terms,omitzero" kinds:"tool?,offer?,person?" doc:"What the roster says about the connection's tool."`
	Pool       *Pool       `json:"pool,omitzero" kinds:"tool?,offer?" doc:"What the pool says about the agent. Every built-in tool has it."`
	Polarion   *Polarion   `json:"polarion,omitzero" kinds:"tool?" doc:"What the call does in Polarion. Every call of a Polarion tool has it."`
	Teamwork   *Teamwork   `json:"teamwork,omitzero" kinds:"tool?" doc:"Whom or what the call concerns. Every call of a tool for working with people and teammates has it."`
	Workspace  *Workspace  `json:"workspace,omitzero" kinds:"tool?,offer?" doc:"Present for a tool that works on the files of a sandbox."`
	Call       *Call       `json:"call,omitzero" kinds:"tool" doc:"What the gateway knows about this tool call. Offers have none."`
	Approval   *Approval   `json:"approval,omitzero" kinds:"tool?" doc:"Present when a held call is judged again because a person approved it."`
	WordedBy   string      `json:"worded_by,omitzero" kinds:"tool?" doc:"The person who edited the call's wording. It is left out if the words are the agent's."`

	Person    *Person `json:"person,omitzero" kinds:"person" doc:"The person who acts."`
	Operation string  `json:"operation,omitzero" kinds:"person" doc:"What the person wants to do, such as held.approve."`
	Target    string  `json:"target,omitzero" kinds:"person?" doc:"The id of what the operation acts on."`

	Held *Held `json:"held,omitzero" kinds:"tool?,person?" doc:"The held call that an operation or check_held_call is about."`
	Args *Args `json:"args,omitzero" kinds:"tool,resource?,prompt?,person?" doc:"The arguments of a tool call, a prompt or a completion, exactly as they would be sent, or an operation's details."`

	shared *Shared // set by a Builder
}

// Agent describes an agent.
type Agent struct {
	ID          string        `json:"id" doc:"The agent's id."`
	Status      roster.Status `json:"status" enum:"active,retired,missing" doc:"Whether it may be given work."`
	Role        string        `json:"role,omitzero" doc:"Its job title."`
	Model       string        `json:"model" doc:"Its provider:model, or \"\" if it brings its own."`
	Connections []string      `json:"connections" doc:"The connections that it uses."`
}

// Engagement describes an agent's engagement in a project.
type Engagement struct {
	Status         roster.Status `json:"status" enum:"active,paused,frozen,ended,missing" doc:"Whether the agent works in the project. An active one is frozen from a restore until an admin confirms that."`
	Supervisor     string        `json:"supervisor" doc:"Who supervises it."`
	Deputies       []string      `json:"deputies" doc:"Who may decide in the supervisor's place."`
	Budget         int64         `json:"budget_micro_usd" doc:"Its budget in millionths of a dollar; 0 if it has none."`
	CallsPerMinute *int          `json:"calls_per_minute" doc:"Its own rate limit, or null for the bundle's."`
}

// Approval says who has approved a held call so far.
type Approval struct {
	HeldID    string     `json:"held_id" doc:"The held call."`
	Rules     []string   `json:"rules" doc:"The rules that held it, which are the ones that its approvers saw."`
	Approvers []Approver `json:"approvers" doc:"The people who approved it, as the roster has them now."`
}

// Approver is a person who approved a held call.
type Approver struct {
	ID     string   `json:"id" doc:"The person's id."`
	Roles  []string `json:"roles" doc:"The person's roles."`
	Issuer string   `json:"issuer,omitzero" doc:"Who made the token that the person approved with, if someone else."`
}

// Person describes the person who acts.
type Person struct {
	ID         string        `json:"id" doc:"The person's id."`
	Status     roster.Status `json:"status" enum:"active,missing" doc:"Whether the person is on the roster."`
	Roles      []string      `json:"roles" doc:"Any of admin, security and auditor."`
	Projects   []string      `json:"projects" doc:"The projects that the person belongs to."`
	Supervises []string      `json:"supervises" doc:"The projects in which the person is a supervisor or deputy."`
}

// Held describes a held call.
type Held struct {
	ID      string   `json:"id" doc:"The held call's id."`
	Agent   string   `json:"agent" doc:"The agent that made the call."`
	Project string   `json:"project" doc:"The project that it was made in."`
	Task    string   `json:"task" doc:"The task that it was made in, or \"\"."`
	Tool    string   `json:"tool" doc:"The tool that it calls."`
	Rules   []string `json:"rules" doc:"The rules that held it."`
	Roles   []string `json:"roles" doc:"The roles that those rules ask for approvers from."`
}
