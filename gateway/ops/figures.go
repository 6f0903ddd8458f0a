package ops

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"remit/gateway/budget"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/roster"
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

// Figures sums up what agents did in a period.
type Figures struct {
	Total    Activity
	Days     map[ledger.Day]*Activity
	Projects map[string]*Activity
	Agents   map[string]roster.USD
	Waits    map[string]int64 // people's decisions on held calls, by the label of a [ledger.WaitBand]
}

// Activity is agents' calls by their verdict, and what their models cost.
type Activity struct {
	Allowed, Held, Refused int64
	Spent                  roster.USD
}

// Calls returns the number of calls.
func (a Activity) Calls() int64 { return a.Allowed + a.Held + a.Refused }

// Add adds other to a.
func (a *Activity) Add(other Activity) {
	*a = Activity{a.Allowed + other.Allowed, a.Held + other.Held, a.Refused + other.Refused, budget.Sum(a.Spent, other.Spent)}
}

// Figures sums up the whole days that a period touches, in one project or in all whose ledger the person may read.
func (s Session) Figures(ctx context.Context, project string, period wire.Period) (*Figures, error) {
	reach, err := s.reach(ctx, "ledger.read", project)
	if err != nil {
		return nil, err
	}
	first, last := daysOf(period)
	verdicts, errVerdicts := s.tallies(ctx, reach, ledger.Verdicts, period)
	waits, errWaits := s.tallies(ctx, reach, ledger.Waits, period)
	spend, errSpend := s.Budget.Days(ctx, int64(first), int64(last))
	f := &Figures{Days: map[ledger.Day]*Activity{}, Projects: map[string]*Activity{}, Agents: map[string]roster.USD{}, Waits: map[string]int64{}}
	for _, t := range verdicts {
		f.add(t.Day, t.Project, activityOf(t))
	}
	for _, t := range waits {
		f.Waits[t.Label] += t.Count
	}
	for _, d := range spend {
		if reach.includes(d.Project) {
			f.add(ledger.Day(d.Day), d.Project, Activity{Spent: d.Spent})
			f.Agents[d.Agent] = budget.Sum(f.Agents[d.Agent], d.Spent)
		}
	}
	return f, errors.Join(errVerdicts, errWaits, errSpend)
}

func activityOf(verdicts ledger.Tally) Activity {
	switch policy.Effect(verdicts.Label) {
	case policy.Allow:
		return Activity{Allowed: verdicts.Count}
	case policy.Hold:
		return Activity{Held: verdicts.Count}
	default:
		return Activity{Refused: verdicts.Count}
	}
}

func (f *Figures) add(day ledger.Day, project string, a Activity) {
	if f.Days[day] == nil {
		f.Days[day] = new(Activity)
	}
	if f.Projects[project] == nil {
		f.Projects[project] = new(Activity)
	}
	f.Days[day].Add(a)
	f.Projects[project].Add(a)
	f.Total.Add(a)
}
