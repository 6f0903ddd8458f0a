package check_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy/check"
	"remit/gateway/roster"
)

// polarionTeam is the start of a file of cases, whose first case is then on line 11.
const polarionTeam = `roster:
  polarion: {url: "https://alm.example.com/polarion", secret: service, pool: POOL}
  people: [{id: lead}]
  skills: [{id: writing, approved: true, tools: [create_work_item]}]
  agents:
    - {id: analyst, skills: [writing], polarion: {user: bot-analyst, secret: a}}
    - {id: tester}
  engagements: [{agent: analyst, project: PU, supervisor: lead}, {agent: tester, project: PU, supervisor: lead}]
caller: {agent: analyst, project: PU}
cases:
`

func polarionCase(call string) string {
	return polarionTeam + "- {name: a, expect: {effect: allow}, call: " + call + "}\n"
}

func TestACaseOfAPolarionToolNamesOnlyWhatMatters(t *testing.T) {
	report := run(t, site(t, files{"site/a_cases.yaml": polarionTeam + `
- {name: search, call: {tool: query_work_items}, expect: {effect: allow, rules: [grant.everyone]}}
- {name: offered, call: {offer: update_field}, expect: {effect: allow, rules: [grant.bundled]}}
- {name: no skill, call: {tool: comment}, expect: {effect: refuse, rules: [grant.missing]}}
- name: no bot user
  caller: {agent: tester, project: PU}
  call: {offer: read_work_item}
  expect: {effect: refuse, rules: [polarion.no_bot_user]}
- name: own
  call: {tool: update_field, polarion: {targets: [{maker: analyst}]}}
  expect: {effect: allow}
- name: edited since
  call: {tool: update_field, Polarion: {targets: [{maker: analyst, Intact: false}]}}
  expect: {effect: hold, rules: [write.agents_held]}
- name: a person's
  call: {tool: set_test_steps, polarion: {targets: [{}]}}
  expect: {effect: refuse, rules: [write.persons_refused]}
- name: elsewhere
  call: {tool: read_work_item, polarion: {targets: [{project: HR}]}}
  expect: {effect: refuse, rules: [polarion.other_project]}
- name: approval
  call: {tool: workflow_action, polarion: {targets: [{maker: analyst, transition: {to: approved}}]}}
  expect: {effect: refuse, rules: [workflow.closes]}
- name: a bot as reviewer
  call: {tool: request_review, polarion: {users: [lead, bot-analyst]}}
  expect: {effect: refuse, rules: [polarion.names_bot]}
- name: its task
  call: {tool: add_hyperlink, polarion: {task: PU-9, targets: [{id: PU-9, type: aiTask}]}}
  expect: {effect: allow}
`}), check.Options{})
	if !report.OK() || len(report.Tests) != 11 {
		t.Error(text(t, report.WriteText))
	}
}

func TestATargetTakesItsDefaultsFromTheCall(t *testing.T) {
	for call, want := range map[string]string{
		"{tool: create_work_item, polarion: {targets: [{}]}}":                     `"create" "item" "PU" ""`,
		"{tool: extend_document, polarion: {targets: [{}]}}":                      `"body" "document" "PU" "_default/Document 1"`,
		"{tool: link_work_items, polarion: {targets: [{access: link_to}]}}":       `"link_to" "item" "PU" "PU-1"`,
		"{tool: read_document, polarion: {targets: [{kind: item, project: HR}]}}": `"read" "item" "HR" "HR-1"`,
	} {
		cases, err := check.ReadCases("c.yaml", []byte(polarionCase(call)))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, key := range []string{"access", "kind", "project", "id"} {
			value, _ := cases[0].Input.Find(ast.MustParseRef("input.polarion.targets[0]." + key)[1:])
			got = append(got, value.String())
		}
		equal(t, strings.Join(got, " "), want)
	}
}

func TestAMistakeInAPolarionCaseHasItsLine(t *testing.T) {
	target := func(tool, text string) string {
		return polarionCase("{tool: " + tool + ", polarion: {targets: [\n    {" + text + "}]}}")
	}
	for _, test := range []struct{ file, want string }{
		{polarionCase("{tool: update_feild}"), `c.yaml:11: there is no built-in tool "update_feild"; did you mean "update_field"?`},
		{polarionCase("{offer: coment}"), `c.yaml:11: there is no built-in tool "coment"; did you mean "comment"?`},
		{strings.Replace(polarionCase("{tool: comment}"), "work_item", "workitem", 1), `c.yaml:4: there is no built-in tool "create_workitem"`},
		{team + "- {name: a, expect: {effect: allow}, call: {tool: pay}}", `c.yaml:15: there is no built-in tool "pay"; did you mean "tracker__pay"?`},
		{polarionCase("{offer: comment, polarion: {}}"), `c.yaml:11: only a call of a Polarion tool has facts about Polarion`},
		{polarionCase("{tool: ask_human, polarion: {}}"), `c.yaml:11: only a call of a Polarion tool`},
		{polarionCase("{tool: comment, polarion: {users: [{id: a}]}}"), `c.yaml:11: expected text`},
		{target("comment", "typ: risk"), `c.yaml:12: unknown key "typ"; did you mean "type"?`},
		{target("comment", "access: field"), `c.yaml:12: "field" is not a kind of access; did you mean "fields"?`},
		{target("comment", "kind: page"), `c.yaml:12: "page" is not a kind of target; it can be item, document`},
		{target("comment", "maker: analist"), `c.yaml:12: "analist" is not an agent on the roster; did you mean "analyst"?`},
		{target("comment", "maker: lead"), `c.yaml:12: "lead" is not an agent on the roster; leave maker out for a person's work`},
		{target("comment", "transition: {to: open}"), `c.yaml:12: only a target whose access is workflow has a transition`},
		{target("workflow_action", "status: open"), `c.yaml:12: a workflow action needs transition: {to: …}`},
	} {
		if _, err := check.ReadCases("c.yaml", []byte(test.file)); err == nil {
			t.Errorf("no error; want %s", test.want)
		} else {
			contains(t, err.Error(), test.want)
		}
	}
}

func TestPolarionToolsExistForATeamWithPolarion(t *testing.T) {
	b := site(t, refusing(`input.tool in {"update_field", "update_feild"}`))
	tools := check.CatalogOf(roster.NewSnapshot(1, &roster.Roster{Team: roster.Team{Polarion: &roster.Polarion{}}}))
	equal(t, check.Warn(b, tools), onLine(4, `there is no tool "update_feild"; did you mean "update_field"?`))
	equal(t, len(check.Warn(b, check.CatalogOf(roster.NewSnapshot(1, new(roster.Roster))))), 2)
}

func TestTheToolingAndTheStockRulesAgreeOnPolarionTools(t *testing.T) {
	var names []ast.Value
	for _, b := range input.Builtins {
		if b.InPolarion() {
			names = append(names, ast.String(b.Name))
		}
	}
	slices.SortFunc(names, ast.Value.Compare)
	want := ast.NewArray()
	for _, name := range names {
		want = want.Append(ast.NewTerm(name))
	}
	got, _ := ast.MustInterfaceToValue(stock(t).Source.Data).Find(ast.MustParseRef("data.stock.polarion_tools")[1:])
	equal(t, got.String(), want.String())
}
