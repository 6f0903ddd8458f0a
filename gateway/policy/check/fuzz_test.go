package check_test

import (
	"errors"
	"testing"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
)

func FuzzACaseIsReadOrItsProblemIsNamed(f *testing.F) {
	for _, call := range []string{
		`{tool: tracker__get, args: {repo: acme/app, n: 1e3}, past: {websites: {hosts: [a.example]}}, time: "2030-01-11T09:00:00+01:00"}`,
		`{<<: [&a {web: "https://a.example/"}, *a], work: {mode: chat}}`,
		`{tool: update_field, polarion: {targets: [{type: risk}], users: [lead]}}`,
		`{operation: held.approve, git: {repository: acme/app, refs: [main, {name: b}]}}`,
	} {
		f.Add("- {name: a, expect: {effect: allow}, state: {paused: [analyst/PU]}, call: " + call + "}")
	}
	f.Add("- {name: a, expect: {effect: Hold, rules: [a]}, input: {kind: tool, args: {a: [null]}}}")
	f.Fuzz(func(t *testing.T, text string) {
		cases, err := check.ReadCases("c.yaml", []byte(team+text))
		if problems, named := errors.AsType[check.Problems](err); err != nil && (!named || len(problems) == 0 || problems[0].File != "c.yaml") {
			t.Fatalf("an error that is no problem of the file: %v", err)
		}
		for _, c := range cases { // each input survives being written as a case of its own
			stored, err := check.JSON(c.Input)
			if err != nil {
				t.Fatal(err)
			}
			file, err := check.CaseFor("again", stored, policy.Decision{Effect: policy.Allow, Findings: []policy.Finding{{Rule: "a"}}})
			if err != nil {
				t.Fatal(err)
			}
			if again, err := check.ReadCases("again.yaml", file); err != nil || again[0].Input.Compare(c.Input) != 0 {
				t.Fatalf("%v became\n%s\n%v", c.Input, file, err)
			}
		}
	})
}
