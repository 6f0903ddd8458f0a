package check_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
)

func stock(t testing.TB) *policy.Bundle {
	b, err := policy.Stock()
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// files maps paths to their text.
type files map[string]string

// site returns the stock rules and some more files. The stock tests are left
// out, so that a report is about those files alone.
func site(t testing.TB, extra files) *policy.Bundle {
	all := maps.Clone(stock(t).Files)
	maps.DeleteFunc(all, func(name string, _ []byte) bool { return strings.HasSuffix(name, "_test.rego") })
	return load(t, all, extra)
}

func load(t testing.TB, base policy.Files, extra files) *policy.Bundle {
	t.Helper()
	all := maps.Clone(base)
	for name, text := range extra {
		all[name] = []byte(text)
	}
	b, err := policy.Load(all)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// refusing returns a site with one rule, whose body starts on line 4.
func refusing(body string) files {
	return files{"site/rules.rego": "package remit.site\n\n" +
		`refuse contains {"rule": "site.x", "reason": "no"} if {` + "\n" + body + "\n}\n"}
}

func (f files) and(name, text string) files {
	f[name] = text
	return f
}

// team is the start of a file of cases, whose first case is then on line 15.
const team = `roster:
  people: [{id: lead}, {id: visitor, projects: [PU]}]
  connections:
    - id: tracker
      url: https://mcp.example.com
      scope: ["{repo}"]
      tools: {get: read, pay: {policy: read, scope: []}, create: approve}
  agents: [{id: analyst, connections: [tracker]}]
  engagements:
    - {agent: analyst, project: PU, supervisor: lead,
       connections: {tracker: {scope: [acme/app]}}}
caller: {agent: analyst, project: PU}

cases:
`

func readCase(t testing.TB, text string) check.Case {
	t.Helper()
	cases, err := check.ReadCases("a_cases.yaml", []byte(team+"- name: a\n  expect: {effect: allow}\n  "+text))
	if err != nil {
		t.Fatal(err)
	}
	return cases[0]
}

func run(t testing.TB, b *policy.Bundle, opts check.Options) *check.Report {
	t.Helper()
	report, err := check.Test(t.Context(), b, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("(-want +got):\n%s", difference)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// oneCase reads a file of cases that ends in one with some keys.
func oneCase(start, keys string) ([]check.Case, error) {
	return check.ReadCases("c.yaml", []byte(start+"- {name: a, expect: {effect: allow}, "+keys+"}"))
}

// decidedBy holds each written case to the one stock rule that decides it.
func decidedBy(t *testing.T, start string, rules map[string]string) {
	t.Helper()
	b := stock(t).WithTimeout(time.Minute)
	for written, rule := range rules {
		if cases, err := oneCase(start, written); err != nil {
			t.Errorf("%s: %v", written, err)
		} else if got := b.DecideValue(t.Context(), cases[0].Input, nil).Findings; len(got) != 1 || got[0].Rule != rule {
			t.Errorf("%s is decided by %v, want %s alone", written, got, rule)
		}
	}
}

// reported holds each written case to a part of its error, which has the case's line.
func reported(t *testing.T, start string, wants map[string]string) {
	t.Helper()
	for written, want := range wants {
		if _, err := oneCase(start, written); err == nil {
			t.Errorf("%s: no error; want %s", written, want)
		} else {
			contains(t, err.Error(), fmt.Sprintf("c.yaml:%d: ", strings.Count(start, "\n")+1), want)
		}
	}
}
