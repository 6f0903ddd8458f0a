package remit.stock_test

# The target of an action that leads to a status.
moving(to, flags) := {
	"access": "workflow",
	"transition": object.union({"action": "advance", "to": to, "terminal": false, "signed": false}, flags),
}

test_an_agent_moves_its_work_between_open_statuses if {
	open := ["Draft", "open", "new", "proposed", "reopened", "in_progress", "inProgress", "in_review", "inReview"]
	verdict(edit, touching([moving(to, {}) | some to in open])) == runs
}

test_only_people_approve_and_close if {
	closed := ["Approved", "accepted", "released", "verified", "done", "closed", "rejected", "obsolete"]
	decide(edit, touching([moving(to, {}) | some to in closed])).findings == {{
		"rule": "workflow.closes",
		"reason": $"only a person may move PU-1 to {to}; ask for a review instead",
	} |
		some to in closed
	}
}

test_a_status_that_is_not_text_is_not_open if {
	verdict(edit, touching([moving(null, {})])) == {"refuse": {"workflow.not_open"}}
}

test_a_status_of_the_projects_own_is_not_open if {
	decide(edit, touching([moving("freigegeben", {})])) == refused(
		"workflow.not_open",
		"freigegeben is not known as an open status; ask a person to move PU-1 there",
	)
}

test_a_site_opens_its_own_statuses_but_no_closed_one if {
	site := {"open_statuses": ["Entwurf", "done"]}
	every to, want in {"entwurf": runs, "done": {"refuse": {"workflow.closes"}}} {
		summary(decide_with_settings(object.union(edit, touching([moving(to, {})])), site)) == want
	}
}

test_a_terminal_status_is_closed_whatever_its_name if {
	decide(edit, touching([moving("open", {"terminal": true})])) == refused(
		"workflow.terminal",
		"open ends the workflow; ask a person to move PU-1 there",
	)
}

test_agents_never_sign if {
	decide(edit, touching([moving("open", {"signed": true})])) == refused(
		"workflow.signed",
		"the action advance involves a signature; ask a person to take it on PU-1",
	)
}
