//go:build !race

// These make tens of thousands of decisions, which the race detector would draw out to minutes.

package check_test

import (
	"slices"
	"testing"
	"time"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
)

func TestStockNeverFailsOpen(t *testing.T) {
	t.Parallel()
	report := run(t, stock(t), check.Options{FailOpen: true})
	if !report.OK() || report.FailOpen.Variations == 0 {
		t.Error(text(t, report.WriteText))
	}
}

func TestStockTestsNoticeEveryBreak(t *testing.T) {
	t.Parallel()
	report := run(t, stock(t), check.Options{Mutate: true})
	if !report.OK() || report.Mutation.Noticed == 0 || report.Mutation.Invalid > 0 {
		t.Error(text(t, report.WriteText))
	}
}

// A mutant shares most of its compiled rules with the original, and must not show it.
func TestAMutantDecidesAsItsFilesWould(t *testing.T) {
	t.Parallel()
	samples, err := check.Samples(t.Context(), stock(t))
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range samples {
		samples[i].Recorded = stock(t).WithTimeout(time.Minute).DecideValue(t.Context(), s.Input, nil)
	}
	for i, m := range slices.Collect(check.Mutants(site(t, nil))) {
		if i%97 != 0 {
			continue
		}
		linked, err := m.Bundle()
		if err != nil {
			t.Fatalf("%v: %v", m, err)
		}
		loaded, reaches := load(t, linked.Files, nil).WithTimeout(time.Minute), m.Reach(t.Context(), linked)
		for _, s := range samples {
			got, want := linked.WithTimeout(time.Minute).DecideValue(t.Context(), s.Input, nil), loaded.DecideValue(t.Context(), s.Input, nil)
			if !reaches(s.Input) && !got.Equal(s.Recorded) {
				t.Fatalf("%v: %s is out of its reach, and decided differently", m, s.Origin)
			}
			if got.Effect != want.Effect || !slices.Equal(policy.Rules(got.Findings), policy.Rules(want.Findings)) {
				t.Fatalf("%v: %s is decided as %v, and by its files as %v", m, s.Origin, got, want)
			}
		}
	}
}
