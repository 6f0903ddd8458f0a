package remit.stock

import future.keywords.not

# METADATA
# title: tool.unknown
# description: A call of a tool that does not exist is recorded as such.
refuse contains {"rule": "tool.unknown", "reason": $"there is no tool called {input.tool}; list the tools again"} if {
	input.kind == "tool"
	input.origin == "unknown"
}

# METADATA
# title: call.incomplete
# description: |
#   Rules pick out calls by tool, agent, project and time. A call that lacked
#   one of these would slip past them, so it is refused.
refuse contains {"rule": "call.incomplete", "reason": "the call lacks a basic fact; tell an administrator"} if {
	input.kind == "tool"
	not {
		is_string(input.tool)
		is_string(input.agent.id)
		is_string(input.project)
		is_string(input.now)
	}
}

# METADATA
# title: call.denied
# description: A call that a person denied is refused with their note, rather than held again.
refuse contains {
	"rule": "call.denied",
	"reason": $"{input.call.denied_by} denied this call, with the note: {input.call.note}",
} if {
	input.kind == "tool"
	not input.call.denied == false
}

# METADATA
# title: call.running
# description: A repeat of a call that was approved and is still running is that same hold, and does not run beside it.
hold contains {"rule": "call.running", "reason": "this same call was approved, and is running now"} if {
	input.kind == "tool"
	not input.call.running == false
}

# METADATA
# title: held.check
# description: Every agent may ask what became of its held calls.
permit contains {"rule": "held.check", "reason": "every agent may check its held calls"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool == "check_held_call"
}

# METADATA
# title: held.not_yours
# description: An agent learns nothing about held calls of other agents, projects or tasks.
refuse contains {"rule": "held.not_yours", "reason": "you have no held call with that id in this project"} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "check_held_call"
	not {
		input.held.agent == input.agent.id
		input.held.project == input.project
		input.held.task == _task
	}
}

default _task := ""

_task := input.task
