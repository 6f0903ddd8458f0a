package mirror

import (
	"context"
	"fmt"
	"html"
	"strings"

	"remit/gateway/holds"
	"remit/gateway/ledger"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/polarion"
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
	paragraphs := []string{
		fmt.Sprintf("%s: %s by the agent %s (%s).", verdict, h.Name(), h.Caller.Agent, listFields(fields)),
		outcomes[h.Status],
	}
	if h.Status == holds.Denied {
		// Polarion stores XML, which cannot hold most control characters.
		paragraphs = append(paragraphs, "Note: "+plain.Text(strings.ReplaceAll(h.Note, "\r\n", "\n")))
	}
	paragraphs = append(paragraphs, fmt.Sprintf("Posted by Remit for held call %s, %s. Reference %s.", h.ID, h.Ended.UTC().Format("2006-01-02 15:04 MST"), mark))
	var text strings.Builder
	for _, paragraph := range paragraphs {
		text.WriteString("<p>" + strings.ReplaceAll(html.EscapeString(paragraph), "\n", "<br/>") + "</p>")
	}
	return polarion.HTML(text.String())
}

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
