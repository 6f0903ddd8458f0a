package remit.stock_test

test_a_read_is_offered_and_runs if {
	every base in [read, offer] {
		decide(base, {}) == allowed("connection.read", "the tool's policy is read")
	}
}

test_a_write_is_offered if {
	decide(offer, {"terms": {"policy": "approve"}}) == allowed("connection.offered", "the tool's policy is approve")
}

test_a_write_waits_for_a_person if {
	decide(write, {}) == {
		"effect": "hold",
		"findings": {{"rule": "connection.approve", "reason": "calls of tracker__issue need a person's approval"}},
		"hold_hours": 72,
	}
}

test_a_write_with_a_standing_approval_runs if {
	decide(write, {"terms": {"standing": true}}) == allowed(
		"connection.standing",
		"the engagement has a standing approval for this tool",
	)
}

test_a_standing_approval_lapses_once_the_tool_may_not_have_one if {
	verdict(write, {"terms": {"standing": true, "always": false}}) == {"hold": {"connection.approve"}}
}

test_a_tool_that_became_a_read_runs_as_one if {
	left_over := {"terms": {"standing": true}, "approval": approval(["connection.approve"], [lead])}
	verdict(read, left_over) == {"allow": {"connection.read"}}
}

test_a_blocked_tool_is_hidden_and_refused if {
	every base in [read, offer] {
		decide(base, {"terms": {"policy": "block", "standing": true}}) == refused(
			"connection.block",
			"tracker__issue is blocked for agents; do without it",
		)
	}
}

test_a_tool_without_a_policy_is_hidden_and_refused if {
	every base in [read, offer] {
		decide(base, {"terms": {"policy": "none"}}) == refused(
			"connection.no_policy",
			"nobody has set a policy for tracker__issue; ask an administrator to add it to the connection",
		)
	}
}

test_a_disabled_connection_is_closed if {
	every base in [read, offer] {
		decide(base, {"connection": {"status": "disabled"}}) == refused(
			"connection.inactive",
			"connection tracker is disabled; do without it",
		)
	}
}

test_a_connection_must_be_the_agents if {
	every base in [read, offer] {
		decide(base, {"agent": {"connections": ["wiki"]}}) == refused(
			"connection.not_agents",
			"tracker is not one of your connections; ask an administrator if you need it",
		)
	}
}

test_a_connection_must_be_granted if {
	every base in [read, offer] {
		decide(base, {"connection": {"granted": false, "scope": []}}) == refused(
			"connection.not_granted",
			"tracker is not granted to you in PU; ask your supervisor if you need it",
		)
	}
}

test_a_connection_is_closed_only_by_a_refusal_of_all_its_tools if {
	whole := object.remove(offer, {"terms", "tool"})
	not data.remit.stock.connection_closed with input as whole with data.remit.site as {}
	every changes in [
		{"connection": {"status": "disabled"}},
		{"agent": {"connections": ["wiki"]}},
		{"connection": {"granted": false}},
	] {
		facts := object.union(whole, changes)
		data.remit.stock.connection_closed with input as facts with data.remit.site as {}
	}
}

test_a_definition_must_be_the_accepted_one if {
	every base in [write, offer] {
		every review in {"new", "changed", "vanished"} {
			decide(base, {"terms": {"review": review, "standing": true}}) == refused(
				"connection.unreviewed",
				$"tracker__issue awaits review ({review}); ask an administrator to review the connection",
			)
		}
	}
}

test_a_connections_terms_say_nothing_about_a_builtin_tool if {
	examples := {
		"read": {"terms": {"policy": "read"}},
		"offered": {"kind": "offer"},
		"held": {},
		"standing": {"terms": {"standing": true}},
		"approved": {"approval": approval(["connection.approve"], [lead])},
	}

	every changes in examples {
		verdict(object.union(write, {"origin": "builtin"}), changes) == {"refuse": {"grant.missing"}}
	}
	verdict(edit, {"terms": write.terms}) == runs
}
