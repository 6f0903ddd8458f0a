package remit.stock_test

rewording := object.union(visit, {"operation": "held.edit", "held": held})

following_up := object.union(rewording, {"operation": "held.acknowledge"})

asked_officer := {"person": {"roles": ["security"]}, "held": {"roles": ["security"]}}

test_the_supervisor_and_the_deputies_edit_and_follow_up if {
	every id in ["lead", "deputy"] {
		decide(rewording, {"person": {"id": id}}) == allowed("held.editor", "this person may edit the held call's wording")
		decide(following_up, {"person": {"id": id}}) == allowed(
			"held.follow_up",
			"this person may follow up on the held call",
		)
	}
}

test_nobody_else_edits_or_follows_up if {
	every operation in [rewording, following_up] {
		verdict(operation, {"person": {"projects": ["PU"], "roles": ["admin"]}}) == {"refuse": {"no_permit"}}
		verdict(operation, {"person": {"roles": ["admin"]}, "held": {"roles": ["security"]}}) == {"refuse": {"no_permit"}}
	}
}

test_an_approver_by_role_follows_up_but_does_not_edit if {
	verdict(following_up, asked_officer) == {"allow": {"held.follow_up"}}
	verdict(rewording, asked_officer) == {"refuse": {"no_permit"}}
}

test_editing_and_following_up_permit_nothing_else if {
	verdict(rewording, {"person": {"id": "lead"}, "operation": "secret.set"}) == {"refuse": {"no_permit"}}
	every operation in ["held.edit", "held.acknowledge"] {
		verdict(read, {"person": {"id": "lead"}, "operation": operation}) == {"allow": {"connection.read"}}
	}
}
