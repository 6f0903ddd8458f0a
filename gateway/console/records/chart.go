package records

import (
	"fmt"
	"strconv"
	"strings"
)

// A chart is stacked bars. Its lengths are in percent, so it fills its place and its text keeps its size.
type chart struct {
	ID, Title string
	Of        string // what a column is
	Series    []series
	Columns   []column
	Lines     []gridLine // none if there is nothing to show
	Nothing   string     // what is said then
}

type series struct{ Name, Tone string }

type column struct {
	Name, Label string // in the table; under the axis
	amounts     []int64

	Values                 []string
	X, Width, Middle       percent
	Bars                   []bar
	Labelled, OnSmallChart bool
}

type bar struct {
	series
	Y, Height percent
	Value     string
}

type gridLine struct {
	Y     percent
	Label string
}

type percent float64

func (p percent) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

// A unit writes an amount in full, and briefly for the axis.
type unit struct{ full, brief func(int64) string }

// drawn works out where everything goes.
func (c chart) drawn(u unit) chart {
	const top, height, mostLabels = 4, 84, 7
	var highest float64
	for _, col := range c.Columns {
		var sum float64
		for _, amount := range col.amounts {
			sum += float64(amount)
		}
		highest = max(highest, sum)
	}
	if highest == 0 {
		return c
	}
	step, steps := scale(highest)
	share := func(amount int64) percent { return percent(height * float64(amount) / float64(step) / float64(steps)) }
	for i := range steps + 1 {
		c.Lines = append(c.Lines, gridLine{top + height - share(i*step), u.brief(i * step)})
	}
	slot, every := 100/percent(len(c.Columns)), (len(c.Columns)+mostLabels-1)/mostLabels
	for i := range c.Columns {
		col, y := &c.Columns[i], percent(top+height)
		col.Width, col.Middle = min(slot*0.72, 9), slot*(percent(i)+0.5)
		col.X, col.Labelled, col.OnSmallChart = col.Middle-col.Width/2, i%every == 0, every == 1 && len(col.Label) < 6 || i%(2*every) == 0
		for j, amount := range col.amounts {
			if col.Values = append(col.Values, u.full(amount)); amount > 0 {
				size := max(share(amount), 0.6) // one among thousands is still to be seen
				y -= size
				col.Bars = append(col.Bars, bar{c.Series[j], y, size, col.Values[j]})
			}
		}
	}
	return c
}

// scale returns the smallest round step of which at most four reach the highest bar.
func scale(highest float64) (step, steps int64) {
	for power := int64(1); ; power *= 10 {
		for _, step := range []int64{power, 2 * power, 5 * power} {
			if steps := int64((highest-1)/float64(step)) + 1; steps <= 4 || step >= 2e18 {
				return step, min(steps, 4)
			}
		}
	}
}

// abridged writes a round number in a few characters.
func abridged(n float64) string {
	suffix := ""
	for _, larger := range []string{"k", "M", "G", "T"} {
		if n >= 1000 {
			n, suffix = n/1000, larger
		}
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%f", n), "0"), ".") + suffix
}
