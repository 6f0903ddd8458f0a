package remit.stock_test

# The changes for a call that names some values, by an engagement with some scope.
naming(values, scope) := {"call": {"scope": {"named": values}}, "connection": {"scope": scope}}

test_no_scope_yet_means_locked if {
	decide(read, naming(["acme/app"], [])) == refused(
		"scope.locked",
		"tracker is locked: you have no scope for it in PU yet; ask your supervisor",
	)
}

test_a_locked_connection_is_still_listed if {
	verdict(offer, {"connection": {"scope": []}}) == {"allow": {"connection.read"}}
}

test_a_connection_without_templates_needs_no_scope if {
	unscoped := object.union(read, {"connection": {"scoped": false}})
	verdict(unscoped, naming([], [])) == {"allow": {"connection.read"}}
	verdict(unscoped, naming(["acme/app"], [])) == {"refuse": {"scope.outside"}}
}

test_every_template_must_be_filled if {
	decide(read, {"call": {"scope": {"unfilled": ["{repo}"]}}}) == refused(
		"scope.unfilled",
		`the call must say where it acts: give text for each argument in ["{repo}"]`,
	)
}

test_the_named_values_must_be_known if verdict_without(read, "call/scope/named") == {"refuse": {"scope.unfilled"}}

test_every_named_value_must_be_granted if {
	decide(read, naming(["acme/app", "acme/billing"], ["acme/app"])) == refused(
		"scope.outside",
		`acme/billing is outside your scope; stay within ["acme/app"]`,
	)
}

test_a_pattern_grants if {
	examples := {
		"acme/*": "acme/v1.2",
		"acme/**": "acme/app/docs",
		"what?/*": "what?/a",
		"[a]/*": "[a]/b",
		"{a,b}/*": "{a,b}/c",
		`c:\work/*`: `c:\work/a`,
	}

	every pattern, value in examples {
		verdict(read, naming([value], ["other", pattern])) == {"allow": {"connection.read"}}
	}
}

test_a_pattern_does_not_grant if {
	examples := {
		"acme/app": "acme/app2",
		"acme/billing": "ACME/billing",
		"acme/*": "acme/app/docs",
		"acme/**": "other/acme/app",
		"acme/*/acme": "acme/acme",
		"what?/*": "whats/a",
		"[a]/*": "a/b",
		"{a,b}/*": "a/c",
	}

	every pattern, value in examples {
		verdict(read, naming([value], [pattern])) == {"refuse": {"scope.outside"}}
	}
}

test_only_text_matches if {
	verdict(read, naming([7], ["**", 7])) == {"refuse": {"scope.outside"}}
	verdict(read, naming(["7"], ["other", 7])) == {"refuse": {"scope.outside"}}
}

test_a_value_may_not_climb if {
	every value in {"../a", "a/../b", "a/..", `a\..\b`, "a/%2E%2e/b", "a%2f..%2Fb", "a/..;/b", "a/.. "} {
		decide(read, naming([value], ["**"])) == refused("scope.climbs", $"{value} has a .. segment; name the place directly")
	}
}

test_climbing_is_refused_however_the_slash_is_written if {
	verdict(read, naming(["a%5c..%5cb"], ["**"])) == {"refuse": {"scope.climbs"}}
}

test_dots_within_a_name_do_not_climb if {
	verdict(read, naming(["a..b", "..a/b..", "a/./b"], ["**"])) == {"allow": {"connection.read"}}
}

test_a_template_on_an_argument_that_the_tool_lacks_refuses_and_hides_it if {
	every base in [read, offer] {
		decide(base, {"terms": {"undeclared": ["repo"]}}) == refused(
			"scope.undeclared",
			`tracker__issue has no argument ["repo"] to check; an administrator must correct its terms`,
		)
	}

	verdict_without(read, "terms/undeclared") == {"refuse": {"scope.undeclared"}}
	verdict(visit, {"origin": "connection", "person": {"roles": ["admin"]}}) == {"allow": {"person.role"}}
}
