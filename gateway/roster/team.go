// Package roster describes who works through the gateway and on what terms.
//
// A [Team] is what an admin declares in a team file. A [Roster] adds what
// people decide while the gateway runs: stops, standing approvals and reviews.
// Keeping the two apart is why applying a file cannot undo a pause. A
// [Snapshot] is one revision of the roster, indexed and never changed.
//
// The package holds facts only. What they permit is for the policy to say.
package roster

// Team is the content of a team file.
type Team struct {
	Polarion    *Polarion    `json:"polarion,omitzero"`
	Providers   []Provider   `json:"providers,omitempty"`
	People      []Person     `json:"people,omitempty"`
	Skills      []Skill      `json:"skills,omitempty"`
	Connections []Connection `json:"connections,omitempty"`
	Agents      []Agent      `json:"agents,omitempty"`
	Engagements []Engagement `json:"engagements,omitempty"`

	Notifications *Notifications `json:"notifications,omitzero"`
	Retention     *Retention     `json:"retention,omitzero"`
}

// Polarion locates the Polarion server and the projects set aside for Remit.
type Polarion struct {
	URL         string `json:"url"`
	Secret      string `json:"secret"`
	Pool        string `json:"pool,omitempty"`
	Transcripts string `json:"transcripts,omitempty"`

	Roles             []string `json:"roles,omitzero" file:"noblank"` // a bot user's in each of its projects; nil means the default; empty means none
	StepColumns       []string `json:"step_columns,omitempty"`        // of test steps; nil means those of existing test cases
	CA                string   `json:"ca,omitempty"`                  // PEM certificates to trust beside the system's
	RequestsPerSecond int      `json:"requests_per_second,omitzero"`  // 0 means no limit
	Parallel          int      `json:"parallel,omitzero"`             // requests at a time; 0 means the default
	PollSeconds       int      `json:"poll_seconds,omitzero"`         // between looks for people's tasks and comments; 0 means the default
}

// Provider is a model endpoint with its price table.
type Provider struct {
	ID     string           `json:"id"`
	Format string           `json:"format" file:"lower"`
	URL    string           `json:"url,omitempty"`
	Secret string           `json:"secret,omitempty"`
	CA     string           `json:"ca,omitempty"` // PEM certificates to trust beside the system's
	Models map[string]Model `json:"models,omitempty"`
}

// The wire formats that a provider can speak.
const (
	FormatAnthropic       = "anthropic"
	FormatOpenAIChat      = "openai-chat"
	FormatOpenAIResponses = "openai-responses"
	FormatGoogle          = "google"
)

// Admin is the person who is on every roster, always with [RoleAdmin], so that
// no team file can leave a gateway without one.
const Admin = "admin"

// The roles that a person can hold across all projects.
const (
	RoleAdmin    = "admin"
	RoleSecurity = "security"
	RoleAuditor  = "auditor"
)

// Person is someone who supervises, administers or audits.
type Person struct {
	ID           string   `json:"id"`
	Email        string   `json:"email,omitempty"`
	PolarionUser string   `json:"polarion_user,omitempty"`
	Roles        []string `json:"roles,omitempty" file:"lower"`
	Projects     []string `json:"projects,omitempty"`
}

// Skill is a set of instructions and the built-in tools that go with them.
type Skill struct {
	ID           string   `json:"id"`
	Approved     bool     `json:"approved,omitzero"`
	Instructions string   `json:"instructions,omitempty"`
	Tools        []string `json:"tools,omitempty"`
}

// Agent is a member of the pool. It works only where it has an engagement.
type Agent struct {
	ID          string   `json:"id"`
	Role        string   `json:"role,omitempty"`
	Model       string   `json:"model,omitempty" file:"noblank"` // provider:model; empty if the agent brings its own
	Harness     string   `json:"harness,omitempty" file:"lower"`
	Skills      []string `json:"skills,omitempty"`
	Connections []string `json:"connections,omitempty"`
	Unprefixed  string   `json:"unprefixed,omitempty"` // the connection whose tools keep their own names
	Polarion    *BotUser `json:"polarion,omitzero"`
}

// The harnesses that can run an agent.
const (
	HarnessBuiltin    = "builtin"
	HarnessClaudeCode = "claude_code"
	HarnessCodex      = "codex"
)

// BotUser is the Polarion account that an agent acts as.
type BotUser struct {
	User   string `json:"user"`
	Secret string `json:"secret"`
}

// Engagement puts an agent to work in one project, under a supervisor.
type Engagement struct {
	Agent          string           `json:"agent"`
	Project        string           `json:"project"`
	Supervisor     string           `json:"supervisor"`
	Deputies       []string         `json:"deputies,omitempty"`
	Budget         USD              `json:"budget_usd,omitzero"`
	CallsPerMinute *int             `json:"calls_per_minute,omitzero" file:"noblank"` // nil means the bundle's default
	Websites       []string         `json:"websites,omitempty" file:"lower"`
	DelegatesTo    []string         `json:"delegates_to,omitempty"`
	Connections    map[string]Grant `json:"connections,omitzero"`
}

// ID names the engagement as agent/project.
func (e *Engagement) ID() string { return EngagementID(e.Agent, e.Project) }

// EngagementID names the engagement of an agent in a project.
func EngagementID(agent, project string) string { return agent + "/" + project }

// Grant gives an engagement the use of a connection.
type Grant struct {
	Scope     []string `json:"scope,omitempty" file:"noblank"` // the values, or patterns of values, that calls may name
	Resources []string `json:"resources,omitempty"`            // patterns of URIs
	Prompts   []string `json:"prompts,omitempty"`              // patterns of the server's names for them
}
