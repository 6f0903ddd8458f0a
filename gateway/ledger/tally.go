package ledger

import (
	"context"
	"time"
)

// Measure is something that the index counts.
type Measure string

// The measures, and what labels each.
const (
	Verdicts Measure = "verdict" // agents' calls, by effect
	Rules    Measure = "rule"    // decisions, by each rule among their findings
	Waits    Measure = "wait"    // approvals and denials of held calls, by [WaitBands]
)

// Day is a number of days since 1970, in UTC.
type Day int64

const secondsADay = 24 * 60 * 60

// DayOf returns the day that t is in.
func DayOf(t time.Time) Day { return Day(t.Unix() / secondsADay) }

// Start returns the day's first moment.
func (d Day) Start() time.Time { return time.Unix(int64(d)*secondsADay, 0).UTC() }

// Subject says what a [Tally] counts.
type Subject struct {
	Measure Measure `json:"measure"`
	Day     Day     `json:"day"`
	Project string  `json:"project"`
	Label   string  `json:"label"`
}

// Tally is a count for one day and project.
type Tally struct {
	Subject
	Count int64 `json:"count"`
}

// WaitBand is the waits that are shorter than Under, and in no earlier band. The last has no limit.
type WaitBand struct {
	Label string
	Under time.Duration
}

// WaitBands lists the bands from the shortest. Their labels are stored.
var WaitBands = []WaitBand{
	{"1m", time.Minute}, {"5m", 5 * time.Minute}, {"15m", 15 * time.Minute}, {"1h", time.Hour},
	{"4h", 4 * time.Hour}, {"24h", 24 * time.Hour}, {"longer", 0},
}

func waitLabel(wait time.Duration) (label string) {
	for _, band := range WaitBands {
		if label = band.Label; wait < band.Under {
			break
		}
	}
	return label
}

// Tallies returns a measure's counts from one day to another, both included, in no order.
func (l *Ledger) Tallies(ctx context.Context, m Measure, first, last Day) (tallies []Tally, _ error) {
	if err := l.catchUp(ctx, l.Head().ID); err != nil {
		return nil, err
	}
	l.index.mu.Lock()
	defer l.index.mu.Unlock()
	for subject, count := range l.index.counts {
		if subject.Day >= first && subject.Day <= last && subject.Measure == m {
			tallies = append(tallies, Tally{subject, count})
		}
	}
	return tallies, nil
}
