package remit.stock_test

test_a_task_changes_nothing_by_itself if verdict(in_task(read), {}) == {"allow": {"connection.read"}}

test_a_run_has_a_task if {
	decide(object.remove(in_task(prompt), {"work"}), {"kind": "run"}) == refused(
		"task.incomplete",
		"the call lacks its task; tell an administrator",
	)
}

test_a_task_is_one_agents_in_one_project if {
	every changes in [{"agent": "tester"}, {"project": "HR"}] {
		decide(in_task(read), {"work": changes}) == refused("task.not_yours", "task t1 is not yours; tell an administrator")
	}
}

test_a_closed_task_stops_its_agent if {
	closed := {"work": {"open": false}}
	every base in [read, offer, prompt] {
		decide(in_task(base), closed) == refused("task.closed", "task t1 is closed; stop work on it")
	}
	verdict(check_in_task, closed) == {"allow": {"held.check"}}
	verdict(teamwork("check_task"), {"work": {"open": false, "outside": true}}) == {"allow": {"task.check"}}
}

# Facts that break every limit on working with others.
_strained := {
	"work": {
		"outside": true, "open_holds": 1, "open_subtasks": 1, "delegators": ["director", "manager"],
		"subtasks": 12, "has_results": true, "follow_ups": 3,
	},
	"teamwork": {"proposed": 20, "subtask": {"parent": "t2", "sends_back": true, "send_backs": 2}},
}

test_a_connections_tool_cannot_pass_for_a_built_in_one if {
	verdict(in_task(read), {"tool": "check_task", "work": {"open": false}}) == {"refuse": {"task.closed"}}
	verdict(read, {"tool": "ask_human"}) == {"allow": {"connection.read"}}
	every tool in ["check_task", "delegate", "propose_memory", "propose_task", "review_subtask", "submit_for_approval"] {
		verdict(object.union(in_task(read), _strained), {"tool": tool}) == {"allow": {"connection.read"}}
	}
}

test_a_tool_is_still_offered_at_its_limit if {
	every tool in ["delegate", "submit_for_approval"] {
		verdict(as_offer(teamwork(tool)), _strained) == {"allow": {"grant.skill"}}
	}
}

test_the_rules_on_tools_say_nothing_to_a_person if {
	every tool, task in {
		"ask_human": {},
		"check_task": {"work": {"outside": true}},
		"propose_task": {"work": {"mode": "chat"}},
	} {
		base := object.union(visit, {"origin": "builtin", "tool": tool})
		verdict(base, task) == {"refuse": {"no_permit"}}
		verdict(base, {}) == {"refuse": {"no_permit"}}
	}
}

test_after_submitting_an_agent_only_reads if {
	submitted := {"work": {"submitted": true}}
	every base in [in_task(write), in_task(edit), teamwork("submit_for_approval")] {
		decide(base, submitted) == refused(
			"task.submitted",
			"your result awaits approval, so you can only read until it is sent back",
		)
	}
	verdict(in_task(read), submitted) == {"allow": {"connection.read"}}
	verdict(check_in_task, submitted) == {"allow": {"held.check"}}
	verdict(teamwork("propose_memory"), submitted) == {"allow": {"grant.everyone"}}
	verdict(in_task(builtin_offer), submitted) == runs
}

test_some_tools_need_a_task if {
	every base in [teamwork("ask_human"), as_offer(teamwork("ask_human"))] {
		verdict(base, {}) == {"allow": {"grant.skill"}}
		decide(taskless(base), {}) == refused("task.needed", "ask_human works only within a task, and you have none")
	}
	every tool in ["answer_teammate", "check_task", "delegate", "review_subtask", "submit_for_approval"] {
		"task.needed" in verdict(taskless(as_offer(teamwork(tool))), {}).refuse
	}
	verdict(taskless(teamwork("submit_for_approval")), {}) == {"refuse": {"task.needed"}}
	verdict(taskless(teamwork("propose_memory")), {}) == {"allow": {"grant.everyone"}}
}

test_only_an_outside_client_checks_its_task if {
	every base in [teamwork("check_task"), as_offer(teamwork("check_task"))] {
		decide(base, {"work": {"outside": true}}) == allowed("task.check", "an outside client may check its task")
		verdict(base, {}) == {"refuse": {"grant.missing"}}
	}
	verdict(teamwork("another"), {"work": {"outside": true}}) == {"refuse": {"grant.missing"}}
}

test_a_submission_waits_for_held_calls if {
	submit := teamwork("submit_for_approval")
	verdict(submit, {}) == {"allow": {"grant.skill"}}
	decide(submit, {"work": {"open_holds": 1}}) == refused(
		"submit.open_holds",
		"some of your calls are still held; end your turn until they are decided, or withdraw them",
	)
	verdict(teamwork("ask_human"), {"work": {"open_holds": 1, "open_subtasks": 1}}) == {"allow": {"grant.skill"}}
}

test_a_held_submission_does_not_wait_for_itself if {
	approved := object.union(teamwork("submit_for_approval"), {"approval": {"held_id": "h1"}})
	verdict(approved, {"work": {"open_holds": 1}}) == {"allow": {"grant.skill"}}
	verdict(approved, {"work": {"open_holds": 2}}) == {"refuse": {"submit.open_holds"}}
}

test_a_submission_waits_for_subtasks if {
	decide(teamwork("submit_for_approval"), {"work": {"open_subtasks": 1}}) == refused(
		"submit.open_subtasks",
		"some of your sub-tasks are still open; review them, or end your turn until they come back",
	)
}

test_proposed_memories_are_limited if {
	propose := teamwork("propose_memory")
	verdict(propose, {"teamwork": {"proposed": 19}}) == {"allow": {"grant.everyone"}}
	every proposed in [20, null] {
		decide(propose, {"teamwork": {"proposed": proposed}}) == refused(
			"memory.too_many",
			"too many of your memories await a decision; propose this one after they are decided",
		)
	}
	summary(decide_with_settings(propose, {"proposed_memories": "none"})) == {"refuse": {"memory.too_many"}}
}

test_in_a_task_a_locked_connection_is_asked_for if {
	decide(in_task(read), {"connection": {"scope": []}}) == refused(
		"scope.locked",
		"tracker is locked: you have no scope for it in PU yet; your supervisor is asked for one, so end your turn",
	)
}

test_a_blocked_task_can_only_be_checked if {
	blocked := {"work": {"blocked": true, "outside": true}}
	every base in [in_task(read), check_in_task] {
		decide(base, blocked) == refused("task.blocked", "your task comes after another; wait with check_task")
	}
	"task.blocked" in verdict(in_task(read), object.union(blocked, {"kind": "model"})).refuse
	verdict(in_task(offer), blocked) == {"allow": {"connection.read"}}
	verdict(teamwork("check_task"), blocked) == {"allow": {"task.check"}}
}

test_a_task_learns_nothing_of_anothers_held_calls if {
	verdict(check_in_task, {"held": {"task": "t2"}}) == {"refuse": {"held.not_yours"}}
	verdict(check, {"held": {"task": "t2"}}) == {"refuse": {"held.not_yours"}}
}
