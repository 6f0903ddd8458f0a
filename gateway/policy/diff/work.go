package diff

import (
	"fmt"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/plain"
)

// stage says what sets a task apart from one that is simply under way.
func stage(w *input.Work) string {
	switch {
	case w == nil:
		return ""
	case !w.Open:
		return " in a closed task"
	case w.Mode == "chat":
		return " in a chat"
	case w.Submitted:
		return " after submitting"
	default:
		return ""
	}
}

// teamwork ends a sentence with the counts that the limits on delegation go by.
func teamwork(in told, madeUp bool) string {
	switch t := in.Teamwork; {
	case t.Subtask != nil && t.Subtask.SendsBack:
		return fmt.Sprintf(", to send a sub-task back %s", plain.Count(t.Subtask.SendBacks+1, "time"))
	case t.Proposed > 0:
		return fmt.Sprintf(", with %d awaiting a decision", t.Proposed)
	case t.Teammate == nil || in.Work == nil:
		return ""
	}
	whom, w := in.Teamwork.Teammate.ID, in.Work
	if !in.Teamwork.Teammate.Listed {
		whom = "an unlisted agent"
	} else if madeUp {
		whom = "a teammate"
	}
	text := ", to give " + whom + " a sub-task"
	if len(w.Delegators) > 0 {
		text += fmt.Sprintf(" %d levels down", len(w.Delegators)+1)
	}
	if w.Subtasks > 0 {
		text += fmt.Sprintf(" after %s", plain.Count(w.Subtasks, "other"))
	}
	if w.HasResults {
		text += fmt.Sprintf(" as follow-up %d", w.FollowUps+1)
	}
	return text
}

// modelCall says what a request to a model has that the stock rules would refuse.
func modelCall(m input.Model, own string) string {
	text := "call its model"
	if m.Name != own {
		text = "call another model than its own"
	}
	if !m.Priced {
		text += ", unpriced,"
	}
	if extras := slices.Concat(m.ProviderTools, m.Fetches, m.Unbounded, m.Unknown); len(extras) > 0 {
		text += " with " + strings.Join(extras, ", ")
	}
	return strings.TrimSuffix(text, ",")
}
