package roster

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Check reports everything that is wrong with a whole team, references between
// its entries included. Its error is [Problems], without lines.
func (t *Team) Check() error {
	r, entries := newReport(""), t.entries(nil)
	checkEntries(r, entries)
	checkReferences(r, entries)
	return r.err()
}

func checkReferences(r *report, entries []located) {
	refs := newReferences(entries, nil)
	for _, e := range entries {
		refs.check(r.at(e), e.entry)
	}
}

// checkEntries checks each entry alone, and that no two share an id.
func checkEntries(r *report, entries []located) {
	first := directory{}
	for _, e := range entries {
		at := r.at(e)
		e.check(at)
		switch earlier, duplicate := first[e.key()]; {
		case !duplicate:
			first[e.key()] = e
		case e.key().id == "": // reported as missing
		case earlier.pos == nil:
			at.errorf("declared twice")
		default:
			at.errorf("declared twice (first on line %d)", earlier.pos.line)
		}
	}
}

func (p place) must(value string, valid rule) {
	if err := valid(value); err != nil {
		p.errorf("%v", err)
	}
}

func (p place) ifSet(value string, valid rule) {
	if value != "" {
		p.must(value, valid)
	}
}

func each[S ~string](at place, values []S, valid rule) {
	for i, value := range values {
		at.item(i).must(string(value), valid)
	}
}

func notNegative[N int | USD](at place, n N) {
	if n < 0 {
		at.errorf("%v is negative", n)
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (p Polarion) check(at place) {
	at.in("url").must(p.URL, validPolarionURL)
	at.in("secret").must(p.Secret, validID)
	at.in("pool").ifSet(p.Pool, validID)
	at.in("transcripts").ifSet(p.Transcripts, validID)
	each(at.in("roles"), p.Roles, validID)
	each(at.in("step_columns"), p.StepColumns, notEmpty)
	at.in("ca").ifSet(p.CA, validCertificates)
	notNegative(at.in("requests_per_second"), p.RequestsPerSecond)
	notNegative(at.in("parallel"), p.Parallel)
	notNegative(at.in("poll_seconds"), p.PollSeconds)
}

func (p Provider) check(at place) {
	at.in("id").must(p.ID, validID)
	at.in("format").must(p.Format, validFormat)
	at.in("url").ifSet(p.URL, validURL)
	at.in("secret").ifSet(p.Secret, validID)
	for _, name := range sortedKeys(p.Models) {
		at := at.in("models").in(name)
		at.must(name, validName)
		p.Models[name].check(at)
	}
}

func (m Model) check(at place) {
	notNegative(at.in("input_usd"), m.Input)
	notNegative(at.in("output_usd"), m.Output)
	notNegative(at.in("context"), m.Context)
	notNegative(at.in("max_output"), m.MaxOutput)
	notNegative(at.in("cache_read_usd"), *cmp.Or(m.CacheRead, new(USD)))
	notNegative(at.in("cache_write_usd"), *cmp.Or(m.CacheWrite, new(USD)))
	notNegative(at.in("cache_write_1h_usd"), *cmp.Or(m.CacheWriteHour, new(USD)))
	if m.Long != nil {
		at := at.in("long_context")
		notNegative(at.in("above"), m.Long.Above)
		notNegative(at.in("input_usd"), m.Long.Input)
		notNegative(at.in("output_usd"), m.Long.Output)
	}
}

func (p Person) check(at place) {
	at.in("id").must(p.ID, validPersonID)
	at.in("email").ifSet(p.Email, validEmail)
	each(at.in("roles"), p.Roles, validRole)
	each(at.in("projects"), p.Projects, validID)
}

func (s Skill) check(at place) {
	at.in("id").must(s.ID, validID)
	each(at.in("tools"), s.Tools, validName)
}

func (c Connection) check(at place) {
	at.in("id").must(c.ID, validConnectionID)
	c.checkTransport(at)
	at.in("secret").ifSet(c.Secret, validID)
	notNegative(at.in("timeout_seconds"), c.TimeoutSeconds)
	each(at.in("scope"), c.Scope, validTemplate)
	each(at.in("branches"), c.Branches, notEmpty)
	at.in("git").ifSet(c.Git, validURL)
	c.checkGitUser(at)
	at.in("github_api").ifSet(c.GitHubAPI, validURL)
	if o := c.ScopeOptions; o != nil && c.Tools[o.Tool].Policy != PolicyRead {
		at.in("scope_options").in("tool").must(o.Tool, func(string) error {
			return errors.New("it must be one of the connection's tools, with the policy read")
		})
	}
	for _, name := range sortedKeys(c.Tools) {
		at := at.in("tools").in(name)
		at.must(name, validName)
		c.Tools[name].check(at)
	}
}

func (c Connection) checkTransport(at place) {
	switch {
	case c.URL != "" && len(c.Command) > 0:
		at.errorf("give a url or a command, not both")
	case c.URL != "":
		c.checkHTTP(at)
	case len(c.Command) > 0:
		c.checkCommand(at)
	case at.in("url").unreadable() || at.in("command").unreadable() || at.in("git").unreadable():
	case c.Git == "":
		at.errorf("give a url or a command, or git alone")
	case len(c.Tools) > 0 || len(c.Env) > 0 || c.SecretHeader != "" || c.SecretEnv != "":
		at.errorf("tools, env, secret_header and secret_env are for an MCP server; give its url or command")
	}
}

func (c Connection) checkGitUser(at place) {
	switch at := at.in("git_user"); {
	case c.GitUser == "":
	case c.Git == "" || c.Secret == "":
		at.errorf("only with git and a secret")
	case strings.Contains(c.GitUser, ":"):
		at.errorf("give the user alone, without a colon; the secret is the password")
	}
}

func (c Connection) checkHTTP(at place) {
	at.in("url").must(c.URL, validURL)
	at.in("secret_header").ifSet(c.SecretHeader, validHeader)
	if c.SecretHeader != "" && c.Secret == "" {
		at.in("secret_header").errorf("there is no secret to send; add secret")
	}
	if c.SecretEnv != "" {
		at.in("secret_env").errorf("only for a command; with a url, use secret_header")
	}
	if len(c.Env) > 0 {
		at.in("env").errorf("only for a command")
	}
}

func (c Connection) checkCommand(at place) {
	at.in("command").item(0).must(c.Command[0], notEmpty)
	for _, name := range sortedKeys(c.Env) {
		at.in("env").in(name).must(name, validVariable)
	}
	if c.SecretHeader != "" {
		at.in("secret_header").errorf("only for a url; with a command, use secret_env")
	}
	at.in("secret_env").ifSet(c.SecretEnv, validVariable)
	switch _, inEnv := c.Env[c.SecretEnv]; {
	case c.Secret != "" && c.SecretEnv == "":
		at.in("secret").errorf("add secret_env, the variable in which the command finds the secret")
	case c.Secret == "" && c.SecretEnv != "":
		at.in("secret_env").errorf("there is no secret to pass; add secret")
	case c.Secret != "" && inEnv:
		at.in("secret_env").errorf("%s is also set in env", quote(c.SecretEnv))
	}
}

func (t Tool) check(at place) {
	at.in("policy").must(t.Policy, validPolicy)
	each(at.in("scope"), t.Scope, validTemplate)
	each(at.in("branch"), t.Branch, validArgument)
}

func (a Agent) check(at place) {
	at.in("id").must(a.ID, validID)
	at.in("model").ifSet(a.Model, validModel)
	at.in("harness").ifSet(a.Harness, validHarness)
	if a.Polarion != nil {
		at.in("polarion").in("user").must(a.Polarion.User, notEmpty)
		at.in("polarion").in("secret").must(a.Polarion.Secret, validID)
	}
}

func (e Engagement) check(at place) {
	at.in("agent").must(e.Agent, validID)
	at.in("project").must(e.Project, validID)
	at.in("supervisor").must(e.Supervisor, validPersonID)
	notNegative(at.in("budget_usd"), e.Budget)
	if e.CallsPerMinute != nil {
		notNegative(at.in("calls_per_minute"), *e.CallsPerMinute)
	}
	each(at.in("websites"), e.Websites, validWebsite)
	for _, id := range sortedKeys(e.Connections) {
		each(at.in("connections").in(id).in("scope"), e.Connections[id].Scope, notEmpty)
	}
}
