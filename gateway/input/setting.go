package input

import (
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/roster"
)

// Shared is the part of a tool call's input that comes from the roster alone.
// It is most of a small input, and the same for all of an engagement's calls of
// one tool, so each form of it need be made only once.
type Shared struct {
	facts    Setting
	json     func() ([]byte, error)
	formOnce sync.Once
	form     any
}

// Setting has the fields of [Input] that are shared.
type Setting struct {
	Tool       string      `json:"tool,omitzero"`
	Origin     Origin      `json:"origin,omitzero"`
	Agent      *Agent      `json:"agent,omitzero"`
	Engagement *Engagement `json:"engagement,omitzero"`
	Connection *Connection `json:"connection,omitzero"`
	Terms      *Terms      `json:"terms,omitzero"`
}

func settingOf(s *roster.Snapshot, key settingKey) (facts Setting) {
	if key.agent != "" {
		facts.Agent, facts.Engagement = agentOf(s, key.agent), engagement(s, key.agent, key.project)
	}
	if key.connection != "" {
		facts.Connection, facts.Terms = connectionIn(s, key.agent, key.project, key.connection, key.tool, key.when)
	}
	return facts
}

func (in *Input) set(s Setting) {
	in.Agent, in.Engagement, in.Connection, in.Terms = s.Agent, s.Engagement, s.Connection, s.Terms
}

// Form returns what convert makes of the shared facts, calling it only the first time.
func Form[T any](s *Shared, convert func(*Setting) T) T {
	s.formOnce.Do(func() { s.form = convert(&s.facts) })
	return s.form.(T) //nolint:errcheck // only the policy asks for a form
}

// Shared returns the facts that an input shares with others, or nil.
func (in *Input) Shared() *Shared { return in.shared }

// Builder builds inputs that share their settings. It keeps facts, never
// verdicts, and only for one revision of the roster. The zero value is ready.
type Builder struct {
	mu       sync.Mutex
	snapshot *roster.Snapshot
	known    map[settingKey]*Shared
}

type settingKey struct {
	agent, project, connection, tool string
	when                             int // the tool's case
}

const maxSettings = 4096

// Build is the package's [Build], for an input that nobody will change.
func (b *Builder) Build(s *roster.Snapshot, caller Caller, f Facts, now time.Time) *Input {
	if f.Kind != KindTool || f.Origin != FromConnection {
		return Build(s, caller, f, now)
	}
	in, key := particulars(s, caller, &f, now)
	in.shared = b.shared(s, key, in.Tool)
	in.set(in.shared.facts)
	return in
}

func (b *Builder) shared(s *roster.Snapshot, key settingKey, tool string) *Shared {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.snapshot != s || len(b.known) > maxSettings {
		b.snapshot, b.known = s, map[settingKey]*Shared{}
	}
	shared := b.known[key]
	if shared == nil {
		facts := settingOf(s, key)
		facts.Tool, facts.Origin = tool, FromConnection
		shared = &Shared{facts: facts, json: sync.OnceValues(func() ([]byte, error) { return json.Marshal(facts) })}
		b.known[key] = shared
	}
	return shared
}
