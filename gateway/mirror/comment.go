package mirror

import (
	"context"
	"fmt"
	"html"
	"regexp"
	"strings"
	"time"

	"remit/gateway/holds"
	"remit/gateway/ledger"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/polarion"
	"remit/polarion/richtext"
)

var outcomes = map[holds.Status]string{
	holds.Denied:  "The change was not made.",
	holds.Done:    "The change was made.",
	holds.Failed:  "The change failed, in whole or in part.",
	holds.Unknown: "It is not known whether the change was made; please check.",
	holds.Stale:   "The change was not made: it had gone stale, and could no longer run as it was shown.",
}

// decisionText tells of a decision. It may appear under a person's name, so it
// leaves out the agent's reason, and errors, which can quote the agent.
func decisionText(verdict string, h *holds.Hold, fields []string, mark string) polarion.Text {
	what := fmt.Sprintf("%s: %s by the agent %s", verdict, h.Name(), h.Caller.Agent)
	if len(fields) > 0 {
		what += " (" + listFields(fields) + ")"
	}
	if editor := h.Caller.Editor; editor.Person != "" {
		what += ", as reworded by " + signature(editor.Person, editor.Issuer)
	}
	texts := []string{what + ".", outcomes[h.Status]}
	if h.Status == holds.Denied {
		texts = append(texts, "Note: "+h.Note)
	}
	return paragraphs(append(texts, footer("held call "+h.ID, h.Ended, mark))...)
}

// paragraphs is how any text gets into Polarion, so that none is taken for markup.
func paragraphs(texts ...string) polarion.Text {
	var all strings.Builder
	for _, text := range texts {
		if text != "" {
			all.WriteString("<p>" + escape(text) + "</p>")
		}
	}
	return polarion.HTML(all.String())
}

// escape also spells out control characters, most of which the XML that Polarion stores cannot hold.
func escape(text string) string {
	return strings.ReplaceAll(html.EscapeString(plain.Text(strings.ReplaceAll(text, "\r\n", "\n"))), "\n", "<br/>")
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

func footer(what string, t time.Time, mark string) string {
	return fmt.Sprintf("Posted by Remit for %s, %s. Reference %s.", what, stamp(t), mark)
}

var endsInFooter = regexp.MustCompile(`Posted by Remit for .* Reference [0-9a-f]{16}\.\s*$`)

// Posted reports whether a comment is the mirror's, under whoever's name it stands.
func Posted(c polarion.Comment) bool { return endsInFooter.MatchString(richtext.Text(c.Text.Value)) }

func (m *Mirror) verdictOf(ctx context.Context, h *holds.Hold) (string, error) {
	if h.Status != holds.Denied {
		return "Approved by " + join(h.Approvals, func(a holds.Approval) string { return signature(a.Person, a.Issuer) }), nil
	}
	// Only the ledger knows whose token it was.
	for row, err := range m.g.Ledger.Read(ctx, ledger.Filter{HeldID: h.ID, Name: "held.deny", Actor: h.DeniedBy, Effect: policy.Allow}) {
		if err != nil {
			return "", err
		}
		if row.Status != ledger.Failed {
			return "Denied by " + signature(h.DeniedBy, row.Decision.Issuer), nil
		}
	}
	return "Denied by " + h.DeniedBy, nil
}

func signature(person, issuer string) string {
	if issuer == "" {
		return person
	}
	return person + " (token from " + issuer + ")"
}

func listFields(fields []string) string {
	const most = 20
	var names []string
	for _, field := range fields[:min(most, len(fields))] {
		names = append(names, plain.Line(plain.Shorten(field, 80)))
	}
	if len(fields) > most {
		names = append(names, fmt.Sprintf("and %d more", len(fields)-most))
	}
	return strings.Join(names, ", ")
}
