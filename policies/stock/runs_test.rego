package remit.stock_test

_run := in_task(object.union(object.filter(read, {"version", "now", "project", "agent", "engagement"}), {
	"kind": "run", "agent": {"model": "company:small"}, "engagement": {"budget_micro_usd": 100},
	"spend": {"spent_micro_usd": 99, "reserved_micro_usd": 1},
}))

test_a_run_starts_while_there_is_budget if decide(_run, {}) == allowed("run.start", "the agent has a task to work on")

test_no_run_starts_without_a_task if verdict(taskless(_run), {}) == {"refuse": {"no_permit"}}

test_no_run_starts_once_the_budget_is_spent if {
	every spent in [100, null] {
		decide(_run, {"spend": {"spent_micro_usd": spent}}) == refused(
			"budget.spent",
			"the budget of analyst in PU is used up; raise it to go on",
		)
	}
}

test_what_stops_an_agent_stops_its_runs if {
	verdict(_run, {"engagement": {"budget_micro_usd": 0}}) == {"refuse": {"budget.none"}}
	verdict(_run, {"engagement": {"status": "paused"}}) == {"refuse": {"engagement.inactive"}}
	verdict(_run, {"agent": {"status": "retired"}}) == {"refuse": {"agent.inactive"}}
	verdict(_run, {"work": {"open": false}}) == {"refuse": {"task.closed"}}
}

test_a_run_needs_a_model if {
	every model in ["", null] {
		decide(_run, {"agent": {"model": model}}) == refused(
			"run.no_model",
			"analyst has no model; give it one in the team file, or make a token for this task",
		)
	}
}
