//go:build !race

package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"remit/gateway/client"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// awkward has values that a form's text cannot express, or that a careless one would change.
const awkward = `
polarion: {url: "http://127.0.0.1:1/polarion", secret: service, roles: [], step_columns: ["a, b"], parallel: 10}
providers:
  - id: company
    format: openai-chat
    models:
      free/one: {input_usd: 0, output_usd: 0, cache_read_usd: 0}
      large: {input_usd: 3, output_usd: 15, long_context: {above: 200000, input_usd: 6, output_usd: 22.5}}
people: [{id: lead, roles: [security, admin], projects: [PU, HR]}]
skills:
  - {id: first, approved: true, instructions: "\n  Indented.\r\n<b>Bold</b>\n\n", tools: [unheard_of, ask_human]}
  - {id: second}
connections:
  - id: local
    command: [/nonexistent/server, "two\nlines", "", " padded "]
    env: {A: "x=y\nz"}
    branches: []
    scope: ["{owner},{repo}"]
    scope_options: {tool: list, arguments: {all: "yes"}}
    tools: {list: {policy: read, scope: []}, a.b: {policy: approve, always: true}, merge: {policy: approve, always: false, branch: [base]}}
agents: [{id: analyst, role: " <i>Analyst</i>\u202e", model: "company:large", skills: [second, first], connections: [local], unprefixed: local}]
engagements: [{agent: analyst, project: PU, supervisor: lead, budget_usd: 5}]`

// An office is a gateway with the awkward team, as the admin has it.
type office struct {
	*st.Gateway
	*ct.Client
	t    *testing.T
	last *roster.Snapshot
}

func lease(t *testing.T) *office {
	t.Helper()
	g := st.Lease(t)
	g.Apply(awkward)
	return &office{g, ct.As(t, g, "admin"), t, g.Gateway.Roster()}
}

// changed ends the test unless exactly these changes have been made since it was last called.
func (o *office) changed(want ...string) {
	o.t.Helper()
	now := o.Gateway.Gateway.Roster()
	var got []string
	for _, c := range roster.DiffRosters(o.last.Roster, now.Roster) {
		got = append(got, c.String())
	}
	o.last = now
	st.Same(o.t, "the changes", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestAnEditChangesOnlyWhatWasEdited(t *testing.T) {
	o := lease(t)
	for _, tt := range []struct{ path, field, value, want string }{
		{"polarion/edit", "pool", "POOL", "~ polarion  pool: (none) → POOL"},
		{"polarion/edit", "roles", " ", "~ polarion  roles: [] → (none)"},
		{"models/company/edit", "secret", "key", "~ provider company secret: (none) → key"},
		{"models/company/model?name=free/one", "models.free/one.context", "9000", "~ provider company models.free/one.context: (none) → 9000"},
		{"models/company/model?name=large", "models.large.long_context.input_usd", "7", "~ provider company models.large.long_context.input_usd: 6 → 7"},
		{"people/lead/edit", "projects", "PU,QA", "~ person lead projects: [PU, HR] → [PU, QA]"},
		{"skills/first/edit", "tools", "ask_human", "~ skill first tools: [unheard_of, ask_human] → [ask_human]"},
		{"connections/local/edit", "timeout_seconds", "30", "~ connection local timeout_seconds: (none) → 30"},
		{"connections/local/edit", "scope_options.path", "name", "~ connection local scope_options.path: (none) → name"},
		{"agents/analyst/edit", "harness", "builtin", "~ agent analyst harness: (none) → builtin"},
	} {
		o.Get("/admin/"+tt.path).Submit("Save", tt.field, tt.value).Is(http.StatusOK).Shows("Saved.")
		o.changed(tt.want)
	}
	o.Get("/admin/connections/local/tools").Submit("Save policies", "tools.a.b.scope", "none", "tools.merge.always", "").Is(http.StatusOK)
	o.changed("~ connection local tools.a.b.scope: (none) → []", "~ connection local tools.merge.always: false → (none)")
	o.Get("/admin/connections/local/tools").Submit("Save policies", "tools.a.b.always", "never", "tools.merge.policy", "").Is(http.StatusOK)
	o.changed("~ connection local tools.a.b.always: true → false", "~ connection local tools.merge: {policy: approve, branch: [base]} → (none)")

	last := o.Ledger(wire.LedgerFilter{Name: "roster.apply"})
	entry := last[len(last)-1]
	st.Same(t, "the record", fmt.Sprint(entry.Actor, entry.Targets, entry.Outcome), "admin[connection local]done")
	_, err := o.Admin.Apply(t.Context(), wire.Apply{}, []byte(awkward))
	st.Mentions(t, fmt.Sprint(err), "agent analyst: harness: the gateway has builtin", "another route")
}

func TestAnErrorIsBesideItsField(t *testing.T) {
	o := lease(t)
	for _, tt := range []struct {
		path, field, want string
		typed             []string
	}{
		{"agents/~new", "id", "This id is taken.", []string{"role", "Another", "id", "analyst"}},
		{"agents/~new", "id", "is not a valid id", []string{"id", "two words"}},
		{"agents/~new", "id", "This is required.", []string{"role", "Nameless"}},
		{"agents/analyst/edit", "harness", "needs a model of the format anthropic", []string{"role", "Coder", "harness", "claude_code"}},
		{"agents/analyst/edit", "polarion.secret", "the service account's token", []string{"polarion.user", "bot", "polarion.secret", "service"}},
		{"people/~new", "id", "This id is taken.", []string{"id", "admin"}},
		{"people/lead/edit", "email", "is not an email address", []string{"email", "nobody"}},
		{"connections/~new", "url", "Expected an http", []string{"url", "tracker", "id", "tracker"}},
		{"connections/local/edit", "env", "environment variable", []string{"timeout_seconds", "5", "env", "1A=b"}},
		{"connections/local/edit", "timeout_seconds", "whole number", []string{"timeout_seconds", "-1"}},
		{"models/company/model", "output_usd", "This is required.", []string{"models", "new", "input_usd", "1"}},
		{"models/company/model", "models", "has this model already", []string{"models", "large", "input_usd", "1", "output_usd", "1"}},
		{"models/company/model", "long_context.input_usd", "required", []string{"models", "new", "input_usd", "1", "output_usd", "1", "long_context.above", "9"}},
	} {
		page := o.Get("/admin/"+tt.path).Submit("Save", tt.typed...).Is(http.StatusUnprocessableEntity)
		page.In(".field-error").Shows(tt.want)
		st.Same(t, "the field at fault", page.In("[aria-invalid]").Attr("name"), tt.field)
		st.Same(t, "what was typed", page.In(fmt.Sprintf("[name=%q]", tt.typed[0])).Attr("value"), tt.typed[1])
	}
	page := o.Get("/admin/connections/local/tools").Submit("Save policies", "tools.a.b.scope", "{open").Is(http.StatusUnprocessableEntity)
	st.Same(t, "the field at fault", page.In("[aria-invalid]").Attr("name"), "tools.a.b.scope")
	o.Get("/admin/connections/~new").Submit("Save", "id", "empty").In("form .notice").Shows("give a url or a command")
	o.changed()
}

func TestAnOldFormDoesNotOverwriteUnnoticed(t *testing.T) {
	o := lease(t)
	agent, skill, person := o.Get("/admin/agents/analyst/edit"), o.Get("/admin/skills/second"), o.Get("/admin/people/lead/edit")
	o.Get("/admin/agents/analyst/edit").Submit("Save", "harness", "builtin")
	o.Get("/admin/skills/second/edit").Submit("Save", "instructions", "Slipped in.")
	o.changed(`~ skill second instructions: (none) → "Slipped in."`, "~ agent analyst harness: (none) → builtin")

	again := agent.Submit("Save", "role", "Mine").Is(http.StatusConflict).Shows("harness: (none) → builtin")
	skill.Submit("Approve").Is(http.StatusConflict).Shows("Slipped in.").Submit("Approve").Shows("Withdraw approval")
	o.changed("~ skill second approved: (none) → true")
	st.Same(t, "what was typed", again.In("[name=role]").Attr("value"), "Mine")

	person.Submit("Save", "email", "lead@example.com").Is(http.StatusOK) // others' edits of other entries are no conflict
	o.changed("~ person lead email: (none) → lead@example.com")
}

func TestAFormThatFailedForAnotherReasonStillNoticesAChange(t *testing.T) {
	own := st.StartOffice(t, server.Options{}) // a leased gateway would keep the site's rules
	own.Apply("people: [{id: ana, projects: [PU, HR]}]")
	o := &office{own.Gateway, ct.As(t, own.Gateway, "admin"), t, own.Core().Roster()}
	form := o.Get("/admin/people/ana/edit")
	o.Get("/admin/people/ana/edit").Submit("Save", "projects", "QA")
	o.changed("~ person ana projects: [PU, HR] → [QA]")

	own.Site(`refuse contains {"rule": "site.frozen", "reason": "the team is frozen"} if input.target == "person ana"`)
	form = form.Submit("Save", "email", "ana@example.com").Is(http.StatusForbidden)
	own.Site(`refuse contains {"rule": "site.frozen", "reason": "the team is frozen"} if input.target == "person nobody"`)
	form = form.Submit("Save").Is(http.StatusConflict).Shows("projects: [PU, HR] → [QA]")
	o.changed()
	form.Submit("Save").Shows("Saved.")
	o.changed("~ person ana email: (none) → ana@example.com", "~ person ana projects: [QA] → [PU, HR]")
}

func TestAddingAndRemoving(t *testing.T) {
	o := lease(t)
	o.Get("/admin/models/company").Follow("Add a model").Submit("Save", "models", "a/b", "input_usd", "0.25", "output_usd", "0").Shows("$0.25")
	o.changed("~ provider company models.a/b: (none) → {input_usd: 0.25, output_usd: 0}")
	o.Get("/admin/agents").Follow("New agent").Submit("Save", "id", "new", "model", "company:a/b", "skills", "first").Shows("Hire for a project").Submit("Retire").Submit("Restore")
	o.changed("+ agent new: {id: new, model: company:a/b, skills: [first]}")
	o.Get("/admin/models").In("tbody tr").Submit("Remove").Is(http.StatusUnprocessableEntity).Shows("while it is the model of agent new")
	o.Get("/admin/skills/first").Submit("Remove this skill").Is(http.StatusUnprocessableEntity).Shows("named by agent analyst, agent new")
	o.Get("/admin/people/lead").Submit("Remove this person").Is(http.StatusUnprocessableEntity).Shows("engagement analyst/PU")
	o.Post("/admin/people/admin/remove", nil).Is(http.StatusUnprocessableEntity)
	o.changed()

	person := o.Get("/admin/people").Follow("New person").Submit("Save", "id", "temp@example.com", "roles", "auditor")
	works := func(token string) string { return st.Answer(client.New(o.URL, token).Secrets(t.Context())) }
	first := person.Submit("Create a token").In("#token").Text()
	st.Same(t, "the token", works(first), "ok")
	o.Get(person.Path).Lacks(first).Submit("Revoke").Shows("No token is valid.")
	st.Same(t, "the revoked token", works(first), "401")
	o.Get(person.Path).Submit("Create a token", "days", "0").In(".field-error").Shows("between 1 and")

	second := person.Submit("Create a token").In("#token").Text()
	person.Submit("Create a password link").Is(http.StatusOK).Shows("/signin")
	person.Submit("Remove this person").Shows("Removed temp@example.com.")
	o.Get("/admin/people/~new").Submit("Save", "id", "temp@example.com", "roles", "auditor").Is(http.StatusOK)
	st.Same(t, "the token of an earlier person of that name", works(second), "401")
}

func TestTextStaysText(t *testing.T) {
	o := lease(t)
	for path, text := range map[string]string{"agents": "<i>Analyst</i>", "agents/analyst": "<i>Analyst</i>", "skills": "<b>Bold</b>", "skills/first": "<b>Bold</b>"} {
		page := o.Get("/admin/" + path).Shows(text)
		st.Same(t, "hidden characters on "+path, strings.Contains(page.Body, "\u202e"), false)
	}
}
