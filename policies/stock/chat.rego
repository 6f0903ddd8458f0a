package remit.stock

import future.keywords.not

# METADATA
# title: chat.read_only
# description: In a chat an agent has only the tools that read, its connections' too, and propose_task. It never pushes.
refuse contains {
	"rule": "chat.read_only",
	"reason": "in a chat you can only read; use propose_task if something should be done",
} if {
	input.work
	input.kind in {"git", "offer", "tool"}
	not input.work.mode == "work"
	not _only_reads
	not _is_builtin({"propose_task"})
}

# METADATA
# title: chat.propose
# description: Every agent may propose a task in a chat.
permit contains {"rule": "chat.propose", "reason": "every agent may propose a task in a chat"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool == "propose_task"
	input.work.mode == "chat"
}

# METADATA
# title: chat.only
# description: It may nowhere else, whatever its skills list.
refuse contains {"rule": "chat.only", "reason": "propose_task is for chats; name further work in your summary"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool == "propose_task"
	not input.work.mode == "chat"
}
