package roster_test

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway/roster"
)

func TestAPatternFitsAWholeValueHoweverAServerEvensItOut(t *testing.T) {
	for value, want := range map[string]bool{
		"submit": true, "SUBMIT": true, "\tSubmit\n": true, "\u00a0submit": true, "ſubmıt": true, "merge": true,
		"": false, "submit_pending": false, "unmerge": false, "x\nmerge": false,
	} {
		if got := roster.Pattern("submit|MERGE").Matches(value); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}

func withTool(terms string) string {
	return "connections:\n  - id: c\n    command: [x]\n    tools:\n      look: read\n      write: " + terms + "\n"
}

func TestTermsThatCouldFailOpenAreRejected(t *testing.T) {
	for terms, want := range map[string]string{
		`{policy: read, act: marge}`:                                                      `did you mean "merge"`,
		`{policy: read, act: }`:                                                           "blank",
		`{policy: read, when: [{if: {a: "x)|(y"}, policy: block}]}`:                       "not a regular expression",
		`{policy: read, when: [{if: {a: ""}, policy: block}]}`:                            "a pattern is empty",
		`{policy: read, when: [{if: , policy: block}]}`:                                   "blank",
		`{policy: read, when: [{if: {a: x}}]}`:                                            `"policy" is missing`,
		`{policy: read, when: [{policy: read}, {if: {a: x}, policy: block}]}`:             "must be the last case",
		`{policy: read, when: [{if: {a: x}, policy: approve, always: true}]}`:             "can only rule a standing approval out",
		`{policy: approve, pin: {tool: look}}`:                                            "the paths in its result",
		`{policy: approve, when: [{policy: approve, pin: {tool: write, paths: [head]}}]}`: "with the policy read",
		"read\n    forbid: [{arguments: [], matching: x, why: no}]":                       "at least one argument",
	} {
		_, err := roster.Parse("team.yaml", []byte(withTool(terms)))
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.HasPrefix(got, "team.yaml:") {
			t.Errorf("%s: got %s, want a line and %q", terms, got, want)
		}
	}
}

func TestAChangeToOneCaseCannotHideAnother(t *testing.T) {
	var teams []*roster.Team
	for _, policy := range []string{"block", "READ"} {
		file, err := roster.Parse("team.yaml", []byte(withTool(fmt.Sprintf(
			`{policy: block, when: [{if: {a: x}, policy: %s, why: %s}, {if: {a: y}, policy: %[1]s}]}`, policy, strings.Repeat("long ", 60)))))
		if err != nil {
			t.Fatal(err)
		}
		teams = append(teams, &file.Team)
	}
	const want = "[~ connection c tools.write.when.0.policy: block → read ~ connection c tools.write.when.1.policy: block → read]"
	if got := fmt.Sprint(roster.Diff(teams[0], teams[1])); got != want {
		t.Errorf("got %s", got)
	}
}
