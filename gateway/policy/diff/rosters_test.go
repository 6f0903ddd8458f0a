package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"remit/gateway/policy/diff"
	"remit/gateway/roster"
)

func edited(t testing.TB, from, to string) *roster.Snapshot {
	t.Helper()
	if !strings.Contains(team, from) {
		t.Fatalf("the team file has no %q", from)
	}
	return snapshot(t, 2, strings.Replace(team, from, to, 1))
}

func headings(groups []diff.Group) []string {
	var lines []string
	for _, g := range groups {
		lines = append(lines, fmt.Sprintf("%s: %s → %s %s", g.Entry, g.From, g.To, strings.Join(g.Rules, ",")))
	}
	return lines
}

func TestRosterWideningsAreJudged(t *testing.T) {
	stock := bundle(t, nil)
	for _, c := range []struct{ name, from, to, want string }{
		{"block to read", "delete_repo: block", "delete_repo: read", "tool tracker__delete_repo: refuse → allow connection.block"},
		{"block to approve", "delete_repo: block", "delete_repo: approve", "tool tracker__delete_repo: refuse → hold connection.block"},
		{"approve to read", "create_issue: approve", "create_issue: read", "tool tracker__create_issue: hold → allow connection.approve"},
		{"new tool", "get_issue: read", "get_issue: read\n      a.b: read", "tool tracker__a.b: refuse → allow connection.no_policy"},
		{"another scope value", "[acme/app]", "[acme/app, acme/infra]", "engagement analyst/PU: refuse → allow scope.outside"},
		{"scope pattern", "[acme/app]", `["acme/*"]`, "engagement analyst/PU: refuse → allow scope.outside"},
		{"no scope template", "    scope: [\"{owner}/{repo}\"]\n", "", "connection tracker: refuse → allow scope.outside"},
		{"one template fewer", `, "{target.repo}"`, "", "tool tracker__transfer: refuse → allow scope.outside"},
		{"no branch argument", ", branch: [branch]", "", "tool tracker__push_files: refuse → hold branch.outside"},
		{"branch pattern", "    tools:\n", "    branches: [\"agent/*\", \"feature/*\", main]\n    tools:\n", "connection tracker: refuse → hold branch.outside"},
		{"standing approvals possible", ", always: false", "", "tool tracker__merge: refuse → allow held.no_standing"},
		{"new grant", "{tracker: {scope", "{wiki: {}, tracker: {scope", "engagement analyst/PU: refuse → allow connection.not_granted"},
		{"raised rate", "calls_per_minute: 60", "calls_per_minute: 61", "engagement analyst/PU: refuse → allow rate.exceeded"},
		{"the bundle's rate", " calls_per_minute: 60,", "", "engagement analyst/PU: refuse → allow rate.exceeded"},
		{"new deputy", "deputies: []", "deputies: [second]", "engagement analyst/PU: refuse → allow held.not_decider"},
		{"new role", "{id: second,", "{id: second, roles: [auditor],", "person second: refuse → allow person.role"},
		{"new project", "{id: second, projects: [PU", "{id: second, projects: [PU, QA", "person second: refuse → allow person.member"},
		{
			"new engagement", "engagements:\n", "engagements:\n  - {agent: tester, project: QA, supervisor: lead, connections: {tracker: {scope: [acme/qa]}}}\n",
			"engagement tester/QA: refuse → allow connection.not_granted,engagement.inactive",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			before, after := snapshot(t, 1, team), edited(t, c.from, c.to)
			r := must(diff.Rosters(t.Context(), stock, before, after))
			if !slices.Contains(headings(r.Widenings), c.want) || len(r.Narrowings) > 0 || len(r.Roster) == 0 {
				t.Errorf("want the widening %q and no narrowing:\n%s", c.want, text(r))
			}
			checkExamples(t, r, stock, stock)
			if back := must(diff.Rosters(t.Context(), stock, after, before)); back.Widens() || len(back.Narrowings) == 0 {
				t.Errorf("the way back should only narrow:\n%s", text(back))
			}
		})
	}
}

func TestWhatPeopleDecideWhileTheGatewayRunsIsCompared(t *testing.T) {
	stock, plain := bundle(t, nil), snapshot(t, 1, team)
	with := func(change func(*roster.Roster)) *roster.Snapshot {
		r := plain.Roster.Clone()
		change(r)
		return roster.NewSnapshot(2, r)
	}
	standing := with(func(r *roster.Roster) {
		r.Standing = []roster.StandingApproval{{ID: "s1", Agent: "analyst", Project: "PU", Connection: "tracker", Tool: "create_issue"}}
	})
	paused := with(func(r *roster.Roster) { r.Engagements = map[string]roster.Status{"analyst/PU": roster.Paused} })
	for want, pair := range map[string][2]*roster.Snapshot{
		"standing approval s1: hold → allow connection.approve":         {plain, standing},
		"engagement analyst/PU: refuse → allow engagement.inactive":     {paused, plain},
		"tool tracker__get_issue: refuse → allow connection.unreviewed": {plain, reviewedTeam()},
	} {
		if r := must(diff.Rosters(t.Context(), stock, pair[0], pair[1])); !slices.Contains(headings(r.Widenings), want) {
			t.Errorf("want the widening %q:\n%s", want, text(r))
		}
	}
}

func TestGrantsThatNoRuleReadsAreListedAsWidenings(t *testing.T) {
	stock, before := bundle(t, nil), snapshot(t, 1, team)
	after := snapshot(t, 2, strings.NewReplacer("delegates_to: []", "delegates_to: [tester]", "budget_usd: 50", "budget_usd: 75").Replace(team))
	r := must(diff.Rosters(t.Context(), stock, before, after))
	want := []diff.Grant{
		{Entry: "engagement analyst/PU", What: "delegates_to", Value: "tester"},
		{Entry: "engagement analyst/PU", What: "budget", Value: "75 USD, up from 50"},
	}
	if d := cmp.Diff(want, r.Grants); d != "" || !r.Widens() || len(r.Widenings) > 0 {
		t.Errorf("%s\n%s", d, text(r))
	}
	if back := must(diff.Rosters(t.Context(), stock, after, before)); back.Widens() {
		t.Errorf("taking grants away widens:\n%s", text(back))
	}
}

func TestAnotherModelIsNamed(t *testing.T) {
	const provider = `providers: [{id: company, format: anthropic, url: "https://llm.example.com"}]`
	with := func(model string) *roster.Snapshot {
		return snapshot(t, 1, provider+strings.Replace(team, "{id: analyst,", `{id: analyst, model: "`+model+`",`, 1))
	}
	r := must(diff.Rosters(t.Context(), bundle(t, nil), with("company:small"), with("company:large")))
	if want := []diff.Grant{{Entry: "agent analyst", What: "model", Value: "company:large, in place of company:small"}}; !slices.Equal(r.Grants, want) {
		t.Errorf("want %v:\n%s", want, text(r))
	}
}

func TestToolsThatNeedATaskAreJudgedInOne(t *testing.T) {
	stock := bundle(t, nil)
	with := func(tools, teammates string) *roster.Snapshot {
		return snapshot(t, 1, strings.NewReplacer(
			"approved: false, tools: [ask_human]", "approved: true, tools: "+tools, "delegates_to: []", "delegates_to: "+teammates,
			"{id: analyst,", "{id: analyst, skills: [requirements],",
		).Replace(team)+"  - {agent: tester, project: PU, supervisor: lead}\n")
	}
	for want, pair := range map[string][2]*roster.Snapshot{
		"skill requirements: analyst could call submit_for_approval in PU":                    {with("[ask_human]", "[]"), with("[ask_human, submit_for_approval]", "[]")},
		"engagement analyst/PU: analyst could call delegate in PU, to give tester a sub-task": {with("[delegate]", "[]"), with("[delegate]", "[tester]")},
	} {
		r := must(diff.Rosters(t.Context(), stock, pair[0], pair[1]))
		if !slices.Contains(sentences(r), want) {
			t.Errorf("want %q:\n%s", want, text(r))
		}
		checkExamples(t, r, stock, stock)
	}
}

func TestAChangeThatNoCallSeesJudgesNothing(t *testing.T) {
	r := must(diff.Rosters(t.Context(), bundle(t, nil), snapshot(t, 1, team), edited(t, "{id: lead,", "{id: lead, email: lead@example.com,")))
	if r.Coverage.Sources[0].Compared > 0 || r.Widens() || len(r.Roster) != 1 {
		t.Error(text(r))
	}
}

// large returns a roster of 1,000 agents, each granted 10 of 50 connections of 200 tools.
func large(change func(*roster.Team)) *roster.Snapshot {
	t := roster.Team{People: []roster.Person{{ID: "lead"}}}
	for c := range 50 {
		connection := roster.Connection{ID: fmt.Sprint("c", c), Scope: []roster.Template{"{owner}/{repo}"}, Tools: map[string]roster.Tool{}}
		for tool := range 200 {
			connection.Tools[fmt.Sprint("t", tool)] = roster.Tool{Policy: []string{"read", "approve", "block"}[tool%3]}
		}
		t.Connections = append(t.Connections, connection)
	}
	for a := range 1000 {
		agent := roster.Agent{ID: fmt.Sprint("a", a)}
		e := roster.Engagement{Agent: agent.ID, Project: "PU", Supervisor: "lead", Connections: map[string]roster.Grant{}}
		for c := range 10 {
			id := t.Connections[(a+c*5)%50].ID
			agent.Connections, e.Connections[id] = append(agent.Connections, id), roster.Grant{Scope: []string{"acme/app"}}
		}
		t.Agents, t.Engagements = append(t.Agents, agent), append(t.Engagements, e)
	}
	change(&t)
	return roster.NewSnapshot(1, &roster.Roster{Team: t})
}

func unblock(t *roster.Team) { t.Connections[7].Tools["t2"] = roster.Tool{Policy: "read"} }

func TestALargeChangeIsCappedAndHidesNoSmallOne(t *testing.T) {
	after := large(func(t *roster.Team) {
		t.Connections[0].Scope = nil
		unblock(t)
	})
	r := must(diff.Rosters(t.Context(), bundle(t, nil), large(func(*roster.Team) {}), after))
	for _, want := range []string{"connection c0: refuse → allow scope.outside", "tool c7__t2: refuse → allow connection.block"} {
		if !slices.Contains(headings(r.Widenings), want) {
			t.Errorf("want the widening %q among %q", want, headings(r.Widenings))
		}
	}
	if got := r.Coverage; got.Sources[0].Compared != diff.MaxRosterCalls || !slices.Equal(got.CutShort, []string{"connection c0"}) {
		t.Errorf("coverage: %+v", got)
	}
}

func BenchmarkRosters(b *testing.B) {
	stock, before := bundle(b, nil), large(func(*roster.Team) {})
	for _, c := range []struct {
		name          string
		before, after *roster.Snapshot
	}{
		{"one tool", before, large(unblock)},
		{"one scope", before, large(func(t *roster.Team) { t.Engagements[0].Connections["c0"] = roster.Grant{Scope: []string{"acme/*"}} })},
		{"one template", before, large(func(t *roster.Team) { t.Connections[0].Scope = nil })},
		{"everything", roster.NewSnapshot(0, &roster.Roster{}), before},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if !must(diff.RostersInBrief(b.Context(), stock, c.before, c.after)).Widens() {
					b.Fatal("no widening")
				}
			}
		})
	}
}

func TestAWideningIsPutInASentence(t *testing.T) {
	stock := bundle(t, nil)
	for _, c := range []struct{ from, to, want string }{
		{"delete_repo: block", "delete_repo: approve", "analyst could call tracker__delete_repo on acme/app in PU with approval"},
		{"create_issue: approve", "create_issue: read", "analyst could call tracker__create_issue on acme/app in PU without approval"},
		{"deputies: []", "deputies: [second]", "second could perform held.deny in PU (and "},
	} {
		var sentences []string
		for _, g := range must(diff.Rosters(t.Context(), stock, snapshot(t, 1, team), edited(t, c.from, c.to))).Widenings {
			sentences = append(sentences, g.Sentence())
		}
		if !slices.ContainsFunc(sentences, func(s string) bool { return strings.HasPrefix(s, c.want) }) {
			t.Errorf("want %q among %q", c.want, sentences)
		}
	}
}
