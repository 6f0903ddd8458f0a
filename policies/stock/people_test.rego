package remit.stock_test

members_may := {"held.read", "ledger.read", "team.read"}

supervisors_may := {"engagement.end", "engagement.pause", "engagement.resume", "standing.revoke"}

auditors_may := members_may | {
	"ledger.export", "ledger.verify", "policy.read",
	"roster.read", "secret.list", "token.list",
}

# Security staff can stop anything, and grant nothing.
security_may := auditors_may | {
	"agent.retire", "connection.accept", "connection.disable", "connection.review",
	"engagement.pause", "policy.rollback", "standing.revoke", "token.revoke",
}

admins_may := (security_may | supervisors_may) | {
	"agent.restore", "connection.enable", "engagement.edit", "engagement.rehire",
	"polarion.setup", "roster.apply", "secret.delete", "secret.set", "token.create",
}

# Those of the operations above that a person is allowed.
may(person) := {operation |
	some operation in admins_may
	decide(visit, {"person": person, "operation": operation}).effect == "allow"
}

test_what_an_admin_may_do if may({"roles": ["admin"]}) == admins_may

test_what_security_staff_may_do if may({"roles": ["security"]}) == security_may

test_what_an_auditor_may_do if may({"roles": ["auditor"]}) == auditors_may

test_what_a_supervisor_may_do if may({"id": "lead", "supervises": ["PU"]}) == supervisors_may | members_may

test_a_role_holds_in_every_project if {
	decide(visit, {"person": {"roles": ["auditor"]}}) == allowed("person.role", "the role auditor may do this")
}

test_no_other_role_counts if verdict(visit, {"person": {"roles": ["member"]}}) == {"refuse": {"no_permit"}}

test_a_deputy_stands_in_for_the_supervisor if {
	decide(visit, {"person": {"id": "deputy"}, "operation": "engagement.pause"}) == allowed(
		"person.supervisor",
		"the engagement is this person's to supervise",
	)
}

test_members_see_their_project if {
	decide(visit, {"person": {"projects": ["PU"]}}) == allowed("person.member", "this person works in PU")
}

test_members_do_not_supervise if {
	verdict(visit, {"person": {"projects": ["PU"]}, "operation": "engagement.pause"}) == {"refuse": {"no_permit"}}
}

test_other_projects_stay_closed if {
	verdict(visit, {"person": {"projects": ["HR"], "supervises": ["HR"]}}) == {"refuse": {"no_permit"}}
}

test_someone_who_left_can_do_nothing if {
	decide(visit, {"person": {"status": "missing", "roles": ["admin"]}}) == refused(
		"person.unknown",
		"visitor is not on the roster",
	)
}

# The visitor, about to decide the analyst's held call.
deciding := object.union(visit, {"held": held, "terms": write.terms})

test_the_supervisor_and_deputies_decide if {
	every id in {"lead", "deputy"} {
		every operation in {"held.approve", "held.deny", "held.always"} {
			decide(deciding, {"person": {"id": id}, "operation": operation}) == allowed(
				"held.decider",
				"this person may decide the held call",
			)
		}
	}
}

test_not_even_an_admin_decides if {
	every operation in {"held.approve", "held.deny", "held.always"} {
		decide(deciding, {"person": {"roles": ["admin"]}, "operation": operation}) == refused(
			"held.not_decider",
			"this is for the supervisor, lead, or a deputy to decide",
		)
	}
}

test_a_role_that_a_hold_asks_for_decides_that_one_call if {
	asked := object.union(deciding, {"held": {"roles": ["security"]}, "person": {"roles": ["security"]}})
	verdict(asked, {"operation": "held.approve"}) == {"allow": {"held.decider"}}
	verdict(asked, {"operation": "held.deny"}) == {"allow": {"held.decider"}}
	verdict(asked, {"operation": "held.always"}) == {"refuse": {"held.not_decider"}}
	verdict(asked, {"operation": "held.approve", "person": {"roles": ["auditor"]}}) == {"refuse": {"held.not_decider"}}
}

test_no_standing_approval_for if {
	supervisor := object.union(deciding, {"person": {"id": "lead"}, "operation": "held.always"})
	examples := {
		"a tool that may not have one": {"terms": {"always": false}},
		"a site rule's hold": {"held": {"rules": ["site.large"]}},
	}

	every changes in examples {
		decide(supervisor, changes) == refused(
			"held.no_standing",
			"tracker__issue cannot have a standing approval for this hold; approve this one call instead",
		)
	}
}

_own_chat := object.union(visit, {"operation": "chat.read", "work": {"created_by": "visitor"}})

test_a_chat_is_its_starters if {
	every person in [{"projects": ["PU"]}, {"supervises": ["PU"]}, {"roles": ["admin"]}] {
		base := object.union(_own_chat, {"person": person})
		decide(base, {}) == allowed("person.requester", "this person asked for it")
		verdict(base, {"work": {"created_by": "lead"}}) == {"refuse": {"no_permit"}}
		verdict(base, {"operation": "task.approve"}) == {"refuse": {"no_permit"}}
	}
	verdict(_own_chat, {"person": {"projects": ["HR"]}}) == {"refuse": {"no_permit"}}
}

test_only_an_engaged_agent_is_given_work if {
	every operation in ["chat.create", "task.create"] {
		base := object.union(visit, {"operation": operation, "person": {"projects": ["PU"]}})
		every status in ["active", "paused"] {
			verdict(base, {"engagement": {"status": status}}) == {"allow": {"person.member"}}
		}
		every changes in [{"engagement": {"status": "ended"}}, {"agent": {"status": "retired"}}] {
			decide(base, changes) == refused(
				"task.not_engaged",
				"analyst does not work in PU; remit engagement list shows who does",
			)
		}
	}
}
