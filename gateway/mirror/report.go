package mirror

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/provenance"
	"remit/gateway/tasks"
	"remit/gateway/wire"
	"remit/polarion"
)

// mostListed bounds a run's table of calls, and each of its lists.
const mostListed = 200

// A report is what a run did, by the ledger. It has no arguments and no results.
type report struct {
	read, created, changed, blocked, pages []string

	calls int
	rows  strings.Builder
}

func (m *Mirror) reportOn(ctx context.Context, run *tasks.Run, usage wire.Usage) (polarion.Text, error) {
	if err := m.g.Flush(); err != nil {
		return polarion.Text{}, err
	}
	var r report
	for row, err := range m.g.Ledger.Read(ctx, ledger.Filter{Task: run.Task, After: ledger.ID(run.First)}) {
		if err != nil {
			return polarion.Text{}, err
		}
		switch kind := input.Kind(row.Decision.Kind); {
		case row.Decision.Run != run.ID, !kind.HasPast():
		case len(row.Decision.DecidedBy) > 0: // an approved call runs outside its run
		case kind == input.KindWeb:
			r.addPage(row)
		default:
			touches, err := provenance.TouchesBy(m.g.Store, int64(row.ID))
			if err != nil {
				return polarion.Text{}, err
			}
			r.add(row, touches)
		}
	}
	text := paragraphs(
		strings.TrimSpace(fmt.Sprintf("Run %s, from %s to %s. Outcome: %s; it left the task %s. %s", run.ID, stamp(run.Started), stamp(run.Ended), run.Outcome, run.Left, run.Note)),
		fmt.Sprintf("%s of %s for %s USD: %d tokens in, %d read from the cache, %d written to it, %d out.",
			plain.Count(int(usage.Calls), "call"), run.Model, usage.Cost, usage.Input, usage.CacheRead, usage.CacheWrite, usage.Output),
		listed("Read", r.read), listed("Created", r.created), listed("Changed", r.changed), listed("Held or refused", r.blocked),
	)
	if len(r.pages) > 0 {
		text.Value += paragraphs(listed("Web pages", r.pages)).Value
	}
	if r.calls > 0 {
		text.Value += "<table>" + tableRow("th", "Decision", "Time (UTC)", "Tool", "Targets", "Outcome", "Rules") + r.rows.String() + "</table>"
	}
	if r.calls > mostListed {
		text.Value += paragraphs(fmt.Sprintf("These are the first %d of %d calls. The ledger has them all.", mostListed, r.calls)).Value
	}
	return text, nil
}

func (r *report) add(row *ledger.Row, touches []provenance.Touch) {
	d := row.Decision
	name, targets, tool := plain.Shorten(d.Name, 100), plain.Shorten(strings.Join(d.Targets, ", "), 200), input.BuiltinNamed(d.Name)
	kind := input.Kind(d.Kind)
	if kind == input.KindGit {
		name = "git " + name
	}
	if r.calls++; r.calls <= mostListed {
		r.rows.WriteString(tableRow("td", row.ID.String(), d.Time.UTC().Format(time.TimeOnly), name, targets, string(row.Status), strings.Join(policy.Rules(d.Findings), ", ")))
	}
	switch {
	case d.Effect != policy.Allow:
		r.blocked = append(r.blocked, strings.TrimSpace(name+" "+targets))
	case kind == input.KindGit && d.Name == input.GitPush:
		if row.Status != ledger.Failed {
			r.changed = append(r.changed, strings.Join(d.Targets, " "))
		}
	case row.Status == ledger.Done && (kind != input.KindTool || tool.Access == input.Read):
		r.read = append(r.read, d.Targets...)
	}
	for _, t := range touches {
		switch {
		case t.Label != t.ID, tool.Access == input.Create && tool.Kind == input.Document && !polarion.IsItemID(t.ID) && row.Status == ledger.Done:
			r.created = append(r.created, t.ID)
		case row.Status != ledger.Failed:
			r.changed = append(r.changed, t.ID)
		}
	}
}

// addPage keeps pages out of the table, which one package install would fill. A query, and
// all but the host of a refused address, may be data on its way out, so they stay in the ledger.
func (r *report) addPage(row *ledger.Row) {
	for _, target := range row.Decision.Targets {
		if row.Decision.Effect == policy.Allow {
			page, _, _ := strings.Cut(target, "?")
			r.pages = append(r.pages, page)
		} else {
			_, rest, _ := strings.Cut(target, "://")
			host, _, _ := strings.Cut(rest, "/")
			r.blocked = append(r.blocked, "the website "+host)
		}
	}
}

func listed(heading string, names []string) string {
	if names = distinct(names); len(names) > mostListed {
		names = append(names[:mostListed], fmt.Sprintf("and %d more", len(names)-mostListed))
	}
	return heading + ": " + cmp.Or(join(names, func(name string) string { return plain.Line(plain.Shorten(name, 300)) }), "nothing")
}

func tableRow(tag string, cells ...string) string {
	var row strings.Builder
	for _, cell := range cells {
		fmt.Fprintf(&row, "<%s>%s</%[1]s>", tag, escape(cell))
	}
	return "<tr>" + row.String() + "</tr>"
}
