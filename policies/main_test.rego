package remit.stock_test

test_nothing_at_all_is_a_refusal if {
	decide({}, {}) == refused("no_permit", "no rule permits this; ask an administrator if you need it")
}

test_a_refusal_outweighs_a_permit_and_a_hold if {
	every base in [read, write] {
		verdict(base, {"agent": {"status": "retired"}}) == {"refuse": {"agent.inactive"}}
	}
}

test_a_hold_outweighs_a_permit if {
	rules := {"permit": {{"rule": "p"}}, "hold": {{"rule": "h"}}, "refuse": set()}
	decision := data.remit.decision with input as read
		with data.remit.site as {}
		with data.remit.stock.permit as rules.permit
		with data.remit.stock.hold as rules.hold
		with data.remit.stock.refuse as rules.refuse
	summary(decision) == {"hold": {"h"}}
}

test_every_refusal_is_reported if {
	stopped := {"agent": {"status": "retired"}, "connection": {"status": "disabled"}}
	verdict(read, stopped) == {"refuse": {"agent.inactive", "connection.inactive"}}
}

# Each of these would be permitted, held or refused by some rule, if rules did not keep to their kinds.
test_no_rule_speaks_for_another_kind if {
	examples := {
		"a read": read,
		"a write": write,
		"a standing approval": object.union(write, {"terms": {"standing": true}}),
		"an approved call": object.union(write, {"approval": approval(["connection.approve"], [lead])}),
		"a check": object.union(check, {"held": {"agent": "tester"}}),
		"an unknown tool": {"origin": "unknown"},
		"a tool with no grant": {"origin": "connection", "terms": {"policy": "none"}},
		"a bad call": {
			"origin": "connection", "terms": {"policy": "block"}, "connection": {"granted": true},
			"call": {"scope": {"named": [".."]}, "branches": {"named": ["main"]}},
		},
		"a granted tool": object.union(edit, {"pool": {"bot_user": "", "skills": [generous]}, "polarion": null}),
		"a tool of everyone's": object.union(edit, {"tool": "propose_memory"}),
		"a role": object.union(visit, {"person": {"roles": ["admin"], "projects": ["PU"]}}),
		"a pause": object.union(visit, {"person": {"id": "lead"}, "operation": "engagement.pause"}),
		"a decision": object.union(visit, {"person": {"id": "lead"}, "operation": "held.always"}),
		"a stranger's decision": object.union(visit, {"operation": "held.deny"}),
	}

	every facts in examples {
		verdict(facts, {"kind": "unheard_of"}) == {"refuse": {"no_permit"}}
	}
}
