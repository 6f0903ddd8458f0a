package remit.stock_test

import data.remit.approvals

lead := {"id": "lead", "roles": []}

deputy := {"id": "deputy", "roles": []}

officer := {"id": "officer", "roles": ["security"]}

approval(rules, approvers) := {"held_id": "h1", "rules": rules, "approvers": approvers}

# Whether some people have cleared a hold that asks for certain approvers.
clears(people, wanted) if {
	facts := object.union(write, {"approval": approval(["site.large"], people)})
	approvals.cleared({"rule": "site.large", "approvers": wanted}) with input as facts
} else := false

test_an_approved_call_runs if {
	every person in [lead, deputy] {
		decide(write, {"approval": approval(["connection.approve"], [person])}) == allowed(
			"connection.approved",
			"a person approved this call",
		)
	}
}

test_a_deputy_who_was_removed_no_longer_counts if {
	removed := {"approval": approval(["connection.approve"], [deputy]), "engagement": {"deputies": []}}
	verdict(write, removed) == {"hold": {"connection.approve"}}
}

test_an_approval_clears_only_the_holds_that_its_approvers_saw if {
	verdict(write, {"approval": approval(["site.large"], [lead])}) == {"hold": {"connection.approve"}}
}

test_an_approval_does_not_outweigh_a_refusal if {
	paused := {"approval": approval(["connection.approve"], [lead]), "engagement": {"status": "paused"}}
	verdict(write, paused) == {"refuse": {"engagement.inactive"}}
}

test_several_approvers_must_be_different_people if {
	clears([lead, deputy], {"count": 2}) == true
	clears([lead], {"count": 2}) == false
	clears([lead, lead], {"count": 2}) == false
	clears([lead, officer], {"count": 2}) == false
}

test_a_role_takes_the_place_of_the_supervisor if {
	clears([officer], {"role": "security"}) == true
	clears([lead], {"role": "security"}) == false
	clears([officer], {"role": "auditor"}) == false
	clears([officer, lead], {"role": "security", "count": 2}) == false
}

test_an_approver_without_an_id_is_nobody if {
	clears([officer, {"id": null, "roles": ["security"]}], {"role": "security", "count": 2}) == false
}

test_no_count_does_away_with_approval if {
	clears([], {"count": 0}) == false
	clears([lead], {"count": null}) == false
}
