package remit.stock_test

edits := {"fields", "images", "comment", "link_from", "move", "body"}

for_own_work := {"actions", "workflow", "remove_part"}

harmless := {"hyperlink", "attachment", "review", "test_record", "read", "create", "link_to"}

persons := {"maker": "", "intact": false}

testers := {"maker": "tester"}

edited := {"intact": false}

# The effect of one call that does each of these, to an item named after it, and the items that each rule names.
cells(accesses, whose) := {decision.effect: named} if {
	decision := decide(edit, touching([doing(access, whose) | some access in accesses]))
	named := {rule: {access |
		some finding in decision.findings
		finding.rule == rule
		some [_, access] in regex.find_all_string_submatch_n(`PU-(\w+)`, finding.reason, 1)
	} |
		some rule in summary(decision)[decision.effect]
	}
}

doing(access, whose) := object.union_n([
	whose,
	moving("draft", {}),
	{"access": access, "id": $"PU-{access}"},
])

test_an_agent_changes_its_own_work_freely if {
	cells(union({edits, {"steps"}, for_own_work, harmless}), {}) == {"allow": {"grant.bundled": set()}}
}

test_the_column_for_what_an_agent_made if {
	waiting := edits | {"steps"}
	cells(waiting, testers) == {"hold": {"write.agents_held": waiting}}
	cells(for_own_work, testers) == {"refuse": {"write.agents_refused": for_own_work}}
	cells(harmless, testers) == {"allow": {"grant.bundled": set()}}
}

test_the_column_for_a_persons_work if {
	cells(edits, persons) == {"hold": {"write.persons_held": edits}}
	closed := for_own_work | {"steps"}
	cells(closed, persons) == {"refuse": {"write.persons_refused": closed}}
	cells(harmless, persons) == {"allow": {"grant.bundled": set()}}
}

test_a_hold_says_whose_work_it_is if {
	decide(edit, touching([{}, persons, testers, edited])) == {"effect": "hold", "hold_hours": 72, "findings": {
		{"rule": "write.persons_held", "reason": "PU-1 is a person's work, so a change needs approval"},
		{"rule": "write.agents_held", "reason": "the agent tester made PU-1, so a change needs approval"},
		{
			"rule": "write.agents_held",
			"reason": "a person has edited, approved or adopted PU-1 since you made it, so a change needs approval",
		},
	}}
}

test_the_strictest_cell_wins if {
	decide(edit, touching([{}, testers, {"access": "steps", "maker": ""}])) == refused(
		"write.persons_refused",
		"PU-1 is a person's work, and you may do this only to your own; ask a person to do it",
	)
	decide(edit, touching([{"access": "remove_part", "maker": "tester"}, persons])) == refused(
		"write.agents_refused",
		"the agent tester made PU-1, and you may do this only to your own work; ask a person to do it",
	)
}

test_an_unknown_access_is_refused if {
	every whose in [{}, persons] {
		decide(edit, touching([object.union(whose, {"access": "delete"})])) == refused(
			"write.unknown",
			"the policy does not know the access delete to PU-1; tell an administrator",
		)
	}
}

test_an_approved_change_runs if {
	approved := object.union(edit, {"approval": approval(["write.persons_held"], [lead])})
	verdict(approved, touching([persons])) == runs
	verdict(approved, touching([edited])) == {"hold": {"write.agents_held"}}
}

test_no_write_gets_a_standing_approval if {
	always := {
		"person": {"id": "lead"}, "operation": "held.always", "tool": "update_field", "origin": "builtin",
		"held": object.union(held, {"tool": "update_field", "rules": ["write.persons_held"]}),
	}
	verdict(visit, always) == {"refuse": {"held.no_standing"}}
	verdict(visit, object.union(always, {"operation": "held.approve"})) == {"allow": {"held.decider"}}
}

# A misspelt cell would refuse, so no verdict shows it.
test_every_cell_of_the_table_is_one_of_three_words if {
	every row in data.remit.stock._table {
		{row.agents, row.persons} - {"runs", "held", "refused"} == set()
	}
}
