package check_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"
	"pgregory.net/rapid"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
)

const everySortOfCase = team + `
- name: read
  call: &get {tool: tracker__get, args: {repo: acme/app}}
  expect: {effect: Allow, rules: [connection.read]}
- name: out of scope
  call: {<<: *get, args: {repo: acme/billing}}
  expect: {effect: refuse, rules: [scope.outside]}
- name: stopped in every way
  state: {retired: [analyst], ended: [analyst/PU], disabled: [tracker], reviews: {tracker__get: changed}}
  call: {offer: tracker__get}
  expect: {effect: refuse, rules: [engagement.inactive, agent.inactive, connection.inactive, connection.unreviewed]}
- name: standing
  state: {standing: {analyst/PU: [tracker__create]}}
  call: &create {tool: tracker__create, args: {repo: acme/app}}
  expect: {effect: allow, rules: [connection.standing]}
- name: one case's state does not reach the next
  call: *create
  expect: {effect: hold}
- name: approved
  call: {<<: *create, approval: {rules: [connection.approve], approvers: [{id: lead}]}}
  expect: {effect: allow, rules: [connection.approved]}
- name: denied and too fast
  call: {<<: *create, recent: 600, denial: {by: lead, note: no}}
  expect: {effect: refuse, including: [call.denied]}
- name: builtin
  call: {tool: check_held_call, held: {agent: analyst, project: PU}}
  expect: {effect: allow}
- name: unknown
  call: {tool: wiki__edit, origin: unknown}
  expect: {effect: refuse, rules: [tool.unknown]}
- name: operation
  caller: {person: lead}
  call: {operation: held.always, agent: analyst, project: PU, tool: tracker__create, held: {rules: [connection.approve]}}
  expect: {effect: allow, rules: [held.decider]}
- name: whole input
  input: {kind: person, person: {status: null}}
  expect: {effect: refuse, rules: [person.unknown]}
`

func TestCasesRunHoweverTheFileWasSaved(t *testing.T) {
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+everySortOfCase)))
	if err != nil {
		t.Fatal(err)
	}
	for name, file := range map[string]string{
		"plain":  everySortOfCase,
		"BOM":    "\uFEFF" + everySortOfCase,
		"CRLF":   strings.ReplaceAll(everySortOfCase, "\n", "\r\n"),
		"UTF-16": string(wide),
	} {
		report := run(t, site(t, files{"site/a_cases.yaml": file}), check.Options{})
		if !report.OK() || len(report.Tests) != 11 || report.Tests[1].Line != 19 {
			t.Errorf("%s: %v, with %+v", name, report.Err(), report.Tests)
		}
	}
}

func TestACaseKeepsItsArgumentsAndTime(t *testing.T) {
	in := readCase(t, `call: {tool: tracker__pay, time: 2030-06-01T01:00:00+02:00,
    args: {id: 123456789012345678901234567890, price: 1.10, day: 2030-06-01, zip: "007", list: [null, True, no]}}`).Input
	for path, want := range map[string]string{
		"input.now":  `"2030-05-31T23:00:00Z"`,
		"input.args": `{"day": "2030-06-01", "id": 123456789012345678901234567890, "list": [null, true, "no"], "price": 1.10, "zip": "007"}`,
	} {
		got, err := in.Find(ast.MustParseRef(path)[1:])
		if err != nil {
			t.Fatal(err)
		}
		equal(t, got.String(), want)
	}
}

func TestAMistakeInACaseHasItsLine(t *testing.T) {
	const start, get = team + "- name: a\n  expect: {effect: allow}\n", "  call: {tool: tracker__get}\n"
	for _, test := range []struct{ file, want string }{
		{"", `c.yaml: expected the keys roster and cases`},
		{team, `c.yaml:14: the file has no cases`},
		{start + get + "---\ncases: []", `c.yaml:18: a second YAML document`},
		{start + "\tcall: {}", `c.yaml:17: not valid YAML`},
		{start + get + get, `c.yaml:18: mapping key "call" already defined at line 17`},
		{start + "  call: &a {args: {a: *a}}", `contains itself`},
		{strings.Replace(start+get, "scope: [acme", "scop: [acme", 1), `c.yaml:11: unknown key "scop"`},
		{strings.Replace(start+get, "supervisor: lead", "supervisor: led", 1), `c.yaml:10: engagement analyst/PU: supervisor`},
		{start + get + "  expcet: 1", `c.yaml:18: unknown key "expcet"; did you mean "expect"?`},
		{start + "  call:\n    tool: tracker__get\n    arg: {}", `c.yaml:19: unknown key "arg"; did you mean "args"?`},
		{start + "  call: {tool: tracker__get, recent: many}", `c.yaml:17: expected a whole number here`},
		{start + "  call: {tool: tracker__get, args: [1]}", `c.yaml:17: args: `},
		{start + "  call: {tool: tracker__get, args: {id: 1, ID: 2}}", `c.yaml:17: args: `},
		{start + "  call: {tool: tracker__get, args: {id: 007}}", `c.yaml:17: 007 can be read in more than one way`},
		{start + "  call: {tool: tracker__get, time: 2030-01-01 09:00}", `c.yaml:17: "2030-01-01 09:00" is not a time with its zone`},
		{start + "  call: {tool: traker__get}", `c.yaml:17: "traker__get" is not <connection>__<tool> for a connection on the roster; did you mean "tracker"?`},
		{"caller: {agent: analyst, project: PU}\ncases:\n- name: a\n  expect: {effect: allow}\n" + get, `c.yaml:5: "tracker__get" needs the connection tracker under roster:`},
		{start + "  call: {kind: wbe}", `c.yaml:17: "wbe" is not a kind; did you mean "web"?`},
		{start + "  call: {}", `c.yaml:17: the call needs a tool, an offer, an operation, a model, git, web, a resource, a prompt or kind: run`},
		{start + "  call: {offer: tracker__get, args: {}}", `c.yaml:17: an offer takes no tool, operation or args`},
		{start + "  call: {operation: team.read}", `c.yaml:17: an operation needs caller: {person: …}`},
		{start + get + "  caller: {person: lead}", `c.yaml:17: the call needs caller: {agent: …, project: …}`},
		{start + get + "  state: {paused: [analyst]}", `c.yaml:18: "analyst" is not on the roster`},
		{start + get + "  state: {reviews: {tracker__get: chnged}}", `c.yaml:18: "chnged" is not the status of a review; did you mean "changed"?`},
		{start + get + "  state: {standing: {analyst/PU: [create]}}", `c.yaml:18: "create" is not on the roster`},
		{start + get + "  input: {}", `c.yaml:18: a case with an input takes no call`},
		{start + "  input:\n    agent:\n      stauts: active", `c.yaml:19: input.agent has no member "stauts"; did you mean "status"?`},
		{start, `c.yaml:15: the case needs a call or an input`},
		{team + "- expect: {effect: allow}\n" + get, `c.yaml:15: the case needs a name`},
		{team + "- name: a\n" + get + "  expect: {effect: deny}", `c.yaml:17: "deny" is not an effect; it can be allow, hold, refuse`},
	} {
		if _, err := check.ReadCases("c.yaml", []byte(test.file)); err == nil {
			t.Errorf("no error; want %s", test.want)
		} else {
			contains(t, err.Error(), test.want)
		}
	}
}

func TestARecordedDecisionBecomesACaseThatPasses(t *testing.T) {
	const stored = `{"kind":"tool","origin":"unknown","call":{"scope":{"named":[]}},
		"args":{"<<":{"a":1},"big":[12345678901234567890123,1e400,-0],"texts":["1e400","007","true","~",""," \n\tx\n"]}}`
	want, err := policy.ParseInput([]byte(stored))
	if err != nil {
		t.Fatal(err)
	}
	file, err := check.CaseFor("from the ledger: 7", []byte(stored), stock(t).WithTimeout(time.Minute).DecideValue(t.Context(), want, nil))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(file), "expect: {effect: refuse, rules: [agent.inactive, ")
	report := run(t, site(t, files{"site/a_cases.yaml": string(file)}), check.Options{})
	if !report.OK() || len(report.Tests) != 1 {
		t.Fatalf("%v, for:\n%s", report.Err(), file)
	}
	cases, _ := check.ReadCases("a", file)
	equal(t, cases[0].Input.String(), want.String())

	timedOut := policy.Decision{Effect: policy.Refuse, Findings: []policy.Finding{{Rule: policy.RuleTimeout}}}
	if _, err := check.CaseFor("late", []byte(stored), timedOut); err == nil {
		t.Error("a timeout became a case, which could not pass")
	}
}

func TestAnyTextSurvivesInACase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := map[string]string{rapid.String().Draw(t, "key"): rapid.String().Draw(t, "value")}
		stored, _ := json.Marshal(map[string]map[string]string{"args": args})
		file, err := check.CaseFor("a", stored, policy.Decision{Effect: policy.Refuse})
		if err != nil {
			t.Fatal(err)
		}
		cases, err := check.ReadCases("a", file)
		if want, _ := policy.ParseInput(stored); err != nil || cases[0].Input.Compare(want) != 0 {
			t.Fatalf("%v, for:\n%s", err, file)
		}
	})
}
