package remit.stock_test

_delegate := object.union(teamwork("delegate"), {"teamwork": {"teammate": {
	"id": "tester",
	"listed": true, "active": true,
}}})

_review := object.union(teamwork("review_subtask"), {"teamwork": {"subtask": {
	"parent": "t1",
	"sends_back": true, "send_backs": 1, "answering": false, "answers": 5,
}}})

_delegated := {"allow": {"grant.skill"}}

test_an_agent_delegates_only_to_its_teammates if {
	verdict(_delegate, {}) == _delegated
	every changes in [{"listed": false}, {"active": false}] {
		decide(_delegate, {"teamwork": {"teammate": changes}}) == refused(
			"delegate.not_teammate",
			"tester is not one of your teammates in PU; do it yourself, or ask",
		)
	}
}

test_delegation_has_no_cycles if {
	decide(_delegate, {"work": {"delegators": ["tester"]}}) == refused(
		"delegate.cycle",
		"this work has come through tester already; do it yourself, or ask",
	)
	every changes in [
		{"teamwork": {"teammate": {"id": "analyst"}}},
		{"teamwork": {"teammate": {"id": 7}}},
		{"work": {"delegators": [7]}},
	] {
		verdict(_delegate, changes) == {"refuse": {"delegate.cycle"}}
	}
}

test_delegation_is_limited_in_depth if {
	verdict(_delegate, {"work": {"delegators": ["manager"]}}) == _delegated
	decide(_delegate, {"work": {"delegators": ["director", "manager"]}}) == refused(
		"delegate.depth",
		"this work cannot be delegated any further; do it yourself",
	)
	verdict(_delegate, {"work": {"delegators": ""}}) == {"refuse": {"delegate.cycle", "delegate.depth"}}
}

test_subtasks_are_limited if {
	verdict(_delegate, {"work": {"subtasks": 11}}) == _delegated
	decide(_delegate, {"work": {"subtasks": 12}}) == refused(
		"delegate.too_many",
		"this task can have no more sub-tasks; do it yourself",
	)
}

test_follow_ups_are_limited if {
	verdict(_delegate, {"work": {"has_results": true, "follow_ups": 2}}) == _delegated
	decide(_delegate, {"work": {"has_results": true, "follow_ups": 3}}) == refused(
		"delegate.follow_ups",
		"this task can have no more follow-up sub-tasks; submit what you have, and name what is left",
	)
	summary(decide_with_settings(_delegate, {"follow_ups": 0})) == _delegated
}

test_an_agent_reviews_only_its_own_subtasks if {
	every tool in ["answer_teammate", "review_subtask"] {
		base := object.union(_review, {"tool": tool})
		verdict(base, {}) == runs
		every other in [
			object.union(base, {"teamwork": {"subtask": {"parent": "t2"}}}),
			object.union(base, {"task": "", "teamwork": {"subtask": {"parent": ""}}}),
			json.remove(base, ["teamwork/subtask"]),
		] {
			decide(other, {}) == refused("subtask.not_yours", "your task has no sub-task with that id")
		}
	}
}

test_send_backs_are_limited if {
	decide(_review, {"teamwork": {"subtask": {"send_backs": 2}}}) == refused(
		"subtask.send_backs",
		"you cannot send this sub-task back again; approve it and name what is left, or use ask_human",
	)
	verdict(_review, {"teamwork": {"subtask": {"send_backs": 2, "sends_back": false}}}) == runs
}

test_rounds_of_answers_are_limited if {
	answer := object.union(_review, {"tool": "answer_teammate", "teamwork": {"subtask": {"answering": true}}})
	verdict(answer, {"teamwork": {"subtask": {"answers": 4}}}) == runs
	decide(answer, {}) == refused(
		"subtask.answers",
		"you cannot answer this sub-task again; call answer_teammate with only ask_person",
	)
	verdict(answer, {"kind": "offer"}) == runs
	verdict(read, {"teamwork": answer.teamwork}) == {"allow": {"connection.read"}}
}
