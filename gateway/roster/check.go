package roster

import (
	"cmp"
	"maps"
	"slices"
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
	at.in("ca").ifSet(p.CA, validCertificates)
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
		each(at.in("connections").in(id).in("resources"), e.Connections[id].Resources, validResources)
		each(at.in("connections").in(id).in("prompts"), e.Connections[id].Prompts, notEmpty)
	}
}
