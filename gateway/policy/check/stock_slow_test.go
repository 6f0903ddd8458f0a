//go:build !race

// These make tens of thousands of decisions, which the race detector would draw out to minutes.

package check_test

import (
	"testing"

	"remit/gateway/policy/check"
)

func TestStockNeverFailsOpen(t *testing.T) {
	report := run(t, stock(t), check.Options{FailOpen: true})
	if !report.OK() || report.FailOpen.Variations == 0 {
		t.Error(text(t, report.WriteText))
	}
}

func TestStockTestsNoticeEveryBreak(t *testing.T) {
	report := run(t, stock(t), check.Options{Mutate: true})
	if !report.OK() || report.Mutation.Noticed == 0 || report.Mutation.Invalid > 0 {
		t.Error(text(t, report.WriteText))
	}
}
