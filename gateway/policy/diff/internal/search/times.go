package search

import (
	"math/big"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
)

func parseTime(v ast.Value) (time.Time, bool) {
	text, _ := v.(ast.String)
	t, err := time.Parse(time.RFC3339Nano, string(text))
	return t, err == nil
}

// times returns those of some times that OPA can count in nanoseconds.
func times(all ...time.Time) []ast.Value {
	var values []ast.Value
	for _, t := range all {
		if t.Year() >= 1970 && t.Year() < 2262 {
			values = append(values, draft.Time(t))
		}
	}
	return values
}

// otherTimes returns, for a time, the other days of its week, the other hours
// of its day, and the same hour when summer time is the other way.
func otherTimes(v ast.Value) []ast.Value {
	t, ok := parseTime(v)
	if !ok {
		return nil
	}
	var others []time.Time
	for day := 1; day < 7; day++ {
		others = append(others, t.AddDate(0, 0, day))
	}
	for hour := range 24 {
		others = append(others, t.Add(time.Duration(hour-t.Hour())*time.Hour))
	}
	return times(append(others, t.AddDate(0, 0, 26*7))...)
}

// timesNear returns, for a text that is a time or a date, that moment and either side of it.
func timesNear(text ast.String) []ast.Value {
	for _, layout := range []string{time.RFC3339Nano, time.DateOnly, "2006-01"} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			return times(t, t.Add(-time.Second), t.Add(time.Second), t.Add(12*time.Hour), t.AddDate(0, 0, 1))
		}
	}
	return nil
}

// timeGuesses returns times at which a rule that observed one thing at t may see another.
func timeGuesses(t time.Time, observed, wanted ast.Value) []ast.Value {
	switch wanted := wanted.(type) {
	case ast.Number:
		if was, is := rational(observed), rational(wanted); was != nil && is != nil {
			return shifted(t, new(big.Rat).Sub(is, was))
		}
	case ast.String:
		return append(timesNear(wanted), formattedAs(t, observed, wanted)...)
	case *ast.Array: // a date or the reading of a clock
		var was, is [3]int
		if ast.As(observed, &was) == nil && ast.As(wanted, &is) == nil {
			a, b, c := is[0]-was[0], is[1]-was[1], is[2]-was[2]
			return times(t.AddDate(a, b, c), t.Add(time.Duration(a*3600+b*60+c)*time.Second))
		}
	}
	return nil
}

// shifted moves a time by a gap, in each unit that the gap might be in.
func shifted(t time.Time, gap *big.Rat) []ast.Value {
	n, ok := ast.Number(gap.FloatString(0)).Int()
	if !ok {
		return nil
	}
	by := func(unit time.Duration) time.Time { return t.Add(time.Duration(n) * unit) }
	if max(n, -n) > 1e6 { // too much for any larger unit
		return times(by(time.Nanosecond), by(-time.Nanosecond), by(time.Second))
	}
	return times(by(time.Hour), by(time.Minute), t.AddDate(0, 0, n), t.AddDate(0, n, 0), t.AddDate(n, 0, 0), by(time.Second), by(time.Nanosecond))
}

// formattedAs moves a time by the gap between two texts that show a part of one.
func formattedAs(t time.Time, observed ast.Value, wanted ast.String) []ast.Value {
	text, _ := observed.(ast.String)
	for _, layout := range []string{"15:04", time.TimeOnly, "15", "01-02", "January"} {
		was, err1 := time.Parse(layout, string(text))
		is, err2 := time.Parse(layout, string(wanted))
		if err1 == nil && err2 == nil {
			at := t.Add(is.Sub(was))
			return times(at, at.Add(-time.Minute), at.Add(time.Minute))
		}
	}
	return nil
}
