package mirror

import (
	"fmt"
	"html"
	"strings"

	"remit/gateway/holds"
	"remit/gateway/plain"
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
func decisionText(h *holds.Hold, fields []string, mark string) polarion.Text {
	paragraphs := []string{
		fmt.Sprintf("%s: %s by the agent %s (%s).", verdictOf(h), h.Name(), h.Caller.Agent, listFields(fields)),
		outcomes[h.Status],
	}
	if h.Status == holds.Denied {
		paragraphs = append(paragraphs, "Note: "+h.Note)
	}
	paragraphs = append(paragraphs, fmt.Sprintf("Posted by Remit for held call %s, %s. Reference %s.", h.ID, h.Ended.UTC().Format("2006-01-02 15:04 MST"), mark))
	var text strings.Builder
	for _, paragraph := range paragraphs {
		text.WriteString("<p>" + strings.ReplaceAll(html.EscapeString(paragraph), "\n", "<br/>") + "</p>")
	}
	return polarion.HTML(text.String())
}

func verdictOf(h *holds.Hold) string {
	if h.Status == holds.Denied {
		return "Denied by " + h.DeniedBy
	}
	approvers := h.Approvers()
	for i, a := range h.Approvals {
		if a.Issuer != "" {
			approvers[i] += " (token from " + a.Issuer + ")"
		}
	}
	return "Approved by " + strings.Join(approvers, " and ")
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
