package check_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
)

const largePayment = team + `- name: large
  call: {tool: tracker__pay, args: {lines: [{amount: 500}]}}
  expect: {effect: refuse, rules: [site.x]}
`

func TestFailOpenNamesTheFieldAndTheRule(t *testing.T) {
	trusting := refusing(`input.args.lines[_].amount > 100`).and("site/a_cases.yaml", largePayment)
	report := run(t, site(t, trusting), check.Options{FailOpen: true})
	var fields []string
	for _, gap := range report.FailOpen.Gaps {
		fields = append(fields, gap.Field)
	}
	equal(t, fields, []string{"input.args", "input.args.lines", "input.args.lines[_]", "input.args.lines[_].amount"})
	contains(t, text(t, report.WriteText), "FAIL",
		"fails open: site.x lets a call through when input.args.lines[_].amount is missing or null or false (site/a_cases.yaml: large)")

	wary := refusing(`input.tool == "tracker__pay"; not _small`).and("site/a_cases.yaml", largePayment)
	wary["site/rules.rego"] += "_small if { is_number(input.args.lines[0].amount); input.args.lines[0].amount <= 100 }"
	if err := run(t, site(t, wary), check.Options{FailOpen: true}).Err(); err != nil {
		t.Error(err)
	}
}

func TestMutantsBreakOneThingEach(t *testing.T) {
	b := site(t, refusing("input.tool in {\"a\", \"b\"}\nn := input.args.n\nn > data.site.most * 2").
		and("site/data.yaml", "most: 1.5\nlist: [a]\n").and("site/more/data.json", `{"on": true}`))
	var got []string
	revisions := map[string]bool{b.Revision: true}
	for m := range check.Mutants(b) {
		if !strings.HasPrefix(m.File, policy.SiteFolder) {
			continue
		}
		got = append(got, m.String())
		broken, err := m.Bundle()
		if err != nil {
			t.Fatalf("%v: %v", m, err)
		}
		if again, err := policy.Load(broken.Files); err != nil || revisions[again.Revision] {
			t.Fatalf("%v: its files are not a bundle of their own: %v", m, err)
		}
		revisions[broken.Revision] = true
	}
	equal(t, got, []string{
		`site/data.yaml:1: data.site.most: change 1.5 to 2.5`,
		`site/data.yaml:2: data.site.list: drop "a" from the list`,
		`site/more/data.json:1: data.site.more.on: change true to false`,
		`site/rules.rego:3: site.x: drop the rule`,
		`site/rules.rego:3: site.x: change "site.x" to "site.xx"`,
		`site/rules.rego:4: site.x: drop the condition input.tool in {"a", "b"}`,
		`site/rules.rego:4: site.x: negate the condition input.tool in {"a", "b"}`,
		`site/rules.rego:6: site.x: drop the condition n > data.site.most * 2`,
		`site/rules.rego:6: site.x: negate the condition n > data.site.most * 2`,
		`site/rules.rego:4: site.x: drop "a" from the set`,
		`site/rules.rego:4: site.x: drop "b" from the set`,
		`site/rules.rego:6: site.x: change > to >= in n > data.site.most * 2`,
		`site/rules.rego:6: site.x: change 2 to 3`,
	})
}

func TestMutationSeparatesRealSurvivorsFromHarmlessOnes(t *testing.T) {
	b := site(t, refusing("input.args.amount > 100").and("site/data.yaml", "unused: 1").and("site/a_cases.yaml", team+`
- {name: over, call: {tool: tracker__pay, args: {amount: 101}}, expect: {effect: refuse, rules: [site.x]}}
- {name: under, call: {tool: tracker__pay, args: {amount: 5}}, expect: {effect: allow}}
`))
	report := run(t, b, check.Options{Mutate: true, SiteOnly: true})
	m := report.Mutation
	if report.OK() || m.Noticed != 5 || len(m.Survivors) != 1 || len(m.NoDifference) != 1 {
		t.Fatal(text(t, report.WriteText))
	}
	equal(t, m.NoDifference[0].Rule, "data.site.unused")
	contains(t, m.Survivors[0].String(), "site/rules.rego:4: site.x: change > to >= in input.args.amount > 100: ", "becomes refuse")
	contains(t, string(m.Survivors[0].Input), `"amount":100`)

	encoded, err := json.Marshal(m.Survivors[0])
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(encoded), `{"file":"site/rules.rego","line":4,"rule":"site.x",`, `"input":{"`)
}

// Facts that a decision does not read are passed over, so no way of reading one may go unseen.
func TestFailOpenSeesEveryWayToReadAFact(t *testing.T) {
	for _, body := range []string{
		`object.get(input, ["args", "lines"], []) != []`,
		`all := input; all.args.lines`,
		`some key in ["args"]; input[key].lines`,
		`count([line | some line in input.args.lines]) > 0`,
		`$"{input.args.lines[0].amount}" == "500"`,
		`input.args.n with input.args.n as input.args.lines`,
		`every line in input.args.lines { line.amount > 100 }`,
	} {
		report := run(t, site(t, refusing(body).and("site/a_cases.yaml", largePayment)), check.Options{FailOpen: true})
		contains(t, text(t, report.WriteText), "lets a call through when input.args.lines is missing")
	}
}
