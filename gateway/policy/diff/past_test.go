package diff_test

import (
	"strings"
	"testing"

	"remit/gateway/policy/diff"
)

func countingRule(limit string) map[string]string {
	return map[string]string{"site/rules.rego": `package remit.site
import future.keywords.not
refuse contains {"rule": "site.often", "reason": "too often"} if {
	input.kind == "tool"
	input.tool == "tracker__get_issue"
	not input.past.same_tool.hour < ` + limit + `
}`}
}

func TestADiffMakesUpPastsAndSaysWhichRecordedCallsHaveNone(t *testing.T) {
	t.Parallel()
	before, after := bundle(t, nil), bundle(t, countingRule("5"))
	added := report(t, before, after, diff.Options{Roster: reviewedTeam()})
	checkExamples(t, added, before, after)
	if got := text(added); len(added.Narrowings) != 1 || !strings.Contains(got, "past.same_tool.hour=5") || strings.Contains(got, "no record") {
		t.Errorf("for a new rule:\n%s", got)
	}

	raised := report(t, after, bundle(t, countingRule("50")), diff.Options{Ledger: streamOf(stored(t, "1", `{"repo":"acme/app"}`))})
	if got := text(raised); !raised.Widens() || !strings.Contains(got, "1 had no record of the past that the rules read") {
		t.Errorf("for a higher limit:\n%s", got)
	}
}
