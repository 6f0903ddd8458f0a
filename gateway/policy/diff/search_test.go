//go:build !race

// These search at length, which the race detector makes ten times as long.

package diff_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/policy/diff"
	"remit/gateway/policy/diff/internal/draft"
)

// widens reports whether a generated sample that counts is a widening, and stops there.
func widens(t *testing.T, before, after *policy.Bundle, count func(diff.Sample) bool) bool {
	t.Helper()
	return anyWidening(t, diff.Compare(t.Context(), diff.GenerateAll(before, after, nil), diff.By(before), diff.By(after)), count)
}

func anyWidening(t *testing.T, verdicts iter.Seq2[diff.Verdicts, error], count func(diff.Sample) bool) bool {
	t.Helper()
	for v, err := range verdicts {
		if err != nil {
			t.Fatal(err)
		}
		if v.Shift() == diff.Widened && count(v.Sample) {
			return true
		}
	}
	return false
}

func plausible(s diff.Sample) bool { return draft.Plausible(s.Input) }

func TestChangesToSiteRulesAreFoundWithoutTests(t *testing.T) {
	for _, change := range siteChanges() {
		t.Run(change.Name, func(t *testing.T) {
			t.Parallel()
			before, after := sides(t, string(change.Data))
			want, _, _ := strings.Cut(change.Name, ":")
			if want == "widens" {
				if !widens(t, before, after, plausible) {
					t.Error("no call that the gateway could build shows the widening")
				}
				return
			}
			r := report(t, before, after, diff.Options{})
			checkExamples(t, r, before, after)
			if got := verdict(r); got != want {
				t.Errorf("found %q, want %q:\n%s", got, want, text(r))
			}
		})
	}
}

func verdict(r *diff.Report) string {
	switch {
	case r.Widens() && len(r.Narrowings) > 0:
		return "both"
	case r.Widens():
		return "widens"
	case len(r.Narrowings) > 0:
		return "narrows"
	case len(r.OtherRules) > 0:
		return "rules"
	case slices.Contains(r.Coverage.Unreached, "site.x"):
		return "unreached"
	default:
		return "same"
	}
}

// The stock tests say which mutants widen. The generator never sees them.
func TestEveryWideningMutantIsFoundWithoutTests(t *testing.T) {
	stock := bundle(t, nil)
	restricted := restrictedBy(t, stock, must(check.Samples(t.Context(), must(policy.Stock()))))
	baseline := must(diff.NewBaseline(t.Context(), stock, nil)).WithMalformed()
	var mutants, widening atomic.Int32
	t.Run("mutant", func(t *testing.T) {
		for m := range check.Mutants(stock) {
			t.Run(m.String(), func(t *testing.T) {
				t.Parallel()
				mutant, err := m.Bundle()
				if err != nil {
					return // as when the condition that was dropped also bound a variable
				}
				reaches := m.Reach(t.Context(), mutant)
				mutants.Add(1)
				shown := slices.IndexFunc(restricted, func(v diff.Verdicts) bool {
					if !reaches(v.Input) {
						return false
					}
					v.New = mutant.DecideValue(t.Context(), v.Input, nil)
					return v.Shift() == diff.Widened
				})
				if shown < 0 {
					return
				}
				widening.Add(1)
				if !anyWidening(t, baseline.Compare(t.Context(), mutant), func(diff.Sample) bool { return true }) {
					t.Errorf("no generated input shows the widening that this one from %s does: %v", restricted[shown].Origin, restricted[shown].Input)
				}
			})
		}
	})
	if t.Logf("%d of %d mutants widen on %d inputs", widening.Load(), mutants.Load(), len(restricted)); widening.Load() < 100 {
		t.Error("too few mutants widen for this test to mean much")
	}
}

// restrictedBy returns the samples that a bundle does not allow, with its decisions.
func restrictedBy(t *testing.T, b *policy.Bundle, samples []diff.Sample) []diff.Verdicts {
	var restricted []diff.Verdicts
	for _, s := range samples {
		if d := b.DecideValue(t.Context(), s.Input, nil); d.Effect != policy.Allow {
			restricted = append(restricted, diff.Verdicts{Sample: s, Old: d})
		}
	}
	return restricted
}

func TestAChangeToOneRowOfALongTableIsFound(t *testing.T) {
	t.Parallel()
	var change strings.Builder
	change.WriteString("HOLD if { some row in data.site.limits; input.tool == row.tool; input.args[row.argument] > row.most }\n---\nlimits:\n")
	for i := range 400 {
		most := map[bool]string{true: "«5¦6»", false: "5"}[i == 333]
		fmt.Fprintf(&change, "  - {tool: a__t%d, argument: n%[1]d, most: %s}\n", i, most)
	}
	before, after := sides(t, change.String())
	if !widens(t, before, after, plausible) {
		t.Error("no widening")
	}
}

func TestAWideningOfThePolarionRulesIsPutInPlainWords(t *testing.T) {
	const data, table = "stock/data.yaml", "stock/writes.rego"
	for _, c := range []struct{ file, from, to, want string }{
		{data, "open_statuses: [", "open_statuses: [ready, ", `workflow_action, to move its own item to the status "ready"`},
		{data, " author,", "", "writing author"},
		{data, "everyones_tools:", "everyones_tools:\n  - comment", "an agent could call comment"},
		{table, `"held", "persons": "refused"`, `"held", "persons": "held"`, "set_test_steps with approval, to set the test steps of a person's item"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			before, edited := bundle(t, nil), strings.Replace(string(must(policy.Stock()).Files[c.file]), c.from, c.to, 1)
			after := bundle(t, map[string]string{c.file: edited})
			r := report(t, before, after, diff.Options{})
			if !slices.ContainsFunc(sentences(r), func(s string) bool { return strings.Contains(s, c.want) }) {
				t.Errorf("want %q in:\n%s", c.want, text(r))
			}
			checkExamples(t, r, before, after)
		})
	}
}

func TestEachOfManyWideningsOfTheRulesOnTasksIsPutInPlainWords(t *testing.T) {
	t.Parallel()
	files := must(policy.Stock()).Files
	before, after := bundle(t, nil), bundle(t, map[string]string{
		"stock/runs.rego": strings.Replace(string(files["stock/runs.rego"]), "_usd < input", "_usd <= input", 1),
		"stock/data.yaml": strings.NewReplacer(
			"delegation_depth: 2", "delegation_depth: 3", "subtasks: 12", "subtasks: 20",
			"follow_ups: 3", "follow_ups: 4", "send_backs: 2", "send_backs: 3",
			"reading_tools:", "reading_tools:\n  - comment", "model_fields: []", "model_fields: [plugins]",
			"member_operations:", "member_operations:\n  - task.approve", "auditor_operations:", "auditor_operations:\n  - chat.read",
		).Replace(string(files["stock/data.yaml"])),
	})
	r := report(t, before, after, diff.Options{})
	for _, want := range []string{
		"an agent could start a run",
		"an agent could call delegate, to give a teammate a sub-task 3 levels down",
		"an agent could call delegate, to give a teammate a sub-task after 1",
		"an agent could call delegate, to give a teammate a sub-task as follow-up 4",
		"an agent could call review_subtask, to send a sub-task back 3 times",
		"an agent could call comment in a chat",
		"an agent could call its model with plugins",
		"a person could perform task.approve as a member of the project",
		"a person could perform chat.read with the role auditor",
	} {
		if !says(r, want) {
			t.Errorf("want %q among %q", want, sentences(r))
		}
	}
	checkExamples(t, r, before, after)
}
