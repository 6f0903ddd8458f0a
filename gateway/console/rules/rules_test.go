//go:build !race

package rules_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/rules"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

// TestPolicy shares one office. The steps that change it come last.
func TestPolicy(t *testing.T) {
	o := openOffice(t)
	t.Run("the catalogue says how often each rule fired", o.catalogue)
	t.Run("the source of any revision has anchors", o.source)
	t.Run("a page comes before its search", o.searchComesLater)
	t.Run("an auditor compares two revisions in a browser", o.auditorCompares)
	t.Run("dates and rosters are compared", o.datesAndRosters)
	t.Run("a decision is explained to the line", o.explanation)
	t.Run("a member sees findings and no source", o.memberExplanation)
	t.Run("what cannot be replayed is said", o.doubtfulDecisions)
	t.Run("a trial records and runs nothing", o.trials)
	t.Run("a faulty trial keeps what was typed", o.faultyTrials)
	t.Run("every page is looked at", o.looks)
	t.Run("a rollback is of what was shown", o.rollback)
	t.Run("each role gets what the policy allows", o.roles)
	t.Run("the history has pages", o.history)
	t.Run("the roster is kept from whoever may not read it", o.withoutTheRoster)
}

func (o *office) as(t *testing.T, person string) *ct.Client { return ct.As(t, o.Gateway, person) }

func (o *office) catalogue(t *testing.T) {
	auditor := o.as(t, "auditor")
	p := auditor.Get("/policy").Is(200)
	p.In("#status").Shows(o.second, "7 Mar 2030", "No failure")
	p.In(`[id="rule-site.reads"]`).Shows("Holds", "<b>a person's</b> consent. 0")
	p.In("tbody:last-child").Shows("not spelt out in this bundle", "site.freeze 2")
	st.Same(t, "the link to the ledger", p.In(`[id="rule-site.freeze"] .number a`).Attr("href"), "/ledger?from=2030-02-07&rule=site.freeze")
	filter := func(fields ...string) *ct.Page { return auditor.Get("/policy").Submit("Filter", fields...) }
	filter("days", "1").Lacks("site.freeze")
	filter("find", "CONSENT").Shows("site.reads").Lacks("no_permit")
	filter("effect", "permit").Shows("person.role").Lacks("site.reads")

	old := settled(filter("revision", o.first)).Shows("is not in force").Lacks("site.reads")
	old.In(`[id="rule-site.freeze"]`).Shows("Refuses", "release is frozen. 2")
}

func (o *office) source(t *testing.T) {
	auditor := o.as(t, "auditor")
	link := settled(auditor.Get("/policy?revision=" + o.first)).In(`[id="rule-site.freeze"] th a`).Attr("href")
	address, anchor, _ := strings.Cut(link, "#")
	p := auditor.Get(address).Is(200)
	p.In("#" + anchor).Shows(`refuse contains {"rule": "site.freeze"`)
	st.Same(t, "the download", p.Follow("Download").Body, "package remit.site\n\n"+firstRules)
	auditor.Get("/policy/source").Shows("<b>a person's</b>").Follow("main.rego").Shows("Any refusal wins")
	auditor.Get("/policy/source?revision=2030-03-06").Shows("site.freeze")
	auditor.Get("/policy/source?file=nothing.rego").Is(404).Shows("has no file")
	auditor.Get("/policy/source?revision=ffffffffffff").Is(404)
}

func (o *office) searchComesLater(t *testing.T) {
	p := o.as(t, "auditor").Get("/policy/history").In("#revision-3").Follow("What changed").Is(200)
	p.Shows("Searching for calls", "+hold contains", "-refuse contains").Lacks("Widenings")
}

func (o *office) auditorCompares(t *testing.T) {
	b := ct.Open(t, o.Gateway, "auditor", "/policy")
	b.Press("History")
	b.Press("Compare revisions or dates")
	b.Select("#from", o.first)
	b.Select("#to", o.second)
	b.Select("[name=only]", "")
	b.Click("form[action='/policy/diff'] button")
	b.WaitText("From bundle " + o.first)
	b.WaitText("could call tracker__push")
	b.WaitText("would need approval to call tracker__get_issue")
	b.WaitText("engagement analyst/PU gains website docs.example.com")
	b.WaitText("+hold contains")
	b.WaitGone("Searching for calls")
	b.Click("#later article summary")
	b.Screenshot("diff")

	again := o.as(t, "security").Get(b.Eval("location.pathname + location.search"))
	again.Shows("could call tracker__push").Lacks("Searching for calls")
	again.In("#roster-changes").Shows("analyst/PU", "acme/billing")
}

func (o *office) datesAndRosters(t *testing.T) {
	compare := func(fields ...string) *ct.Page {
		return o.as(t, "auditor").Get("/policy/diff").Shows("Choose two moments").Submit("Compare", fields...)
	}
	p := compare("from_date", "2030-03-06", "to_date", "2030-03-08", "only", "")
	p.Shows("From bundle "+o.first, "to bundle "+o.second, "team.yaml")
	st.Same(t, "the side shown", p.In("#from [selected]").Attr("value"), "2030-03-06")

	roster := settled(o.as(t, "auditor").Get("/policy/history?kind=roster").In("tbody tr").Follow("What changed"))
	roster.Shows("analyst could call tracker__", "acme/billing").Lacks("site/rules.rego")

	compare("from", o.second).Shows("Nothing differs")
	early := compare("from_date", "2029-01-01").Is(422).Shows("bundle in force at")
	st.Same(t, "the faulty field", early.In("[aria-invalid]").Attr("value"), "2029-01-01")
	o.as(t, "auditor").Get("/policy/diff?from=active&to=roster:999").Is(422).In("#to[aria-invalid]")
}

func (o *office) explanation(t *testing.T) {
	auditor := o.as(t, "auditor")
	p := settled(auditor.Get("/policy/decisions/"+o.frozen)).Shows("Why it was refused", "It replays")
	p.In("article").Shows("site.freeze", "site/rules.rego:5", "while the release is frozen", `input.tool == "tracker__push"}`, `input.tool"tracker__push"`)
	st.Same(t, "the marked line", p.In(".marked a").Attr("data-line"), "5")
	p.In("#today").Shows("would decide differently", "would be allowed")

	settled(auditor.Get("/policy/decisions/"+o.read)).In("#today").Shows("would be held", "analyst needs consent")
	hostile := settled(auditor.Get("/policy/decisions/"+o.outside)).Shows(markup, "would decide the same", "It relies on")
	st.Same(t, "images", len(hostile.All("main img")), 0)

	auditor.Get("/policy/decisions/x").Is(404)
	auditor.Get("/policy/decisions/99999").Is(404)
	auditor.Get("/policy/decisions/" + o.Ledger(wire.LedgerFilter{Kind: "notice"})[0].ID).Is(404)
}

func (o *office) memberExplanation(t *testing.T) {
	p := settled(o.as(t, "member").Get("/policy/decisions/" + o.read))
	p.Shows("It replays", "would decide differently", "would be held").Lacks("site.reads", "consent", ".rego", "data.", "permit contains")
	settled(o.as(t, "member").Get("/policy/decisions/"+o.frozen)).Shows("pushes wait until").Lacks("release is frozen", ".rego")
}

func (o *office) doubtfulDecisions(t *testing.T) {
	g := o.Core()
	record := func(rule string) ledger.ID {
		in := input.Build(g.Roster(), input.Caller{Person: "member"}, input.Facts{Kind: input.KindPerson, Operation: "secret.set"}, g.Now())
		return st.Must(g.Ledger.Append(ledger.Entry{Input: in, Record: ledger.Record{Decision: &ledger.Decision{
			Time: g.Now(), Kind: "person", Actor: "member", Name: "secret.set", Bundle: g.Bundle().Revision,
			Effect: policy.Refuse, Findings: []policy.Finding{{Rule: rule, Reason: "as recorded"}},
		}}}))(t)
	}
	explained := func(id ledger.ID) *ct.Page {
		return settled(o.as(t, "auditor").Get("/policy/decisions/" + id.String()))
	}

	explained(record("made.up")).Shows("It does not replay", "made.up", "no_permit", "Permits that came close", "This does not hold").Lacks("It replays")
	explained(record(policy.RuleTimeout)).Shows("ran out of time").Lacks("It replays", "It does not replay")
	pruned := record("person.unknown")
	st.Must(0, g.Store.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.ExecContext(t.Context(), "DELETE FROM inputs WHERE id = ?", pruned)
		return err
	}))(t)
	explained(pruned).Shows("no longer stored", "as recorded", "stock/people.rego").Lacks("It replays", "Today")
}

func (o *office) withoutTheRoster(t *testing.T) {
	o.Site(`refuse contains {"rule": "site.private", "reason": "the roster is private"} if input.operation == "roster.read"`)
	auditor := o.as(t, "auditor")
	auditor.Get("/policy/diff?from=2030-03-06&to="+o.second).Shows("only the bundles are compared", "site/rules.rego").Lacks("acme/billing", "team.yaml")
	auditor.Get("/policy/diff?from=roster:2&to=active&only=roster").Is(403)
	auditor.Post("/policy/try", url.Values{"engagement": {"analyst/PU"}, "tool": {"tracker__push"}}).Is(403).Lacks("acme/billing")
}

func (o *office) trials(t *testing.T) {
	auditor := o.as(t, "auditor")
	end, calls := o.Core().Ledger.Head().ID, len(o.Tracker.Calls())
	for _, c := range []struct {
		kind   string
		fields []string
		want   []string
	}{
		{"tool", []string{"tool", "tracker__get_issue", "args", `{"repo":"acme/billing"}`}, []string{"would be held", "site.reads", "_reads"}},
		{"tool", []string{"tool", "tracker__get_issue", "args", `{"repo":"acme/billing"}`, "revision", o.first}, []string{"would run", o.first}},
		{"tool", []string{"tool", "tracker__push", "args", pushed, "revision", o.first}, []string{"would be refused", "site.freeze"}},
		{"tool", []string{"tool", "tracker__push", "args", pushed, "facts", "recent: 700"}, []string{"would be refused", "rate"}},
		{"tool", []string{"tool", "tracker__push", "args", pushed, "facts", "work: {mode: chat}"}, []string{`"chat"`}},
		{"web", []string{"url", "https://docs.example.com/guide", "facts", "web: {addresses: [10.0.0.7]}"}, []string{"web.private_address"}},
		{"git", []string{"repository", "acme/app"}, []string{"would run"}},
		{"git", []string{"repository", "acme/app", "push", "create", "branch", "agent/fix"}, []string{"would run"}},
		{"git", []string{"repository", "acme/app", "push", "force", "branch", "agent/fix"}, []string{"would be refused"}},
		{"web", []string{"url", "https://docs.example.com/guide"}, []string{"would run"}},
		{"web", []string{"url", "https://other.example.com/"}, []string{"would be refused", "other.example.com"}},
	} {
		auditor.Get("/policy/try?kind="+c.kind).Submit("Try it", c.fields...).Is(200).In("#tried").Shows(c.want...)
	}
	st.Same(t, "the end of the ledger", o.Core().Ledger.Head().ID, end)
	o.Ran(calls)
}

func (o *office) faultyTrials(t *testing.T) {
	auditor := o.as(t, "auditor")
	p := auditor.Get("/policy/try").Submit("Try it", "args", `{"repo": `+markup).Is(422)
	p.Shows("as a JSON object").In("[name=args][aria-invalid]").Shows(markup)
	auditor.Get("/policy/try").Submit("Try it", "facts", "recnet: 1").Is(422).Shows(`did you mean "recent"`).In("#facts").Shows("recnet: 1")
	auditor.Get("/policy/try").Submit("Try it", "facts", "words").Is(422).Shows("keys with values")
	git := auditor.Get("/policy/try?kind=git").Submit("Try it", "repository", "acme/app", "push", "update").Is(422).Shows("needs a branch")
	st.Same(t, "the repository", git.In("[name=repository]").Attr("value"), "acme/app")
}

func (o *office) looks(t *testing.T) {
	if os.Getenv("REMIT_SCREENSHOTS") == "" {
		t.Skip("REMIT_SCREENSHOTS names no folder")
	}
	b := ct.Open(t, o.Gateway, "security", "/policy/try")
	b.Select("[name=tool]", "tracker__get_issue")
	b.Type("[name=args]", st.InScope)
	b.Press("Try it")
	b.WaitText("would be held")
	b.Screenshot("try")
	for name, path := range map[string]string{
		"catalogue": "/policy?find=site", "source": "/policy/source?file=main.rego#L17", "history": "/policy/history", "rosters": "/policy/history?kind=roster",
		"rollback": "/policy/rollback", "decision": "/policy/decisions/" + o.read, "try-git": "/policy/try?kind=git", "compare": "/policy/diff",
	} {
		b.Go(path)
		b.WaitGone("Searching for calls")
		b.Screenshot(name)
	}
}

func (o *office) rollback(t *testing.T) {
	o.as(t, "auditor").Get("/policy/rollback").Shows("but not make one")
	mine := o.as(t, "security").Get("/policy").Follow("Roll back…").Shows("Replace " + o.second + " with " + o.first)
	theirs := o.as(t, "admin").Get("/policy/rollback?to=stock")
	st.Same(t, "before it is confirmed", o.inForce(), o.second)

	mine.Submit("Roll back").Is(200).Shows("Bundle "+o.first+" is in force", "A rollback is in force", "by security")
	o.Analyst.Expect("refuse site.freeze", "tracker__push", pushed)
	theirs.Submit("Roll back").Is(409).Shows(o.first + " is in force now, so nothing was rolled back")
	st.Same(t, "after a rollback that came late", o.inForce(), o.first)
}

func (o *office) roles(t *testing.T) {
	back := url.Values{"to": {o.second}, "from": {o.first}}
	ct.Roles{Section: rules.Section, Private: []string{"pushes wait until"}, Rows: []ct.Row{
		{Get: "/policy", May: ct.Staff, Shows: "release is frozen"},
		{Get: "/policy/source", May: ct.Staff, Shows: "site.freeze"},
		{Get: "/policy/file?file=site/rules.rego", May: ct.Staff, Shows: "site.freeze"},
		{Get: "/policy/history", May: ct.Staff, Shows: o.second},
		{Get: "/policy/diff?from=2030-03-06&to=" + o.second + "&wait=1", May: ct.Staff, Shows: "could call tracker__push"},
		{Get: "/policy/decisions/" + o.frozen, May: ct.Staff | ct.Supervisor, Shows: "pushes wait until"},
		{Get: "/policy/try", May: ct.Staff, Shows: "tracker__merge"},
		{Post: "/policy/try", Form: url.Values{"engagement": {"analyst/PU"}, "tool": {"tracker__push"}}, May: ct.Staff, Shows: "site.freeze"},
		{Get: "/policy/rollback?to=" + o.second, May: ct.Staff, Shows: "site.reads"},
		{Post: "/policy/rollback", Form: back, May: ct.Admin | ct.Security, Reset: func(*ct.Row) { o.Site(firstRules) }},
	}}.Check(t, o.Gateway)
}

func (o *office) history(t *testing.T) {
	for i := range 50 {
		o.Apply(fmt.Sprintf("people: [{id: deputy, email: deputy%d@example.com}]", i))
	}
	last := o.Core().Roster().Revision
	newest := o.as(t, "auditor").Get("/policy/history").Shows("a rollback, in place of").Follow("Roster")
	newest.In("tbody tr").Shows(fmt.Sprint("Roster ", last), "In force")
	st.Same(t, "rows", len(newest.All("tbody tr")), 50)
	older := newest.Follow("Older").Lacks("In force", "Older")
	st.Same(t, "older rows", int64(len(older.All("tbody tr"))), last-50)
}

func TestAFailedLoadIsShownWithItsCause(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, text []byte) { st.Must(0, os.WriteFile(filepath.Join(dir, name), text, 0o600))(t) }
	write("main.rego", st.AllowEverything["main.rego"])
	g := st.Start(t, server.Options{Policy: dir})
	good := g.Gateway.Bundle().Revision[:12]
	write("broken.rego", []byte("package remit\n\nx := "+markup+"\n"))
	g.Restart()

	admin := ct.As(t, g, "admin")
	admin.Get("/policy").In("#status").Shows("The last load failed", "broken.rego:3", good)

	st.Must(0, os.Remove(filepath.Join(dir, "broken.rego")))(t)
	g.Restart()
	admin.Get("/policy").In("#status").Shows("No failure since the one on").Lacks("The last load failed")

	// The stock bundle can be gone back to, though it was never in force.
	admin.Get("/policy").Follow("Roll back…").Submit("Roll back").Is(200).Shows("person.role")
}

func TestATrialInPolarionSaysWhoWroteTheItem(t *testing.T) {
	w := st.StartBareWorkshop(t, standin.Options{})
	auditor := ct.As(t, w.Gateway, "auditor")
	for verdict, fields := range map[string][]string{
		"would run":          {"maker", "analyst"},
		"write.persons_held": {},
		"would be held":      {"maker", "analyst", "edited", "on"},
	} {
		auditor.Get("/policy/try").Submit("Try it", append(fields, "tool", "add_image", "type", "requirement")...).Is(200).In("#tried").Shows(verdict)
	}
}

func BenchmarkPages(b *testing.B) {
	o := openOffice(b)
	auditor := ct.As(b, o.Gateway, "auditor")
	for name, path := range map[string]string{
		"catalogue": "/policy", "source": "/policy/source?file=stock/data.yaml&revision=" + o.first, "history": "/policy/history", "try": "/policy/try",
		"diff": "/policy/diff?from=" + o.first + "&to=active", "decision": "/policy/decisions/" + o.outside,
	} {
		b.Run(name, func(b *testing.B) {
			if name == "decision" {
				settled(auditor.Get(path))
			}
			for b.Loop() {
				auditor.Get(path).Is(200)
			}
		})
	}
}
