package remit.stock

import future.keywords.not

# METADATA
# title: delegate.not_teammate
# description: An agent delegates only to the teammates that its engagement lists, and that still work in the project.
refuse contains {
	"rule": "delegate.not_teammate",
	"reason": $"{input.teamwork.teammate.id} is not one of your teammates in {input.project}; do it yourself, or ask",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "delegate"
	not {
		input.teamwork.teammate.listed == true
		input.teamwork.teammate.active == true
	}
}

# METADATA
# title: delegate.cycle
# description: Work never goes back to an agent that it came through.
refuse contains {
	"rule": "delegate.cycle",
	"reason": $"this work has come through {input.teamwork.teammate.id} already; do it yourself, or ask",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "delegate"
	not {
		is_string(input.teamwork.teammate.id)
		is_array(input.work.delegators)
		every agent in array.concat(input.work.delegators, [input.agent.id]) {
			is_string(agent)
			agent != input.teamwork.teammate.id
		}
	}
}

# METADATA
# title: delegate.depth
# description: A sub-task is at most delegation_depth levels below a person's task.
refuse contains {"rule": "delegate.depth", "reason": "this work cannot be delegated any further; do it yourself"} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "delegate"
	not {
		is_array(input.work.delegators)
		_below(count(input.work.delegators), "delegation_depth")
	}
}

# METADATA
# title: delegate.too_many
# description: A task has a limited number of sub-tasks in all.
refuse contains {"rule": "delegate.too_many", "reason": "this task can have no more sub-tasks; do it yourself"} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "delegate"
	not _below(input.work.subtasks, "subtasks")
}

# METADATA
# title: delegate.follow_ups
# description: Of those, only a few may be delegated after the first result has come back, so agents cannot loop.
refuse contains {
	"rule": "delegate.follow_ups",
	"reason": "this task can have no more follow-up sub-tasks; submit what you have, and name what is left",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "delegate"
	not input.work.has_results == false
	not _below(input.work.follow_ups, "follow_ups")
}

# METADATA
# title: subtask.not_yours
# description: An agent reviews and answers only the sub-tasks of the task that it is working on.
refuse contains {"rule": "subtask.not_yours", "reason": "your task has no sub-task with that id"} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool in {"answer_teammate", "review_subtask"}
	not {
		input.teamwork.subtask.parent == input.task
		input.task != ""
	}
}

# METADATA
# title: subtask.send_backs
# description: An agent sends one sub-task back a limited number of times. A person may do so without limit.
refuse contains {
	"rule": "subtask.send_backs",
	"reason": "you cannot send this sub-task back again; approve it and name what is left, or use ask_human",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.teamwork.subtask
	not input.teamwork.subtask.sends_back == false
	not _below(input.teamwork.subtask.send_backs, "send_backs")
}

# METADATA
# title: subtask.answers
# description: After a few rounds of questions from one sub-task, its delegator leaves them to a person.
refuse contains {
	"rule": "subtask.answers",
	"reason": "you cannot answer this sub-task again; call answer_teammate with only ask_person",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.teamwork.subtask
	not input.teamwork.subtask.answering == false
	not _below(input.teamwork.subtask.answers, "answer_rounds")
}
