package check_test

import (
	"os"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
)

func TestACaseStatesItsPastInBrief(t *testing.T) {
	t.Parallel()
	const nothing = `"polarion": false, "git": false, "web": false, "connections": []`
	for written, want := range map[string]string{
		`{}`: `{"read": {` + nothing + `}, "websites": {"hosts": [], "more": false}, "same_tool": {"task": 0, "hour": 0}, "tools": []}`,
		`{websites: {hosts: [B.example., a.example]}, same_tool: {hour: 3}}`: `{
			"read": {"polarion": false, "git": false, "web": true, "connections": []}, "websites": {"hosts": ["a.example", "b.example"], "more": false},
			"same_tool": {"task": 0, "hour": 3}, "tools": [{"name": "tracker__get", "task": 0, "hour": 3}]}`,
		`{read: {web: true}, tools: [{name: tracker__get, task: 2, hour: 5}, {name: comment, task: 1}]}`: `{
			"read": {"polarion": true, "git": false, "web": true, "connections": ["tracker"]}, "websites": {"hosts": [], "more": true},
			"same_tool": {"task": 2, "hour": 5}, "tools": [{"name": "comment", "task": 1, "hour": 0}, {"name": "tracker__get", "task": 2, "hour": 5}]}`,
	} {
		got, _ := readCase(t, "call: {tool: tracker__get, past: "+written+"}").Input.Find(ast.Ref{ast.StringTerm("past")})
		equal(t, got.String(), ast.MustParseTerm(want).String())
	}
	reported(t, team, map[string]string{
		`call: {tool: tracker__get, past: {read: {connections: [trakcer]}}}`:               `no connection "trakcer" on the roster; did you mean`,
		`call: {tool: tracker__get, past: {websites: {hosts: ["https://a.example/"]}}}`:    "is not a host",
		`call: {tool: tracker__get, past: {tools: [{name: coment}]}}`:                      `no built-in tool "coment"`,
		`call: {tool: tracker__get, past: {same_tool: {}, tools: [{name: tracker__get}]}}`: "same_tool is for",
		`call: {offer: tracker__get, past: {}}`:                                            "has no past",
	})
}

func TestAnExplanationSaysWhenThePastIsNotKnown(t *testing.T) {
	t.Parallel()
	b := site(t, refusing(`input.kind == "tool"; input.past.read.web`))
	explain := func(written string) string {
		var text strings.Builder
		if err := check.Explain(t.Context(), b, readCase(t, written).Input).WriteText(&text); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	const caveat = "this input lacks what they read"
	contains(t, explain(`input: {kind: tool, past: {tools: []}}`), caveat)
	known := explain(`call: {tool: tracker__pay, past: {read: {web: true}}}`)
	contains(t, known, "input.past.read.web = true")
	equal(t, strings.Contains(known+explain(`call: {offer: tracker__pay}`), caveat), false)
}

func TestTheExamplesInTheDocsPassBesideThoseOfANewBundle(t *testing.T) {
	t.Parallel()
	examples := files{}
	for _, folder := range []string{"site", "../../../docs/examples/site"} {
		found, err := policy.ReadFS(os.DirFS(folder))
		if err != nil {
			t.Fatal(err)
		}
		for name, text := range found {
			examples[policy.SiteFolder+name] = string(text)
		}
	}
	report := run(t, site(t, examples), check.Options{})
	var text strings.Builder
	if _ = report.WriteText(&text); !report.OK() || len(report.Warnings) > 0 || len(report.Tests) < 30 {
		t.Error(text.String())
	}
}

func TestAProblemHasItsLineUnderKeysInAnotherLetterCase(t *testing.T) {
	t.Parallel()
	reported(t, strings.Replace(team, "cases:", "Cases:", 1), map[string]string{
		`Call: {Tool: tracker__get, Past: {Tools: [{Name: coment}]}}`: `no built-in tool "coment"`,
	})
}
