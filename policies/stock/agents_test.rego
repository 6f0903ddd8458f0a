package remit.stock_test

test_a_retired_agent_does_nothing if {
	every base in [read, offer] {
		decide(base, {"agent": {"status": "retired"}}) == refused(
			"agent.inactive",
			"agent analyst is retired; stop work and tell a person",
		)
	}
}

test_an_agent_without_a_status_does_nothing if verdict_without(read, "agent/status") == {"refuse": {"agent.inactive"}}

test_only_an_active_engagement_works if {
	every base in [read, offer] {
		every status in {"paused", "ended", "missing"} {
			decide(base, {"engagement": {"status": status}}) == refused(
				"engagement.inactive",
				$"your engagement in PU is {status}; stop work until a person restores it",
			)
		}
	}
}

test_nothing_works_while_a_restore_is_unconfirmed if {
	until := "an admin confirms the gateway's restore from a backup, with remit restore confirm"
	every base in [read, offer] {
		decide(base, {"engagement": {"status": "frozen"}}) == refused(
			"engagement.inactive",
			$"your engagement in PU is frozen; stop work until {until}",
		)
	}
}

test_a_task_can_be_given_while_a_restore_is_unconfirmed if {
	asking := {
		"operation": "task.create", "person": {"roles": ["admin"]},
		"agent": {"id": "analyst", "status": "active"}, "engagement": {"status": "frozen"},
	}
	verdict(visit, asking) == {"allow": {"person.role"}}
}

test_no_budget_no_work if {
	every base in [read, offer] {
		decide(base, {"agent": {"model": "company:small"}}) == refused(
			"budget.none",
			"your engagement in PU has no budget; ask lead to have one set",
		)
	}
}

test_with_no_supervisor_an_agent_is_sent_to_an_administrator if {
	removed := {"agent": {"model": "company:small"}, "engagement": {"status": "missing", "supervisor": ""}}
	{
		"rule": "budget.none",
		"reason": "your engagement in PU has no budget; ask an administrator to have one set",
	} in decide(read, removed).findings
}

test_the_smallest_budget_is_a_budget if {
	funded := {"agent": {"model": "company:small"}, "engagement": {"budget_micro_usd": 1}}
	verdict(read, funded) == {"allow": {"connection.read"}}
}

test_text_is_no_budget if {
	garbled := {"agent": {"model": "company:small"}, "engagement": {"budget_micro_usd": "0"}}
	verdict(read, garbled) == {"refuse": {"budget.none"}}
}

test_the_last_call_within_the_rate_runs if verdict(read, {"call": {"recent": 599}}) == {"allow": {"connection.read"}}

test_a_call_past_the_rate_is_refused_and_counted if {
	decide(read, {"call": {"recent": 600}}) == {"effect": "refuse", "findings": {{
		"rule": "rate.exceeded",
		"reason": "you have made 600 calls in the last minute, which is the limit; wait before you call again",
		"counted": true,
	}}}
}

test_an_engagements_own_rate_replaces_the_stock_one if {
	verdict(read, {"engagement": {"calls_per_minute": 5}, "call": {"recent": 5}}) == {"refuse": {"rate.exceeded"}}
	verdict(read, {"engagement": {"calls_per_minute": 900}, "call": {"recent": 899}}) == {"allow": {"connection.read"}}
}

# In Rego, null is less than any number, and any number less than text.
test_a_count_or_rate_that_is_no_number_refuses if {
	verdict(read, {"call": {"recent": null}}) == {"refuse": {"rate.exceeded"}}
	verdict(read, {"call": {"recent": null}, "engagement": {"calls_per_minute": 5}}) == {"refuse": {"rate.exceeded"}}
	verdict(read, {"engagement": {"calls_per_minute": "5"}}) == {"refuse": {"rate.exceeded"}}
}

test_the_refusal_names_the_engagements_own_rate if {
	some finding in decide(read, {"engagement": {"calls_per_minute": 5}, "call": {"recent": 5}}).findings
	startswith(finding.reason, "you have made 5 calls")
}
