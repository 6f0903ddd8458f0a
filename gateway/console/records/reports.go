package records

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"remit/gateway/console/frame"
	"remit/gateway/ledger"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

type chartsQuery struct {
	dates
	Project string
}

type chartsPage struct {
	projectChoice
	Total      ops.Activity
	From, To   string // the first and the last day
	Ledger     string // the address of the period's decisions
	Ranges     []quickRange
	Charts     []chart
	Decided    int64
	Median     string
	ByProject  []projectRow
	ByAgent    []agentRow
	MaySignOff bool
}

type quickRange struct {
	Label, Address string
	Current        bool
}

type projectRow struct {
	Project string
	*ops.Activity
}

type agentRow struct {
	Agent string
	Spent roster.USD
}

func charts(v *frame.Visit) (*chartsPage, error) {
	q, err := frame.Query[chartsQuery](v)
	if err != nil {
		return nil, err
	}
	today := v.Gateway.Now().UTC().Truncate(day)
	q.To = cmp.Or(q.To, today).UTC().Truncate(day)
	q.From = cmp.Or(q.From, q.To.AddDate(0, 0, -29)).UTC().Truncate(day)
	period, err := q.period()
	if err != nil {
		return nil, err
	} else if q.From.AddDate(10, 0, 0).Before(q.To) {
		return nil, frame.Invalid("from", "the charts cover at most ten years")
	}
	figures, err := v.Figures(v.Context(), q.Project, period)
	if err != nil {
		return nil, err
	}
	p := &chartsPage{
		projectChoice: chooseProject(v, q.Project), Total: figures.Total, From: q.From.Format(time.DateOnly), To: q.To.Format(time.DateOnly),
		Charts: append(overTime(figures, period), waitChart(figures)), MaySignOff: v.May(v.Context(), "ledger.export", ""),
	}
	p.Ledger = frame.Address("/ledger", "project", q.Project, "from", p.From, "to", p.To)
	p.Decided, p.Median = medianWait(figures)
	p.addRanges(q, today)
	p.addRows(figures)
	return p, nil
}

func (p *chartsPage) addRanges(q chartsQuery, today time.Time) {
	for _, days := range []int{7, 30, 90, 365} {
		from := today.AddDate(0, 0, 1-days)
		address := frame.Address("/reports", "project", q.Project, "from", from.Format(time.DateOnly), "to", today.Format(time.DateOnly))
		p.Ranges = append(p.Ranges, quickRange{humanize.Comma(int64(days)) + " days", address, q.From.Equal(from) && q.To.Equal(today)})
	}
}

func (p *chartsPage) addRows(f *ops.Figures) {
	for _, project := range slices.Sorted(maps.Keys(f.Projects)) {
		p.ByProject = append(p.ByProject, projectRow{project, f.Projects[project]})
	}
	for _, agent := range slices.Sorted(maps.Keys(f.Agents)) {
		p.ByAgent = append(p.ByAgent, agentRow{agent, f.Agents[agent]})
	}
	slices.SortStableFunc(p.ByAgent, func(a, b agentRow) int { return cmp.Compare(b.Spent, a.Spent) })
}

// A grain is how much time one column has.
type grain struct {
	name        string
	begins      func(time.Time) bool
	long, short string // layouts
}

func grainFor(period wire.Period) grain {
	switch length := period.To.Sub(period.From); {
	case length <= 45*day:
		return grain{"Day", func(time.Time) bool { return true }, "Mon 2 Jan 2006", "2 Jan"}
	case length <= 200*day:
		return grain{"Week", func(t time.Time) bool { return t.Weekday() == time.Monday }, "From 2 Jan 2006", "2 Jan"}
	default:
		return grain{"Month", func(t time.Time) bool { return t.Day() == 1 }, "From 2 Jan 2006", "Jan ’06"}
	}
}

var (
	calls   = unit{humanize.Comma, func(n int64) string { return abridged(float64(n)) }}
	dollars = unit{
		func(n int64) string { return frame.USD(roster.USD(n)) },
		func(n int64) string { return "$" + abridged(float64(n)/float64(roster.Dollar)) },
	}

	allowed, held, refused = series{"Allowed", "info"}, series{"Held", "warn"}, series{"Refused", "bad"}
)

func overTime(f *ops.Figures, period wire.Period) []chart {
	g := grainFor(period)
	var starts []time.Time
	var sums []ops.Activity
	for t := period.From; t.Before(period.To); t = t.Add(day) {
		if len(starts) == 0 || g.begins(t) {
			starts, sums = append(starts, t), append(sums, ops.Activity{})
		}
		if a := f.Days[ledger.DayOf(t)]; a != nil {
			sums[len(sums)-1].Add(*a)
		}
	}
	draw := func(c chart, u unit, amounts func(ops.Activity) []int64) chart {
		for i, start := range starts {
			c.Columns = append(c.Columns, column{Name: start.Format(g.long), Label: start.Format(g.short), amounts: amounts(sums[i])})
		}
		c.Of = g.name
		return c.drawn(u)
	}
	return []chart{
		draw(chart{ID: "spend", Title: "Spend", Series: []series{{"Spent", "info"}}, Nothing: "No model call cost anything in this period."},
			dollars, func(a ops.Activity) []int64 { return []int64{int64(a.Spent)} }),
		draw(chart{ID: "verdicts", Title: "Verdicts", Series: []series{allowed, held, refused}, Nothing: "No agent made a call in this period."},
			calls, func(a ops.Activity) []int64 { return []int64{a.Allowed, a.Held, a.Refused} }),
		draw(chart{ID: "stopped", Title: "Held and refused", Series: []series{held, refused}, Nothing: "No call was held or refused in this period."},
			calls, func(a ops.Activity) []int64 { return []int64{a.Held, a.Refused} }),
	}
}

// waitNames has a long and a short name for each of [ledger.WaitBands].
var waitNames = map[string][2]string{
	"1m": {"Under 1 min", "<1m"}, "5m": {"1–5 min", "<5m"}, "15m": {"5–15 min", "<15m"}, "1h": {"15–60 min", "<1h"},
	"4h": {"1–4 hours", "<4h"}, "24h": {"4–24 hours", "<24h"}, "longer": {"Over a day", "24h+"},
}

func waitChart(f *ops.Figures) chart {
	c := chart{ID: "waits", Title: "Time to decision", Of: "Wait", Series: []series{{"Decisions", "info"}}, Nothing: "Nobody approved or denied a held call in this period."}
	for _, band := range ledger.WaitBands {
		names := waitNames[band.Label]
		c.Columns = append(c.Columns, column{Name: names[0], Label: names[1], amounts: []int64{f.Waits[band.Label]}})
	}
	return c.drawn(calls)
}

// medianWait returns the number of decisions, and the band that the middle one is in.
func medianWait(f *ops.Figures) (total int64, median string) {
	for _, count := range f.Waits {
		total += count
	}
	var sooner int64
	for _, band := range ledger.WaitBands {
		if sooner += f.Waits[band.Label]; sooner > 0 && 2*sooner >= total {
			return total, waitNames[band.Label][0]
		}
	}
	return 0, "–"
}
