package check_test

import (
	"context"
	"encoding/xml"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/policy/check"
)

func failing(t *testing.T) *check.Report {
	return run(t, site(t, refusing(`input.kind == "tol"`).and("site/a_test.rego", `package remit.site_test

test_passes if true

todo_test_later if false

test_compares if {
	print("looking")
	count([1]) == 2
}

test_each[n] if {
	some n in ["a", "b"]
	n == "a"
}

test_errs if not to_number("x")

test_loops if every n in [1, 2] { n == 1 }
`).and("site/a_cases.yaml", team+`- name: "a \e[31m read"
  call: {tool: tracker__pay}
  expect: {effect: hold, including: [site.x]}
`)), check.Options{MinCoverage: 100, Mutate: true})
}

func TestAReportSaysWhatFailedAndWhy(t *testing.T) {
	report := failing(t)
	contains(t, text(t, report.WriteText),
		`error: site/rules.rego:4: input.kind is never "tol"`,
		"failed: site/a_test.rego:7: test_compares\n  line 9: 1 is not 2\n  printed: looking\n",
		"failed: site/a_test.rego:12: test_each\n  fails for [b]\n  line 14: \"b\" is not \"a\"\n",
		"failed: site/a_test.rego:17: test_errs\n  site/a_test.rego:17: eval_builtin_error: to_number",
		"failed: site/a_test.rego:19: test_loops\n  line 19: 2 is not 1\n",
		`failed: site/a_cases.yaml:15: a \x1b[31m read`+"\n  expected hold including site.x, got allow (connection.read)\n",
		"never fired: site/rules.rego:3: site.x\n",
		"never reached: site/rules.rego: lines [3 4]\n",
		"tests      1 passed, 5 failed, 1 skipped\n",
		"below the minimum of 100%\nFAIL",
	)
	equal(t, report.Err().Error(), `site/rules.rego:4: input.kind is never "tol"; did you mean "tool"?; `+
		"site/a_test.rego:7: test_compares failed: line 9: 1 is not 2; site/a_test.rego:12: test_each failed: fails for [b]; and 4 more")
	if report.Mutation != nil {
		t.Error("mutation ran although tests fail, so every mutant would count as noticed")
	}
}

func TestAReportForMachines(t *testing.T) {
	report := failing(t)
	var junit struct {
		Suite struct {
			Tests    int      `xml:"tests,attr"`
			Failures int      `xml:"failures,attr"`
			Details  []string `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(text(t, report.WriteJUnit)), &junit); err != nil {
		t.Fatal(err)
	}
	equal(t, []int{junit.Suite.Tests, junit.Suite.Failures}, []int{9, 7}) // coverage and lint among them
	contains(t, strings.Join(junit.Suite.Details, "\n"), "1 is not 2", "below the minimum", "is never")

	encoded, err := json.Marshal(report)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(encoded), `{"name":"test_compares","file":"site/a_test.rego","line":7,"status":"failed",`)
}

func TestWhatDoesNotRunFailsTheReport(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"a test that reaches for the clock": {
			files{"site/a_test.rego": "package a_test\n\ntest_a if time.now_ns() > 0"},
			"site/a_test.rego:3: undefined function time.now_ns",
		},
		"cases that cannot be read": {files{"site/a_cases.yml": "case: []"}, `site/a_cases.yml:1: unknown key "case"`},
		"a refusal that is only an error": {
			refusing("1 / 0").and("site/a_cases.yaml", team+"- {name: a, call: {tool: tracker__pay}, expect: {effect: refuse}}"),
			"expected refuse, got refuse (policy.error)",
		},
	} {
		if err := run(t, site(t, test.files), check.Options{}).Err(); err == nil {
			t.Errorf("%s passed", name)
		} else {
			contains(t, err.Error(), test.want)
		}
	}
}

func TestAWarningDoesNotFailTheReport(t *testing.T) {
	report := run(t, site(t, refusing(`input.tool == "gone"`)), check.Options{Tools: check.Catalog{}})
	contains(t, text(t, report.WriteText), `warning: site/rules.rego:4: there is no tool "gone"`, "PASS")
}

func TestACancelledRunHasNoReport(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if report, err := check.Test(ctx, stock(t), check.Options{}); report != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got a report: %t, and %v", report != nil, err)
	}
}

func TestSamplesAreTheDistinctInputsOfTestsAndCases(t *testing.T) {
	samples, err := check.Samples(t.Context(), site(t, refusing(`input.kind == "offer"`).and("site/a_test.rego", `package remit.site_test

decide(kind) := d if d := data.remit.decision with input as {"kind": kind}

test_a if decide("tool") != decide("web")

test_b if {
	decide("tool")
	data.remit.decision with input as {"kind": "git"} with input.project as "PU"
}
`).and("site/a_cases.yaml", `cases: [{name: c, input: {kind: run}, expect: {effect: allow}}]`)))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range samples {
		got = append(got, s.Origin+" "+s.Input.String())
	}
	equal(t, got, []string{
		`site/a_cases.yaml: c {"kind": "run"}`,
		`site/a_test.rego: test_a {"kind": "tool"}`,
		`site/a_test.rego: test_a {"kind": "web"}`,
		`site/a_test.rego: test_b {"kind": "git", "project": "PU"}`,
	})
}
