package remit.stock_test

# A model call that runs: it can cost exactly what is left.
prompt := object.union(object.filter(read, {"version", "now", "project", "agent", "engagement"}), {
	"kind": "model",
	"agent": {"model": "company:small"},
	"engagement": {"budget_micro_usd": 5000000},
	"spend": {"spent_micro_usd": 3000000, "reserved_micro_usd": 500000},
	"model": {
		"name": "company:small", "format": "openai-chat", "stream": true, "digest": "ab", "size": 900,
		"priced": true, "max_input_tokens": 2000, "max_output_tokens": 8000, "max_cost_micro_usd": 1500000,
		"provider_tools": [], "fetches": [], "unbounded": [], "unknown": [], "betas": [],
	},
})

test_an_agent_calls_its_own_model if decide(prompt, {}) == allowed("model.call", "an agent may call its own model")

test_another_model_is_refused if {
	decide(prompt, {"model": {"name": "company:large"}}) == refused(
		"model.other",
		"company:large is not your model; yours is company:small",
	)
}

test_an_agent_that_brings_its_own_model_has_none_here if {
	decide(prompt, {"agent": {"model": ""}, "model": {"name": "small"}}) == refused(
		"model.other",
		"small is not your model; the team file gives you none",
	)
}

test_two_missing_names_are_not_the_same_model if {
	"model.other" in verdict(prompt, {"agent": {"model": null}, "model": {"name": null}}).refuse
}

test_the_permit_for_a_model_is_for_nothing_else if {
	verdict(prompt, {"kind": "offer"}) == {"refuse": {"no_permit"}}
}

test_an_unpriced_model_is_refused_with_how_to_add_it if {
	decide(prompt, {"model": {"priced": false}}) == refused("model.unpriced", concat("; ", [
		"company:small has no price",
		"an administrator adds its input_usd and output_usd under its provider's models in the team file",
	]))
}

test_the_provider_runs_no_tools if {
	decide(prompt, {"model": {"provider_tools": ["web_search"]}}) == refused(
		"model.provider_tools",
		`the provider would run ["web_search"] itself; use only tools that you run`,
	)
}

test_the_provider_fetches_nothing if {
	decide(prompt, {"model": {"fetches": ["image_url"]}}) == refused(
		"model.fetches",
		`the provider would fetch ["image_url"]; put the content in the request`,
	)
}

test_a_cost_without_a_bound_is_refused if {
	decide(prompt, {"model": {"unbounded": ["n=2"]}}) == refused(
		"model.unbounded",
		`with ["n=2"] the cost of this request has no bound; leave that out`,
	)
}

test_an_unknown_field_is_refused if {
	decide(prompt, {"model": {"unknown": ["top_k"]}}) == refused(
		"model.unknown",
		`the gateway does not know ["top_k"]; leave that out, or have it added to model_fields`,
	)
}

test_a_site_can_list_a_field if {
	site := {"model_fields": ["top_k"]}
	decide_with_settings(object.union(prompt, {"model": {"unknown": ["top_k"]}}), site).effect == "allow"
	decide_with_settings(object.union(prompt, {"model": {"unknown": ["top_k", "plugins"]}}), site).effect == "refuse"
}

test_a_call_that_could_pass_the_budget_is_refused if {
	decide(prompt, {"model": {"max_cost_micro_usd": 1500001}}) == refused(
		"budget.exceeded",
		"this call could cost $1.500001, and $1.500000 is left; ask lead to have the budget raised",
	)
}

test_a_budget_lowered_below_the_spend_has_nothing_left if {
	decide(prompt, {"engagement": {"budget_micro_usd": 1}, "model": {"max_cost_micro_usd": 0}}) == refused(
		"budget.exceeded",
		"this call could cost $0.000000, and $0.000000 is left; ask lead to have the budget raised",
	)
}

test_a_missing_or_garbled_fact_refuses_a_model_call if {
	every path, rule in {
		"model/name": "model.other",
		"model/priced": "model.unpriced",
		"model/provider_tools": "model.provider_tools",
		"model/fetches": "model.fetches",
		"model/unbounded": "model.unbounded",
		"model/unknown": "model.unknown",
		"model/max_cost_micro_usd": "budget.exceeded",
		"engagement/budget_micro_usd": "budget.exceeded",
		"spend/spent_micro_usd": "budget.exceeded",
		"spend/reserved_micro_usd": "budget.exceeded",
	} {
		rule in verdict_without(prompt, path).refuse
		rule in verdict(json.patch(prompt, [{"op": "replace", "path": path, "value": null}]), {}).refuse
	}
}

test_what_stops_an_agent_stops_its_model_calls if {
	verdict(prompt, {"engagement": {"status": "paused"}}) == {"refuse": {"engagement.inactive"}}
	verdict(prompt, {"agent": {"status": "retired"}}) == {"refuse": {"agent.inactive"}}
	decide(prompt, {"engagement": {"budget_micro_usd": 0}, "model": {"max_cost_micro_usd": 2000000}}).findings == {
		{"rule": "budget.none", "reason": "your engagement in PU has no budget; ask lead to have one set"},
		{
			"rule": "budget.exceeded",
			"reason": "this call could cost $2.000000, and $0.000000 is left; ask lead to have the budget raised",
		},
	}
}

test_unknown_fields_must_be_a_list if verdict(prompt, {"model": {"unknown": {}}}) == {"refuse": {"model.unknown"}}
