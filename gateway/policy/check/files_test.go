package check_test

import (
	"maps"
	"strings"
	"testing"

	"remit/gateway/policy/check"
)

func testFiles(t *testing.T, extra files) *check.Report {
	t.Helper()
	all := maps.Clone(stock(t).Files)
	maps.DeleteFunc(all, func(name string, _ []byte) bool { return strings.HasSuffix(name, "_test.rego") })
	for name, text := range extra {
		all[name] = []byte(text)
	}
	report, err := check.TestFiles(t.Context(), all, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, report.Revision, all.Digest())
	return report
}

func TestWhatDoesNotCompileIsReportedWithItsLine(t *testing.T) {
	report := testFiles(t, refusing("input.toool").and("site/more.rego", "package remit.site\n\n_x := http.send({})\n"))
	equal(t, report.OK(), false)
	contains(t, check.Problems(report.Problems).Error(), "site/more.rego:3: ", "http.send")

	report = testFiles(t, files{"site/data.yaml": "hold_hours: soon\nbranchs: []\n"})
	equal(t, len(report.Problems), 2)
	contains(t, report.Err().Error(), "did you mean branches?", "must be of type number")
}

func TestNoFileOrSettingIsSilentlyIgnored(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"site/x.REGO", "", "ends in .rego"},
		{"site/x.rego.txt", "", "ends in .rego"},
		{"site/Data.yaml", "", "only from data.yaml"},
		{"site/data.yaml.txt", "", "only from data.yaml"},
		{"site/limits.json", "", "only from data.yaml"},
		{"Site/data.yaml", "", "in lower case"},
		{"site/cases.yaml", "", "ends in _cases.yaml"},
		{"tests/merge-case.yml", "", "ends in _cases.yaml"},
		{"site/merge_cases.YAML", "", "ends in _cases.yaml"},
		{"site/x.rego", "# caf\xe9\npackage remit.site\n", "as UTF-8"},
		{"site/data.json", "\ufeff{}", "no byte order mark"},
		{"site/data.yaml", "hold_hours: 1\nhold_hours: 2\n", "already defined"},
		{"site/data.yaml", "hold_hours: 1\n---\nbranches: []\n", "after ---"},
		{"site/data.yaml", "- hold_hours: 1\n", "name: value"},
		{"site/data.yaml", "stock: {hold_hours: 1}\n", "under stock"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			report := testFiles(t, files{c.name: c.text})
			contains(t, check.Problems(report.Problems).Error(), c.name+": ", c.want)
		})
	}
}

func TestFilesSavedOnWindowsWork(t *testing.T) {
	saved := refusing(`input.tool in data.site.guarded`).
		and("site/data.yml", "---\nguarded: [tracker__pay]\n").
		and("team.yaml", "people: []\n").
		and("site/pay_cases.yml", team+"- {name: a, call: {tool: tracker__pay}, expect: {effect: refuse, rules: [site.x]}}\n")
	for name, text := range saved {
		saved[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	report := testFiles(t, saved)
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	equal(t, len(report.Tests), 1)
}
