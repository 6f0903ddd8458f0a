package remit.stock_test

test_a_call_of_an_unknown_tool_says_so if {
	decide(check, {"tool": "guess", "origin": "unknown"}) == refused(
		"tool.unknown",
		"there is no tool called guess; list the tools again",
	)
}

test_a_call_needs_its_basic_facts if {
	every path in {"tool", "agent/id", "project", "now"} {
		decide(json.remove(read, [path]), {}) == refused(
			"call.incomplete",
			"the call lacks a basic fact; tell an administrator",
		)
	}
}

test_a_denied_call_is_refused_with_the_note if {
	decide(write, {"call": {"denied": true, "denied_by": "lead", "note": "not this week"}}) == refused(
		"call.denied",
		"lead denied this call, with the note: not this week",
	)
}

test_a_repeat_does_not_run_beside_its_running_hold if {
	decision := decide(write, {"terms": {"standing": true}, "call": {"running": true}})
	decision.effect == "hold"
	decision.findings == {{"rule": "call.running", "reason": "this same call was approved, and is running now"}}
	verdict_without(read, "call/running") == {"hold": {"call.running"}}
}

test_an_agent_checks_its_own_held_call if {
	decide(check, {}) == allowed("held.check", "every agent may check its held calls")
}

test_every_agent_is_offered_the_check if {
	verdict(object.remove(check, {"held", "call", "args"}), {"kind": "offer"}) == {"allow": {"held.check"}}
}

test_an_agent_learns_nothing_of_other_held_calls if {
	examples := {
		"another agent's": object.union(check, {"held": {"agent": "tester"}}),
		"another project's": object.union(check, {"held": {"project": "HR"}}),
		"one that does not exist": object.remove(check, {"held"}),
	}

	every facts in examples {
		decide(facts, {}) == refused("held.not_yours", "you have no held call with that id in this project")
	}
}

test_other_builtin_tools_need_a_permit_of_their_own if {
	verdict(object.remove(check, {"held"}), {"tool": "other"}) == {"refuse": {"grant.missing"}}
}

test_a_connections_tool_cannot_pose_as_the_check if {
	verdict(read, {"tool": "check_held_call"}) == {"allow": {"connection.read"}}
}
