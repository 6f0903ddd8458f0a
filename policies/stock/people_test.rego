package remit.stock_test

everyone_reads := {"held.read", "ledger.read", "memory.read", "task.read", "team.read"}

members_may := everyone_reads | {"chat.create", "chat.list", "task.comment", "task.create"}

# Only those who supervise an agent accept its work, answer it and teach it.
only_supervisors_may := {
	"memory.approve", "scope.answer", "scope.options",
	"task.answer", "task.approve", "task.send_back",
}

supervisors_may := (members_may | only_supervisors_may) | {
	"chat.cancel", "engagement.end", "engagement.pause", "engagement.resume",
	"memory.reject", "standing.revoke", "task.cancel", "transcript.read",
}

requesters_may := members_may | {"chat.cancel", "chat.comment", "chat.read", "task.cancel"}

every_role_may := everyone_reads | {
	"ledger.export", "ledger.verify", "policy.read", "preflight.run",
	"roster.read", "secret.list", "token.list",
	"restore.read",
}

auditors_may := every_role_may | {"transcript.read"}

stopping := {
	"agent.retire", "connection.accept", "connection.disable", "connection.disconnect", "connection.review",
	"engagement.pause", "policy.rollback", "sandbox.list", "sandbox.stop",
	"standing.revoke", "task.cancel", "token.revoke",
}

# Security staff can stop anything, and grant nothing.
security_may := (every_role_may | stopping) | {"memory.reject"}

admins_may := (every_role_may | stopping) | {
	"agent.restore", "chat.create", "chat.list", "connection.enable", "engagement.edit", "engagement.end",
	"engagement.rehire", "engagement.resume", "polarion.setup", "roster.apply", "sandbox.remove", "secret.delete",
	"connection.authorise", "notification.test", "secret.set", "task.create", "token.create",
	"backup.create", "restore.confirm", "secret.rotate_key",
}

# Those of the operations above that a person is allowed.
may(changes) := {operation |
	base := object.union(visit, changes)
	some operation in union({admins_may, requesters_may, supervisors_may})
	decide(base, {"operation": operation}).effect == "allow"
}

test_what_an_admin_may_do if may({"person": {"roles": ["admin"]}}) == admins_may

test_what_security_staff_may_do if may({"person": {"roles": ["security"]}}) == security_may

test_what_an_auditor_may_do if may({"person": {"roles": ["auditor"]}}) == auditors_may

test_what_a_supervisor_may_do if may({"person": {"id": "lead", "supervises": ["PU"]}}) == supervisors_may

test_what_a_requester_may_do if {
	may({"person": {"projects": ["PU"]}, "work": {"created_by": "visitor"}}) == requesters_may
}

test_an_admin_comments_only_on_a_task_of_their_own if {
	comment := object.union(visit, {"operation": "task.comment", "person": {"roles": ["admin"]}})
	verdict(comment, {"work": {"created_by": "visitor"}}) == {"allow": {"person.requester"}}
	verdict(comment, {"work": {"created_by": "lead"}}) == {"refuse": {"no_permit"}}
}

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

test_people_look_after_their_own_sign_in if {
	every operation in ["password.change", "token.login"] {
		decide(visit, {"operation": operation}) == allowed("person.own", "this is the person's own sign-in")
		verdict(visit, {"operation": operation, "person": {"status": "missing"}}) == {"refuse": {"person.unknown"}}
		verdict(visit, {"operation": operation, "kind": "other"}) == {"refuse": {"no_permit"}}
	}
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

test_a_refusal_names_no_supervisor_where_there_is_none if {
	decide(deciding, {"engagement": {"supervisor": ""}, "operation": "held.deny"}) == refused(
		"held.not_decider",
		"this is for the supervisor or a deputy to decide",
	)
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
	verdict(_own_chat, {"person": {"projects": ["PU"]}, "engagement": {"status": "ended"}}).allow == {"person.requester"}
}

test_the_rules_on_giving_work_are_for_people if {
	asking := {"kind": "offer", "work": work, "person": {"id": "lead", "projects": ["PU"]}}
	verdict(_own_chat, asking) == {"refuse": {"no_permit"}}
	verdict(read, {"operation": "task.create", "agent": {"status": "retired"}}) == {"refuse": {"agent.inactive"}}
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
				"analyst does not work in PU; choose an agent that does",
			)
		}
	}
}
