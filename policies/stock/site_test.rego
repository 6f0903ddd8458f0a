package remit.stock_test

import data.remit.stock

# A site with one rule of each sort. Each is about a tool of its own.
site_hold contains {"rule": "site.unguarded", "reason": "ask first"} if input.tool == "unguarded"

site_hold contains {"rule": "site.offers", "reason": "ask first"} if {
	input.kind == "offer"
	input.tool == "held_offer"
}

site_refuse contains {"rule": "site.arguments", "reason": "give a ticket"} if {
	input.tool == "ticketed"
	not input.args.ticket
}

site_refuse contains {"rule": "site.offers", "reason": "not here"} if {
	input.kind == "offer"
	input.tool == "hidden"
}

site_refuse contains {"rule": "site.call_facts", "reason": "not here"} if {
	input.kind == "offer"
	input.tool == "hidden_without_call"
	object.filter(input, {"approval", "args", "call", "held", "polarion", "teamwork"}) == {}
}

sample_site("hold") := site_hold

sample_site("refuse") := site_refuse

decision_at_site := decision if {
	findings := {"hold": site_hold, "refuse": site_refuse}
	decision := data.remit.decision with data.site as {} with data.remit.site as findings with stock.site as sample_site
}

verdict_at_site(base, changes) := summary(decision) if {
	facts := object.union(base, changes)
	decision := decision_at_site with input as facts
}

test_a_rule_on_arguments_refuses_calls_and_hides_nothing if {
	verdict_at_site(offer, {"tool": "ticketed"}) == {"allow": {"connection.read"}}
	verdict_at_site(read, {"tool": "ticketed"}) == {"refuse": {"site.arguments"}}
	verdict_at_site(read, {"tool": "ticketed", "args": {"ticket": "T-1"}}) == {"allow": {"connection.read"}}
}

test_a_hold_for_any_kind_holds_calls_and_hides_nothing if {
	verdict_at_site(offer, {"tool": "unguarded"}) == {"allow": {"connection.read"}}
	verdict_at_site(read, {"tool": "unguarded"}) == {"hold": {"site.unguarded"}}
}

test_a_rule_about_offers_hides_the_tool_and_refuses_its_calls if {
	every tool in {"hidden", "held_offer"} {
		every base in [offer, read] {
			verdict_at_site(base, {"tool": tool}) == {"refuse": {"site.offers"}}
		}
	}
}

test_nothing_about_a_call_lets_a_hidden_tool_run if {
	every_fact := {
		"tool": "hidden_without_call", "held": held, "approval": approval([], [lead]),
		"polarion": {}, "teamwork": {},
	}
	verdict_at_site(read, every_fact) == {"refuse": {"site.call_facts"}}
}

test_a_person_may_still_act_on_a_hidden_tool if {
	every tool in {"hidden", "held_offer"} {
		verdict_at_site(visit, {"tool": tool, "person": {"roles": ["admin"]}}) == {"allow": {"person.role"}}
	}
}

test_a_standing_approval_does_not_clear_a_sites_hold if {
	verdict_at_site(write, {"tool": "unguarded", "terms": {"standing": true}}) == {"hold": {"site.unguarded"}}
}

test_every_hold_must_be_cleared if {
	twice := object.union(write, {"tool": "unguarded"})
	verdict_at_site(twice, {}) == {"hold": {"connection.approve", "site.unguarded"}}
	verdict_at_site(twice, {"approval": approval(["connection.approve"], [lead])}) == {"hold": {"site.unguarded"}}

	both := approval(["connection.approve", "site.unguarded"], [lead])
	verdict_at_site(twice, {"approval": both}) == {"allow": {"connection.approved"}}
}

test_only_a_tool_call_can_wait if {
	verdict_at_site(visit, {"tool": "unguarded", "person": {"roles": ["admin"]}}) == {"refuse": {"site.unguarded"}}
}

test_the_sites_package_is_read_but_cannot_permit if {
	examples := {
		"hold": {"hold": {"site.x"}},
		"refuse": {"refuse": {"site.x"}},
		"permit": {"allow": {"connection.read"}},
	}

	every name, want in examples {
		rules := {name: {{"rule": "site.x", "reason": "because"}}}
		decision := data.remit.decision with input as read with data.site as {} with data.remit.site as rules
		summary(decision) == want
	}
}

test_a_site_needs_only_one_of_the_two_sets if {
	every name in {"hold", "refuse"} {
		decision := data.remit.decision with input as object.union(read, {"tool": $"only_{name}"})
			with data.site as {}
			with data.remit.site as {name: set()}
			with stock.site as one_set
		summary(decision) == {"refuse": {"site.offers"}}
	}
}

one_set(name) := {{"rule": "site.offers", "reason": "not here"} | input.kind == "offer"; input.tool == $"only_{name}"}

test_what_hides_a_tool_is_read_from_the_sites_package if {
	every name in {"hold", "refuse"} {
		stock.site(name) == {name} with data.remit.site as {"hold": {"hold"}, "refuse": {"refuse"}}
	}
}
