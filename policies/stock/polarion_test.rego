package remit.stock_test

test_an_agent_with_no_bot_user_has_no_polarion_tools if {
	others := {"create_work_item", "comment", "add_image", "set_images"}
	pool := {"bot_user": "", "skills": [object.union(skill, {"tools": sort(others)})]}
	every tool in union({everyones_polarion_tools, with_create_work_item, others}) {
		changes := {"tool": tool, "pool": pool, "workspace": {"sandboxed": true}}
		verdict(builtin_offer, changes) == {"refuse": {"polarion.no_bot_user"}}
	}
	decide(edit, {"pool": {"bot_user": null}}) == refused(
		"polarion.no_bot_user",
		"update_field needs a Polarion user, and you have none; ask an administrator if you need one",
	)
}

test_other_builtin_tools_need_nothing_of_polarion if {
	changes := {"tool": "propose_memory", "teamwork": {"proposed": 0}, "pool": {"bot_user": ""}}
	verdict(object.remove(edit, {"polarion"}), changes) == {"allow": {"grant.everyone"}}
}

# The gateway runs nothing then, and tells the agent what was wrong with its arguments.
test_a_call_with_no_targets_is_not_refused if verdict(edit, {}) == runs

test_a_call_must_list_what_it_touches if {
	gaps := [
		{"polarion": {"targets": null}}, {"polarion": {"users": null}},
		touching([{"fields": "status"}]), touching([{"maker": null}]),
	]

	every changes in gaps {
		decide(edit, changes) == refused(
			"polarion.incomplete",
			"the call does not say what it does in Polarion; tell an administrator",
		)
	}
}

test_another_project_is_closed_and_nothing_more_is_said if {
	elsewhere := [{"access": access, "project": "HR", "id": "HR-1"} | some access in ["read", "link_from", "workflow"]]
	decide(edit, {"polarion": {"targets": elsewhere}}) == refused(
		"polarion.other_project",
		"HR-1 is not in PU; stay within your project",
	)
}

test_remits_items_are_not_created if {
	decide(edit, touching([{"access": "create", "id": "", "type": " AISKILL"}])) == refused(
		"polarion.remit_item",
		"the new item is of the type  AISKILL, which Remit keeps for its own records; leave it alone",
	)
}

test_none_of_remits_items_is_read if {
	types := [
		"aiAgent", "aiSkill", "aiConnection", "aiEngagement", "aiTask",
		"aiTeam", "aiRun", "aiMemory", "aiTranscript",
	]
	decide(edit, touching([{"access": "read", "type": type} | some type in types])).findings == {{
		"rule": "polarion.remit_item",
		"reason": $"PU-1 is of the type {type}, which Remit keeps for its own records; leave it alone",
	} |
		some type in types
	}
}

# The analyst works on the task PU-1, which a person wrote.
on_task := object.union(edit, {"polarion": {"task": "PU-1"}})

task(access) := {"access": access, "type": "aiTask", "maker": "", "intact": false}

test_an_agent_reports_on_its_own_task_without_waiting if {
	verdict(on_task, touching([task(access) | some access in ["read", "comment", "attachment", "hyperlink"]])) == runs
}

test_that_opens_nothing_else_of_remits if {
	examples := {
		"another change to it": object.union(on_task, touching([task("steps")])),
		"another task": object.union(on_task, touching([object.union(task("comment"), {"id": "PU-2"})])),
		"another type": object.union(on_task, touching([object.union(task("comment"), {"type": "aiRun"})])),
		"all tasks, for an agent with none": object.union(edit, touching([object.union(task("read"), {"id": ""})])),
	}

	every facts in examples {
		verdict(facts, {}) == {"refuse": {"polarion.remit_item"}}
	}
}

test_only_remit_says_where_an_item_came_from if {
	verdict(edit, touching([{"access": "link_from", "role": "refines"}, {"role": null}])) == runs
	decide(edit, touching([{"access": "link_from", "role": "AI_produced_by"}])) == refused(
		"polarion.remit_link",
		"only Remit makes links with the role AI_produced_by; use another role",
	)
}

test_reserved_fields_are_never_written_however_they_are_spelt if {
	fields := [" Status ", "reſolution", "author", "aigenerated", null]
	targets := [{"fields": ["title"]}, {"access": "create", "fields": fields}]
	decide(edit, touching(targets)).findings == {{
		"rule": "polarion.reserved_field",
		"reason": $"agents never write the field {field}; leave it out, and use workflow_action to change a status",
	} |
		some field in fields
	}
}

test_a_call_names_only_people if {
	users := [{"id": "lead", "bot": false}, {"id": "bot-tester", "bot": true}]
	decide(edit, {"polarion": {"users": users}}) == refused(
		"polarion.names_bot",
		"bot-tester is an agent's user; name a person instead",
	)
}

test_a_connections_tool_is_not_judged_by_these_rules if {
	targets := touching([
		{"project": "HR"}, {"type": "aiRun"}, {"access": "link_from", "role": "ai_produced_by", "maker": ""},
		{"fields": ["status"], "intact": false}, {"access": "steps", "maker": ""}, {"access": "delete"},
		{"access": "workflow", "intact": false}, moving("done", {}),
	])
	facts := object.union(targets, {"polarion": {"users": [{"bot": true}]}})
	verdict(read, facts) == {"allow": {"connection.read"}}
}
