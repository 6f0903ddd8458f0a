package remit.stock_test

everyones_polarion_tools := {
	"read_work_item", "query_work_items", "list_documents",
	"read_document", "describe_type", "add_hyperlink",
}

with_create_work_item := {
	"update_field", "update_fields", "link_work_items", "set_test_steps", "move_to_document",
	"create_document", "extend_document", "edit_document_text", "remove_document_part",
	"comment_document", "record_test_run", "request_review", "workflow_action", "attach_file",
}

# A skill that grants update_field twice over, and would grant a connection's tool if it could.
generous := object.union(skill, {"tools": ["create_work_item", "update_field", "tracker__issue"]})

# The changes for a tool, and an agent with some skills.
using(tool, skills) := {"tool": tool, "pool": {"skills": skills}}

test_some_tools_need_no_skill if {
	every tool in union({everyones_polarion_tools, {"propose_memory"}}) {
		decide(builtin_offer, using(tool, [])) == allowed("grant.everyone", "every agent has this tool")
	}
	verdict(edit, using("read_work_item", [])) == {"allow": {"grant.everyone"}}
}

test_an_agent_has_the_tools_of_all_its_approved_skills if {
	skills := [{"id": "design", "approved": true, "tools": ["add_image"]}, skill]
	decide(builtin_offer, using("add_image", skills)) == allowed("grant.skill", "the skill design lists this tool")
	decide(edit, using("comment", skills)) == allowed("grant.skill", "the skill requirements lists this tool")
}

test_whoever_creates_items_may_correct_and_arrange_them if {
	every tool in with_create_work_item {
		decide(builtin_offer, {"tool": tool, "workspace": {"sandboxed": true}}) == allowed(
			"grant.bundled",
			"this tool comes with create_work_item, from the skill requirements",
		)
	}
}

test_whoever_delegates_may_review_and_answer if {
	every tool in {"review_subtask", "answer_teammate"} {
		verdict(in_task(builtin_offer), using(tool, [object.union(skill, {"tools": ["delegate"]})])) == runs
		verdict(in_task(builtin_offer), {"tool": tool}) == {"refuse": {"grant.missing"}}
	}
}

test_a_tool_that_no_skill_grants_says_so if {
	every base in [builtin_offer, edit] {
		decide(base, {"tool": "add_image"}) == refused(
			"grant.missing",
			"none of your approved skills grants add_image; do without it, or ask your supervisor for it",
		)
	}
}

test_a_skill_grants_nothing_until_it_is_approved if {
	draft := object.union(generous, {"approved": false})
	verdict(builtin_offer, using("update_field", [draft])) == {"refuse": {"grant.missing"}}
}

test_only_builtin_tools_are_granted_so if {
	every tool in {"tracker__issue", "update_field", "read_work_item"} {
		verdict(read, using(tool, [generous])) == {"allow": {"connection.read"}}
	}
}
