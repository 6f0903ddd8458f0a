package remit.stock_test

# The changes for a call that names some branches, on a connection with some patterns.
pushing(names, patterns) := {"call": {"branches": {"named": names}}, "connection": {"branches": patterns}}

test_agent_and_feature_branches_are_open if {
	verdict(read, pushing(["agent/fix", "feature/v1.2"], null)) == {"allow": {"connection.read"}}
}

test_a_branch_argument_must_be_given if {
	decide(read, {"call": {"branches": {"unfilled": ["{branch}"]}}}) == refused(
		"branch.missing",
		`the call must name its branch: give text for ["{branch}"]`,
	)
}

test_the_named_branches_must_be_known if verdict_without(read, "call/branches/named") == {"refuse": {"branch.missing"}}

test_every_named_branch_must_match if {
	every name in {"main", "agent/a/b", "refs/heads/agent/fix"} {
		decide(read, pushing(["agent/fix", name], null)) == refused(
			"branch.outside",
			$`you may not use the branch {name}; use one that matches ["agent/*", "feature/*"]`,
		)
	}
}

test_a_name_that_git_would_read_otherwise_is_refused if {
	every name in {"agent/a:main", "agent/a..main", "agent/a~1", "agent/a@{1}", "agent/a b", "agent/%2e%2e"} {
		verdict(read, pushing([name], null)) == {"refuse": {"branch.outside"}}
	}
}

test_a_connections_own_patterns_replace_the_stock_ones if {
	verdict(read, pushing(["bot/fix"], ["bot/*"])) == {"allow": {"connection.read"}}
	verdict(read, pushing(["agent/fix"], ["bot/*"])) == {"refuse": {"branch.outside"}}
	verdict(read, pushing(["agent/fix"], [])) == {"refuse": {"branch.outside"}}
}

test_a_pattern_without_a_star_names_one_branch if {
	verdict(read, pushing(["drafts"], ["drafts"])) == {"allow": {"connection.read"}}
	verdict(read, pushing(["drafts-2"], ["drafts"])) == {"refuse": {"branch.outside"}}
}
