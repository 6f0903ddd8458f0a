package remit.stock_test

commit := "0123456789abcdef0123456789abcdef01234567"

test_a_merge_or_an_approving_review_waits_despite_a_standing_approval if {
	every act in ["merge", "approval"] {
		decide(write, {"terms": {"act": act, "case": 1, "always": false, "standing": true}}).findings == {
			{"rule": "connection.approve", "reason": "calls of tracker__issue need a person's approval"},
			{"rule": "terms.every_time", "reason": "a merge or an approving review is decided each time"},
		}
	}
}

test_a_tool_that_merges_is_offered if verdict(offer, {"terms": {"act": "merge"}}) == {"allow": {"connection.read"}}

test_an_approved_merge_runs if {
	approved := {"terms": {"act": "merge"}, "approval": approval(["connection.approve", "terms.every_time"], [lead])}
	verdict(write, approved) == {"allow": {"connection.approved"}}
}

test_a_case_can_rule_out_a_standing_approval if {
	each_time := {"terms": {"case": 1, "always": false, "standing": true}}
	decide(write, each_time).findings == {
		{"rule": "connection.approve", "reason": "calls of tracker__issue need a person's approval"},
		{"rule": "terms.this_time", "reason": "this use of tracker__issue is decided each time"},
	}
	verdict(read, each_time) == {"allow": {"connection.read"}}
	verdict(object.union(offer, {"terms": {"policy": "approve"}}), each_time) == {"allow": {"connection.offered"}}
	verdict(write, {"terms": {"case": 1, "standing": true}}) == {"allow": {"connection.standing"}}
}

test_such_holds_lead_to_no_standing_approval if {
	supervisor := object.union(visit, {"person": {"id": "lead"}, "terms": write.terms, "held": held})
	every rule in ["terms.every_time", "terms.this_time"] {
		asked := object.union(supervisor, {"held": {"rules": ["connection.approve", rule]}})
		decide(asked, {"operation": "held.always"}) == refused(
			"terms.no_standing",
			"such a call of tracker__issue never has a standing approval; approve this one call instead",
		)
		decide(asked, {"operation": "held.approve"}).effect == "allow"
		verdict(check, {"operation": "held.always", "held": asked.held}).allow
	}
	decide(supervisor, {"operation": "held.always"}).effect == "allow"
	damaged := {"operation": "held.always", "held": {"rules": ["connection.approve", null]}}
	verdict(supervisor, damaged) == {"refuse": {"terms.no_standing"}}
}

test_a_blocked_case_says_why if {
	decide(read, {"terms": {"policy": "block", "why": "it deletes"}, "call": {"mixed": true}}) == refused(
		"connection.block",
		"this use of tracker__issue is blocked for agents: it deletes",
	)
}

test_a_forbidden_value_is_refused if {
	decide(write, {"call": {"forbidden": ["url: leave it out"]}}) == refused(
		"terms.forbidden",
		`change these arguments: ["url: leave it out"]`,
	)
}

test_a_list_that_falls_under_two_cases_is_refused if {
	decide(write, {"call": {"mixed": true}}) == refused(
		"terms.mixed",
		"tracker__issue has other terms for some of these values than for the rest; make a call for each",
	)
}

test_a_pinned_call_gives_one_whole_commit if {
	pinned := object.union(write, {"terms": {"pin": "sha"}})
	every named in [[], ["main"], ["0123456"], [$"{commit}0"], [$"x{commit}"], [commit, commit]] {
		decide(pinned, {"call": {"commit": {"named": named}}}) == refused(
			"terms.unpinned",
			"add sha, with the full id of the head commit that you have looked at",
		)
	}
	verdict(pinned, {}) == {"refuse": {"terms.unpinned"}}
	every id in [commit, $"{commit}0123456789abcdef01234567"] {
		verdict(pinned, {"call": {"commit": {"named": [id]}}}) == {"hold": {"connection.approve"}}
	}
	verdict(offer, {"terms": {"pin": "sha"}}) == {"allow": {"connection.read"}}
}

test_a_search_must_be_confined_beyond_doubt if {
	search := object.union(write, {"call": {"search": {"confined": true, "doubts": []}}})
	verdict(search, {}) == {"hold": {"connection.approve"}}
	decide(search, {"call": {"search": {"confined": false}}}) == refused(
		"search.unconfined",
		`start the query with repo:OWNER/NAME, for one of ["acme/app"]`,
	)
	decide(search, {"call": {"search": {"doubts": ["it has OR"]}}}) == refused(
		"search.doubtful",
		`the query could leave your scope: ["it has OR"]; put repo: first, and use no OR`,
	)
	verdict_without(search, "call/search/confined") == {"refuse": {"search.unconfined"}}
	verdict_without(search, "call/search/doubts") == {"refuse": {"search.doubtful"}}
}
