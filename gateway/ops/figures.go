package ops

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"remit/gateway/ledger"
	"remit/gateway/wire"
)

// RuleCounts says how often each rule fired, the most frequent first, in the projects
// whose ledger the person may read. It counts the whole days, in UTC, that the period touches.
func (s Session) RuleCounts(ctx context.Context, period wire.Period) (counts []wire.RuleCount, _ error) {
	reach, err := s.reach(ctx, "ledger.read", "")
	if err != nil {
		return nil, err
	}
	tallies, err := s.tallies(ctx, reach, ledger.Rules, period)
	byRule := map[string]int64{}
	for _, t := range tallies {
		byRule[t.Label] += t.Count
	}
	for rule, count := range byRule {
		counts = append(counts, wire.RuleCount{Rule: rule, Count: count})
	}
	slices.SortFunc(counts, func(a, b wire.RuleCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Rule, b.Rule))
	})
	return counts, err
}

func (s Session) tallies(ctx context.Context, r reach, m ledger.Measure, period wire.Period) ([]ledger.Tally, error) {
	first, last := daysOf(period)
	tallies, err := s.Gateway.Ledger.Tallies(ctx, m, first, last)
	return slices.DeleteFunc(tallies, func(t ledger.Tally) bool { return !r.includes(t.Project) }), err
}

func daysOf(period wire.Period) (first, last ledger.Day) {
	if period.To.IsZero() {
		return ledger.DayOf(period.From), math.MaxInt64
	}
	return ledger.DayOf(period.From), ledger.DayOf(period.To.Add(-time.Nanosecond))
}
