package records

import (
	"cmp"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/wire"
)

type periodPage struct {
	From, To string
	Report   *wire.AuditReport // once it has been asked for
	Parts    []reportPart
	Download string
}

// A reportPart is the text under one heading of a report.
type reportPart struct {
	Title, Text string
	Omitted     int // lines
}

func periodForm(v *frame.Visit) (*periodPage, error) {
	if err := v.MayReport(v.Context()); err != nil {
		return nil, err
	}
	q, err := frame.Query[dates](v)
	today := v.Gateway.Now().UTC()
	return &periodPage{From: dateOf(cmp.Or(q.From, today.AddDate(0, 0, -29))), To: dateOf(cmp.Or(q.To, today))}, err
}

func dateOf(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.DateOnly)
}

func report(v *frame.Visit, d dates) (*wire.AuditReport, error) {
	period, err := d.period()
	if err != nil {
		return nil, err
	}
	signed, err := v.AuditReport(v.Context(), period)
	return signed, frame.At("from", err)
}

func periodReport(v *frame.Visit, d dates) (*periodPage, error) {
	signed, err := report(v, d)
	if err != nil {
		return nil, err
	}
	p := &periodPage{From: dateOf(d.From), To: dateOf(d.To), Report: signed, Parts: partsOf(signed.Text)}
	p.Download = frame.Address("/reports/period.txt", "from", p.From, "to", p.To)
	return p, nil
}

// partsOf divides a report at its underlined headings, and leaves out the signature.
// Whatever others wrote is indented or follows a time, so it cannot pass for an underline.
func partsOf(signed string) (parts []reportPart) {
	const maxLines = 1000
	lines := strings.Split(signed[:strings.LastIndex(signed, "\n\n")], "\n")
	title, start := lines[0], 1
	end := func(at int) {
		shown := min(at, start+maxLines)
		parts = append(parts, reportPart{title, strings.Trim(strings.Join(lines[start:shown], "\n"), "\n"), at - shown})
	}
	for i, line := range lines {
		if line != "" && strings.Trim(line, "=") == "" {
			end(i - 1)
			title, start = lines[i-1], i+1
		}
	}
	end(len(lines))
	return parts
}

func signedReport(v *frame.Visit) (frame.File, error) {
	d, err := frame.Query[dates](v)
	if err != nil {
		return frame.File{}, err
	}
	signed, err := report(v, d)
	if err != nil {
		return frame.File{}, err
	}
	return whole(stamped(v, "report", "txt"), "text/plain; charset=utf-8", signed.Text), nil
}
