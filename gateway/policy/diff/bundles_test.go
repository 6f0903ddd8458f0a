//go:build !race

// Each of these makes a whole search. The race detector watches the one in report_test.go.

package diff_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/policy/diff"
	"remit/gateway/policy/diff/internal/draft"
)

func TestTheGeneratorReachesEveryStockRule(t *testing.T) {
	t.Parallel()
	stock := bundle(t, nil)
	r := report(t, stock, stock, diff.Options{})
	for _, s := range must(check.Samples(t.Context(), must(policy.Stock()))) {
		for _, rule := range policy.Rules(stock.DecideValue(t.Context(), s.Input, nil).Findings) {
			if slices.Contains(r.Coverage.Unreached, rule) && draft.Plausible(s.Input) {
				t.Errorf("%s reaches %s, and the generator does not", s.Origin, rule)
			}
		}
	}
	if !strings.Contains(text(r), "nothing is decided differently") || !strings.Contains(text(r), "no proof") {
		t.Error(text(r))
	}
}

func TestARewriteChangesOnlyTheText(t *testing.T) {
	t.Parallel()
	before := bundle(t, map[string]string{"site/a.rego": `package remit.site
hold contains {"rule": "site.big", "reason": "big"} if { some f in input.args.files; _big(f) }
_big(file) if file.size > 10
`})
	after := bundle(t, map[string]string{"site/b.rego": `package remit.site

import input.args

# METADATA
# description: Big files wait.
hold contains {
	"reason": "big", # for the agent
	"rule": "site.big",
} if {
	some each in args.files
	_big(each)
}
`, "site/c.rego": "package remit.site\n\n_big(f) if {\n\tf.size > 10\n}\n"})
	r := report(t, before, after, diff.Options{})
	if len(r.Rules)+len(r.Data)+len(r.Widenings)+len(r.Narrowings)+len(r.OtherRules) > 0 || len(r.Files) != 3 {
		t.Error(text(r))
	}
}

func TestRulesAndDataThatChangedAreListed(t *testing.T) {
	t.Parallel()
	before, after := sides(t, `refuse contains {"rule": "site.«gone¦new»", "reason": "r"} if _big
_big if input.args.n > «1¦2»
HOLD if input.tool in data.site.tools
---
tools: [a, «b¦c»]
«¦projects: {PU: {hold_hours: 1}}»`)
	r := report(t, before, after, diff.Options{})
	rules := []diff.RuleChange{
		{Action: "change", Rule: "site._big", File: "site/rules.rego", Line: 6},
		{Action: "remove", Rule: "site.gone", File: "site/rules.rego", Line: 5},
		{Action: "add", Rule: "site.new", File: "site/rules.rego", Line: 5},
	}
	data := []diff.DataChange{
		{Path: "data.site.projects.PU.hold_hours", Removed: []string{}, Added: []string{"1"}},
		{Path: "data.site.tools", Removed: []string{`"b"`}, Added: []string{`"c"`}},
	}
	if d := cmp.Diff(rules, r.Rules) + cmp.Diff(data, r.Data); d != "" {
		t.Error(d)
	}
}

func TestANewSiteRuleChangesNoStockRule(t *testing.T) {
	t.Parallel()
	before, after := sides(t, `«¦HOLD if { some target in input.polarion.targets; target.type == "risk" }»`)
	r := report(t, before, after, diff.Options{})
	if len(r.Rules) != 1 || r.Rules[0].Rule != "site.x" || r.Widens() || len(r.Narrowings) == 0 {
		t.Error(text(r))
	}
}

func TestARosterGivesExamplesItsOwnNames(t *testing.T) {
	t.Parallel()
	before, after := sides(t, "HOLD if input.args.n > «1¦2»")
	r := report(t, before, after, diff.Options{Roster: snapshot(t, 1, team)})
	if !r.Widens() || !strings.Contains(r.Widenings[0].Example.Facts.String(), `tool="tracker__`) {
		t.Error(text(r))
	}
}

func TestAWideningOnInputsThatTheGatewayNeverBuildsIsMarked(t *testing.T) {
	t.Parallel()
	before, after := sides(t, `REFUSE if { input.operation == "secret.set"«¦; input.kind == "person"» }`)
	r := report(t, before, after, diff.Options{})
	if !r.Widens() || !r.Widenings[0].Example.Implausible || !strings.Contains(text(r), "does not build today") {
		t.Error(text(r))
	}
}

func TestAFailureIsNeverAnEmptyReport(t *testing.T) {
	t.Parallel()
	stock := bundle(t, nil)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := diff.Bundles(cancelled, stock, stock, diff.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	errLost := errors.New("connection lost")
	ledger := func(yield func(diff.Sample, error) bool) { yield(diff.Sample{}, errLost) }
	if _, err := diff.Bundles(t.Context(), stock, stock, diff.Options{Ledger: ledger}); !errors.Is(err, errLost) {
		t.Errorf("a broken ledger: %v", err)
	}
}

func TestBundleAndRosterChangeTogether(t *testing.T) {
	t.Parallel()
	before, after := sides(t, `HOLD if input.tool == "«tracker__other¦tracker__delete_repo»"`)
	r := report(t, before, after, diff.Options{OldRoster: snapshot(t, 1, team), Roster: edited(t, "delete_repo: block", "delete_repo: read")})
	for _, want := range []string{"tool tracker__delete_repo: refuse → hold connection.block", ": hold → allow site.x"} {
		if !slices.Contains(headings(r.Widenings), want) {
			t.Errorf("want the widening %q:\n%s", want, text(r))
		}
	}
	checkExamples(t, r, before, after)
}

func TestABundlesOwnTimeLimitIsNoDifference(t *testing.T) {
	t.Parallel()
	stock := bundle(t, nil)
	if r := report(t, stock.WithTimeout(1), stock, diff.Options{}); r.Widens() || len(r.OtherRules) > 0 {
		t.Error(text(r))
	}
}

// Each of these has a choice of two constants.
var conditions = []string{
	`input.args.n > «%d¦%d»`, `count(input.args.list) >= «%d¦%d»`, `input.call.recent < «%d¦%d»`,
	`startswith(input.args.path, "p«%d¦%d»")`, `input.agent.id != "a«%d¦%d»"`, `input.tool in {"c__t«%d¦%d»", "c__u"}`,
	`time.clock(time.parse_rfc3339_ns(input.now))[0] <= «%d¦%d»`, "regex.match(`^x{«%d¦%d»}$`, input.args.deep.text)",
}

func TestEveryExampleIsDecidedAsReported(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "5"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value) // unless the command line asks for more
		}
	}
	rapid.Check(t, func(rt *rapid.T) {
		var change strings.Builder
		for id := range rapid.IntRange(1, 3).Draw(rt, "rules") {
			set := rapid.SampledFrom([]string{"hold", "refuse", "«hold¦refuse»", "«refuse¦hold»"}).Draw(rt, "set")
			fmt.Fprintf(&change, "%s contains {\"rule\": \"site.r%d\", \"reason\": \"r\"} if {\n", set, id)
			for _, condition := range rapid.SliceOfN(rapid.SampledFrom(conditions), 1, 3).Draw(rt, "conditions") {
				fmt.Fprintf(&change, condition+"\n", rapid.IntRange(1, 4).Draw(rt, "old"), rapid.IntRange(1, 4).Draw(rt, "new"))
			}
			change.WriteString("}\n")
		}
		before, after := sides(t, change.String())
		checkExamples(rt, report(t, before, after, diff.Options{}), before, after)
	})
}

func BenchmarkBundles(b *testing.B) {
	stock := must(policy.Stock())
	for _, c := range []struct{ name, change string }{
		{"unchanged", ""},
		{"site rule", "«¦HOLD if input.args.amount > 100»"},
		{"site data", "---\ncalls_per_minute: «600¦900»"},
	} {
		b.Run(c.name, func(b *testing.B) {
			_, after := sides(b, c.change)
			for b.Loop() {
				report(b, stock, after, diff.Options{})
			}
		})
	}
}
