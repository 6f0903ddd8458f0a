package diff_test

import (
	"slices"
	"strings"
	"testing"

	"remit/gateway/policy/diff"
)

const polarionTeam = `
polarion: {url: "https://alm.example.com/polarion", secret: service, pool: POOL}
people: [{id: lead}]
skills:
  - {id: writing, approved: true, tools: [comment]}
  - {id: design, approved: false, tools: [add_image]}
  - {id: testing, approved: true, tools: [set_test_steps]}
  - {id: unused, approved: false, tools: [delegate]}
agents:
  - {id: analyst, skills: [writing, design], polarion: {user: bot-analyst, secret: a}}
  - {id: tester, skills: [testing]}
engagements:
  - {agent: analyst, project: PU, supervisor: lead}
  - {agent: tester, project: PU, supervisor: lead}
`

func sentences(r *diff.Report) []string {
	var all []string
	for _, g := range r.Widenings {
		all = append(all, strings.TrimPrefix(g.Entry+": "+g.Sentence(), ": "))
	}
	return all
}

func says(r *diff.Report, start string) bool {
	return slices.ContainsFunc(sentences(r), func(s string) bool { return strings.HasPrefix(s, start) })
}

func TestWhatSkillsAndBotUsersGrantIsJudged(t *testing.T) {
	stock, before := bundle(t, nil), snapshot(t, 1, polarionTeam)
	for _, c := range []struct{ from, to, want string }{
		{"[comment]", "[comment, ask_human]", "skill writing: analyst could call ask_human in PU"},
		{"[comment]", "[comment, create_work_item]", "skill writing: analyst could call create_work_item in PU, to create a new item (and "},
		{"design, approved: false", "design, approved: true", "skill design: analyst could call add_image in PU with approval, to change the images of a person's item"},
		{"[writing, design]", "[writing, design, testing]", "agent analyst: analyst could call set_test_steps in PU, to set the test steps of its own item"},
		{"[testing]}", "[testing], polarion: {user: bot-tester, secret: b}}", "agent tester: tester could call set_test_steps in PU"},
		{"engagements:", "engagements:\n  - {agent: analyst, project: QA, supervisor: lead}", "engagement analyst/QA: analyst could call comment in QA"},
		{"analyst, project: PU,", "analyst, project: PU, calls_per_minute: 601,", "engagement analyst/PU: analyst could call comment in PU"},
	} {
		t.Run(c.to, func(t *testing.T) {
			after := snapshot(t, 2, strings.Replace(polarionTeam, c.from, c.to, 1))
			r := must(diff.Rosters(t.Context(), stock, before, after))
			if !says(r, c.want) || len(r.Narrowings) > 0 {
				t.Errorf("want %q among %q, and no narrowing", c.want, sentences(r))
			}
			checkExamples(t, r, stock, stock)
			if back := must(diff.Rosters(t.Context(), stock, after, before)); back.Widens() || len(back.Narrowings) == 0 {
				t.Errorf("the way back should only narrow:\n%s", text(back))
			}
		})
	}
}

func TestASkillThatNobodyHasWidensNothing(t *testing.T) {
	after := snapshot(t, 2, strings.Replace(polarionTeam, "unused, approved: false", "unused, approved: true", 1))
	if r := must(diff.Rosters(t.Context(), bundle(t, nil), snapshot(t, 1, polarionTeam), after)); r.Widens() || len(r.Roster) != 1 {
		t.Error(text(r))
	}
}

func TestConnectingPolarionListsTheToolsThatItOpens(t *testing.T) {
	before := snapshot(t, 1, strings.Replace(polarionTeam, "\npolarion:", "\n#", 1))
	r := must(diff.Rosters(t.Context(), bundle(t, nil), before, snapshot(t, 2, polarionTeam)))
	const want = "built-in tools: comment, read_work_item, query_work_items, describe_type, read_document, list_documents, add_hyperlink\n"
	if !says(r, "polarion: analyst could call comment in PU") || !strings.Contains(text(r), want) {
		t.Error(text(r))
	}
}
