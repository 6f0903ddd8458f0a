package remit.stock

import future.keywords.not

# METADATA
# title: task.incomplete
# description: A run always has a task. Without its facts, a call would slip past the rules on tasks and chats.
refuse contains {"rule": "task.incomplete", "reason": "the call lacks its task; tell an administrator"} if {
	input.run
	not is_object(input.work)
}

# METADATA
# title: task.not_yours
# description: An agent works only on a task that it was given, in that task's project.
refuse contains {"rule": "task.not_yours", "reason": $"task {input.task} is not yours; tell an administrator"} if {
	input.work
	input.kind != "person"
	not {
		input.work.agent == input.agent.id
		input.work.project == input.project
	}
}

# METADATA
# title: task.closed
# description: Once a task is done or cancelled, its agent can only find that out.
refuse contains {"rule": "task.closed", "reason": $"task {input.task} is closed; stop work on it"} if {
	input.work
	input.kind != "person"
	not input.work.open == true
	not _is_builtin({"check_held_call", "check_task"})
}

# METADATA
# title: task.blocked
# description: Nor does an outside client start a sub-task before the one that it comes after is done.
refuse contains {"rule": "task.blocked", "reason": "your task comes after another; wait with check_task"} if {
	input.work
	input.kind in {"git", "model", "prompt", "resource", "tool", "web"}
	not input.work.blocked == false
	not _is_builtin({"check_task"})
}

# METADATA
# title: task.submitted
# description: While a result awaits approval its agent changes nothing, so what is approved is what was submitted.
refuse contains {
	"rule": "task.submitted",
	"reason": "your result awaits approval, so you can only read until it is sent back",
} if {
	input.work
	input.kind in {"git", "tool"}
	not input.work.submitted == false
	not _only_reads
	not _is_builtin({"propose_memory"})
}

_only_reads if _is_builtin(setting("reading_tools"))

_only_reads if {
	input.origin == "connection"
	input.terms.policy == "read"
}

_only_reads if {
	input.kind == "git"
	input.git.operation == "fetch"
}

_is_builtin(tools) if {
	input.origin == "builtin"
	input.tool in tools
}

# METADATA
# title: task.needed
# description: The tools in task_tools are offered only to a token that was made for a task.
refuse contains {"rule": "task.needed", "reason": $"{input.tool} works only within a task, and you have none"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool in setting("task_tools")
	not input.work.mode
}

# METADATA
# title: task.check
# description: An outside client may ask what its task is, and what is new. A runner is told.
permit contains {"rule": "task.check", "reason": "an outside client may check its task"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool == "check_task"
	input.work.outside == true
}

# METADATA
# title: submit.open_holds
# description: A result is not submitted while changes of the task are held.
refuse contains {
	"rule": "submit.open_holds",
	"reason": "some of your calls are still held; end your turn until they are decided, or withdraw them",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "submit_for_approval"
	input.work
	not input.work.open_holds == 0

	# A site rule may have held the submission itself.
	not {
		input.work.open_holds == 1
		is_string(input.approval.held_id)
	}
}

# METADATA
# title: submit.open_subtasks
# description: Nor is it while sub-tasks are open.
refuse contains {
	"rule": "submit.open_subtasks",
	"reason": "some of your sub-tasks are still open; review them, or end your turn until they come back",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "submit_for_approval"
	input.work
	not input.work.open_subtasks == 0
}

# METADATA
# title: memory.too_many
# description: An engagement has a limited number of memories waiting for a person.
refuse contains {
	"rule": "memory.too_many",
	"reason": "too many of your memories await a decision; propose this one after they are decided",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "propose_memory"
	not _below(input.teamwork.proposed, "proposed_memories")
}

# Whether a count leaves room for one more under one of the bundle's limits.
_below(used, limit) if {
	is_number(used)
	is_number(setting(limit))
	used < setting(limit)
}
