package check

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"remit/gateway/plain"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Coverage says how much of a policy its tests exercise. A rule counts once for
// each definition and else branch, helpers included, and is covered if it fired.
type Coverage struct {
	Rules   int     `json:"rules"`
	Fired   int     `json:"fired"`
	Percent float64 `json:"percent"`
	Minimum float64 `json:"minimum"`

	Unfired   []Definition `json:"unfired"`
	Unreached []FileLines  `json:"unreached"` // the lines that no test got to
}

// Definition locates one definition of a rule.
type Definition struct {
	Rule string `json:"rule"` // the id of a finding, or the name of a helper
	File string `json:"file"`
	Line int    `json:"line"`
}

// FileLines is some lines of one file.
type FileLines struct {
	File  string `json:"file"`
	Lines []int  `json:"lines"`
}

func (c *Coverage) String() string {
	// Rounding down keeps 100% for when every rule has fired.
	text := fmt.Sprintf("%d of %s fired (%g%%)", c.Fired, plain.Count(c.Rules, "rule"), math.Floor(10*c.Percent)/10)
	if c.Percent < c.Minimum {
		text += fmt.Sprintf(", below the minimum of %g%%", c.Minimum)
	}
	return text
}

func (c *Coverage) failures() []string {
	if c.Percent >= c.Minimum {
		return nil
	}
	return []string{c.String()}
}

func (r *recorder) coverage(modules map[string]*ast.Module, minimum float64) *Coverage {
	c := &Coverage{Minimum: minimum, Unreached: r.unreached(modules)}
	for rule := range rulesOf(modules) {
		for _, branch := range branches(rule) {
			c.Rules++
			if r.fired[placeOf(branch.Location)] {
				c.Fired++
			} else {
				c.Unfired = append(c.Unfired, Definition{label(rule), branch.Location.File, branch.Location.Row})
			}
		}
	}
	c.Percent = 100 * float64(c.Fired) / float64(c.Rules)
	return c
}

func (r *recorder) unreached(modules map[string]*ast.Module) []FileLines {
	var files []FileLines
	report := r.Report(modules)
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		var lines []int
		for _, missed := range report.Files[name].NotCovered {
			lines = append(lines, missed.Start.Row)
		}
		if slices.Sort(lines); len(lines) > 0 {
			files = append(files, FileLines{name, slices.Compact(lines)})
		}
	}
	return files
}
