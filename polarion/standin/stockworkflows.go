package standin

// Workflows are the same in every project, since REST cannot change them.

func workflowOf(itemType string) workflow {
	switch itemType {
	case "requirement", "design", testCaseType:
		return reviewWorkflow
	case "risk":
		return riskWorkflow
	}
	return genericWorkflow
}

var reviewWorkflow = workflow{initial: "draft", actions: []action{
	{id: "send_to_review", from: []string{"draft"}, to: "in_review"},
	{id: "mark_reviewed", from: []string{"in_review"}, to: "reviewed", addsSignature: true},
	{id: "approve", from: []string{"in_review", "reviewed"}, to: "approved", needsSignature: true},
	{id: "reject", from: []string{"in_review", "reviewed"}, to: "rejected"},
	{id: "freeze", from: []string{"draft", "in_review"}, to: "frozen"},
	{id: "fast_track", from: []string{"draft"}, to: "reviewed", blocked: "Fast tracking is switched off in this project."},
	{id: "mark_obsolete", from: []string{"draft", "approved"}, to: "obsolete"},
	{id: "back_to_draft", from: []string{"in_review", "reviewed", "frozen", "approved", "rejected", "obsolete"}, to: "draft"},
}}

var riskWorkflow = workflow{initial: "draft", actions: []action{
	{id: "analyze", from: []string{"draft"}, to: "analyzed", requires: []string{"hazard", "probability"}},
	{id: "mitigate", from: []string{"analyzed"}, to: "mitigated", requires: []string{"mitigation"}},
	{id: "accept", from: []string{"analyzed", "mitigated"}, to: "accepted", needsSignature: true, roles: []string{"project_approver"}},
	{id: "mark_obsolete", from: []string{"draft", "accepted"}, to: "obsolete"},
	{id: "back_to_draft", from: []string{"analyzed", "mitigated", "accepted", "obsolete"}, to: "draft"},
}}

var genericWorkflow = workflow{initial: "open", actions: []action{
	{id: "start_progress", from: []string{"open"}, to: "in_progress"},
	{id: "stop_progress", from: []string{"in_progress"}, to: "open"},
	{id: "resolve", from: []string{"open", "in_progress"}, to: "done", requires: []string{"resolution"}},
	{id: "close", from: []string{"open", "in_progress", "done"}, to: "closed", requires: []string{"resolution"}},
	{id: "reopen", from: []string{"done", "closed"}, to: "open", clears: []string{"resolution", "resolvedOn"}},
}}

var documentWorkflow = workflow{initial: "draft", actions: []action{
	{id: "send_to_review", from: []string{"draft"}, to: "in_review"},
	{id: "approve", from: []string{"in_review"}, to: "approved", needsSignature: true},
	{id: "back_to_draft", from: []string{"in_review", "approved"}, to: "draft"},
}}
