// Package audit writes the report on a period, and checks its signature.
//
// A report is plain text with a signature as its last line, so the one file is
// both what an auditor reads and what is verified.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"remit/gateway"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// Write writes the text of the report that a person asked for.
func Write(ctx context.Context, w io.Writer, g *gateway.Gateway, by string, period wire.Period) error {
	now := g.Now()
	if period.To.IsZero() || period.To.After(now) {
		period.To = now
	}
	r := &report{w: w, g: g, period: period}
	verified, err := g.Ledger.Verify(ctx)
	if err != nil {
		return err
	}
	disagreements, err := r.checkHistory(ctx)
	if err != nil {
		return err
	}
	verified.Problems = append(verified.Problems, disagreements...)
	from := "the beginning"
	if !period.From.IsZero() {
		from = stamp(period.From)
	}
	r.line(0, "%s", title)
	r.line(0, "")
	r.line(0, "Period:  from %s until %s", from, stamp(period.To))
	r.line(0, "Made:    %s, for %s", stamp(now), by)
	r.line(0, "Ledger:  %d records, ending in the hash %x", verified.Head.ID, verified.Head.Hash)
	r.line(0, "         %s", cmp.Or(strings.Join(verified.Problems, "; "), "every record was verified for this report"))
	r.line(0, "%s%s", keyLabel, g.Ledger.PublicKey())
	for _, s := range []struct {
		title string
		write func(context.Context) error
	}{
		{"Policy changes", r.bundles},
		{"Roster changes", r.rosters},
		{"Approvals and denials", r.decisions},
		{"Standing approvals in force at the end", r.standing},
	} {
		r.line(0, "")
		r.line(0, "%s", s.title)
		r.line(0, "%s", strings.Repeat("=", len(s.title)))
		before := r.lines
		if err := s.write(ctx); err != nil {
			return err
		}
		if r.lines == before {
			r.line(0, "None.")
		}
	}
	return r.err
}

const (
	title    = "Remit audit report"
	keyLabel = "Key:     "
)

type report struct {
	w      io.Writer
	g      *gateway.Gateway
	period wire.Period
	lines  int
	err    error // of the first write that failed

	lastRoster *roster.Snapshot
}

// line writes one line. Nothing that it is given can start another, so no
// agent, person or rule can forge an entry.
func (r *report) line(indent int, format string, args ...any) {
	text := plain.Line(strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", "    "))
	_, err := fmt.Fprintln(r.w, strings.TrimRight(strings.Repeat("    ", indent)+text, " "))
	r.lines, r.err = r.lines+1, cmp.Or(r.err, err)
}

func (r *report) covers(t time.Time) bool { return !t.Before(r.period.From) && t.Before(r.period.To) }

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// who names a person, and whoever else made the token that they used.
func who(person, issuer string) string {
	if issuer == "" {
		return person
	}
	return fmt.Sprintf("%s (with a token made by %s)", person, issuer)
}
