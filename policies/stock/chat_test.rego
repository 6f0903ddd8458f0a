package remit.stock_test

_chat := {"work": {"mode": "chat"}}

test_a_chat_only_reads if {
	every base in [in_task(write), in_task(edit), in_task(builtin_offer), teamwork("propose_memory")] {
		decide(base, _chat) == refused(
			"chat.read_only",
			"in a chat you can only read; use propose_task if something should be done",
		)
	}
	verdict(in_task(read), _chat) == {"allow": {"connection.read"}}
	verdict(in_task(prompt), _chat) == {"allow": {"model.call"}}
}

test_a_chat_has_the_tools_that_read if {
	every tool in ["describe_type", "list_documents", "query_work_items", "read_document", "read_work_item"] {
		verdict(in_task(object.union(edit, {"tool": tool})), _chat) == {"allow": {"grant.everyone"}}
	}
	verdict(teamwork("check_task"), {"work": {"mode": "chat", "outside": true}}) == {"allow": {"task.check"}}
}

test_every_agent_may_propose_a_task_in_a_chat if {
	unskilled := object.union(teamwork("propose_task"), {"pool": {"skills": []}})
	every base in [unskilled, as_offer(unskilled)] {
		decide(base, _chat) == allowed("chat.propose", "every agent may propose a task in a chat")
	}
	verdict(unskilled, {}) == {"refuse": {"chat.only", "grant.missing"}}
}

test_a_task_is_proposed_nowhere_else if {
	every base in [teamwork("propose_task"), as_offer(teamwork("propose_task"))] {
		decide(base, {}) == refused("chat.only", "propose_task is for chats; name further work in your summary")
	}
}

test_only_a_connections_terms_make_a_tool_one_that_reads if {
	verdict(object.union(in_task(read), _chat), {"origin": "unknown"}) == {"refuse": {"chat.read_only", "tool.unknown"}}
	verdict(object.union(in_task(read), _chat), {"tool": "propose_task"}) == {"allow": {"connection.read"}}
}
