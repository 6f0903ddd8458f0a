package check_test

import (
	"bytes"
	"flag"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"remit/gateway/policy/check"
	"remit/gateway/roster"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

func TestStockTestsPassAndFireEveryRule(t *testing.T) {
	tools := check.CatalogOf(roster.NewSnapshot(1, new(roster.Roster)))
	report := run(t, stock(t), check.Options{MinCoverage: 100, Tools: tools})
	if !report.OK() || len(report.Warnings) > 0 || len(report.Coverage.Unreached) > 0 {
		t.Error(text(t, report.WriteText))
	}
}

func TestNoSiteBreaksTheStockTests(t *testing.T) {
	b := load(t, stock(t).Files, files{
		"site/rules.rego": `package remit.site

refuse contains finding("site.everything")

refuse contains finding("site.offers") if input.kind == "offer"

hold contains finding("site.broken") if 1 / 0

finding(id) := {"rule": id, "reason": "no"}
`,
		"site/data.yaml": "{calls_per_minute: 0, branches: [], hold_hours: 1, admin_operations: [], projects: {PU: {member_operations: []}}}",
	})
	if err := run(t, b, check.Options{}).Err(); err != nil {
		t.Error(err)
	}
}

// The Rego tests have to stand in for a site, so this one has a real one.
func TestAToolThatASiteHidesNeverRuns(t *testing.T) {
	report := run(t, site(t, refusing(`input.kind in {"offer", "tool"}; not input.call`).and("site/a_cases.yaml", team+`
- {name: hidden, call: {offer: tracker__pay}, expect: {effect: refuse, rules: [site.x]}}
- {name: refused, call: {tool: tracker__pay}, expect: {effect: refuse, rules: [site.x]}}
`)), check.Options{})
	if !report.OK() || len(report.Tests) != 2 {
		t.Error(text(t, report.WriteText))
	}
}

func TestEveryStockRuleIsDescribed(t *testing.T) {
	seen := map[string]bool{}
	for _, rule := range check.Catalogue(stock(t)) {
		if rule.Description == "" || seen[rule.ID] {
			t.Errorf("%s:%d: %s needs an id of its own and a METADATA description", rule.File, rule.Line, rule.ID)
		}
		seen[rule.ID] = true
	}
	samples, err := check.Samples(t.Context(), stock(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range samples {
		for _, finding := range stock(t).WithTimeout(time.Minute).DecideValue(t.Context(), sample.Input, nil).Findings {
			if !seen[finding.Rule] {
				t.Fatalf("%s is decided by %s, which the catalogue lacks", sample.Origin, finding.Rule)
			}
		}
	}
}

func TestGeneratedDocsAreCurrent(t *testing.T) {
	for name, write := range map[string]func(io.Writer) error{
		"policy-input.md": check.InputReference,
		"policy-rules.md": func(w io.Writer) error { return check.WriteCatalogue(w, check.Catalogue(stock(t))) },
	} {
		path, want := filepath.Join("..", "..", "..", "docs", name), text(t, write)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("docs/%s is stale (%v); run: go test ./gateway/policy/check -run Docs -update", name, err)
		}
	}
}

func text(t testing.TB, write func(io.Writer) error) string {
	var b bytes.Buffer
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}
