package check

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"remit/gateway/plain"
)

// A page is text for a terminal.
type page struct{ bytes.Buffer }

// maxLine leaves room for a whole input.
const maxLine = 4000

func (p *page) line(indent int, format string, args ...any) {
	p.WriteString(strings.Repeat("  ", indent) + excerpt(fmt.Sprintf(format, args...), maxLine) + "\n")
}

func (p *page) flush(w io.Writer) error {
	_, err := p.WriteTo(w)
	return err
}

// WriteText writes the report for people: what needs attention, then the totals.
func (r *Report) WriteText(w io.Writer) error {
	var details, totals page
	for _, problem := range r.Problems {
		details.line(0, "error: %v", problem)
	}
	for _, warning := range r.Warnings {
		details.line(0, "warning: %v", warning)
	}
	r.writeTests(&details, &totals)
	if r.Coverage != nil {
		r.Coverage.write(&details, &totals)
	}
	if r.FailOpen != nil {
		r.FailOpen.write(&details, &totals)
	}
	if r.Mutation != nil {
		r.Mutation.write(&details, &totals)
	}
	if r.OK() {
		totals.line(0, "PASS in %.2f s", r.Seconds)
	} else {
		totals.line(0, "FAIL in %.2f s", r.Seconds)
	}
	if details.Len() > 0 {
		details.line(0, "")
	}
	details.Write(totals.Bytes())
	return details.flush(w)
}

func (r *Report) writeTests(details, totals *page) {
	failed := r.with(Failed)
	for _, t := range failed {
		details.line(0, "failed: %s:%d: %s", t.File, t.Line, t.Name)
		for _, detail := range t.Details {
			details.line(1, "%s", detail)
		}
	}
	totals.line(0, "tests      %d passed, %d failed, %d skipped", len(r.with(Passed)), len(failed), len(r.with(Skipped)))
}

func (c *Coverage) write(details, totals *page) {
	for _, d := range c.Unfired {
		details.line(0, "never fired: %s:%d: %s", d.File, d.Line, d.Rule)
	}
	for _, f := range c.Unreached {
		details.line(0, "never reached: %s: lines %v", f.File, f.Lines)
	}
	totals.line(0, "coverage   %v", c)
}

func (f *FailOpen) write(details, totals *page) {
	for _, gap := range f.Gaps {
		details.line(0, "fails open: %v", gap)
	}
	totals.line(0, "fail-open  %s in %s of %s", plain.Count(len(f.Gaps), "gap"), plain.Count(f.Variations, "variation"), plain.Count(f.Inputs, "held or refused input"))
}

func (m *Mutation) write(details, totals *page) {
	for _, mutant := range m.NoDifference {
		details.line(0, "unnoticed, and no difference found: %v", mutant)
	}
	for _, s := range m.Survivors {
		details.line(0, "unnoticed: %v", s)
		details.line(1, "input: %s", s.Input)
	}
	totals.line(0, "mutation   %d noticed, %d unnoticed with a change in behaviour, %d with none found, %d did not compile",
		m.Noticed, len(m.Survivors), len(m.NoDifference), m.Invalid)
}
