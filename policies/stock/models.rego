package remit.stock

import future.keywords.not

# METADATA
# title: model.call
# description: An agent may call the model that the team file gives it.
permit contains {"rule": "model.call", "reason": "an agent may call its own model"} if {
	input.kind == "model"
	_own_model
}

_own_model if {
	is_string(input.model.name)
	input.model.name == input.agent.model
}

# METADATA
# title: model.other
# description: It may call no other. An agent that brings its own model has none here.
refuse contains {
	"rule": "model.other",
	"reason": $"{input.model.name} is not your model; {_model_advice}",
} if {
	input.kind == "model"
	not _own_model
}

_model_advice := "the team file gives you none" if {
	input.agent.model == ""
} else := $"yours is {input.agent.model}"

# METADATA
# title: model.unpriced
# description: A model without a price cannot be kept within a budget.
refuse contains {
	"rule": "model.unpriced",
	"reason": $"{input.model.name} has no price; {_price_advice}",
} if {
	input.kind == "model"
	not input.model.priced == true
}

_price_advice := "an administrator adds its input_usd and output_usd under its provider's models in the team file"

# METADATA
# title: model.provider_tools
# description: A tool that the provider runs, such as web search, would act where no rule sees it.
refuse contains {
	"rule": "model.provider_tools",
	"reason": $"the provider would run {input.model.provider_tools} itself; use only tools that you run",
} if {
	input.kind == "model"
	not input.model.provider_tools == []
}

# METADATA
# title: model.fetches
# description: A URL that the provider fetches could carry data out, and a stored file could be anyone's.
refuse contains {
	"rule": "model.fetches",
	"reason": $"the provider would fetch {input.model.fetches}; put the content in the request",
} if {
	input.kind == "model"
	not input.model.fetches == []
}

# METADATA
# title: model.unbounded
# description: |
#   A request must show the most that it can cost. One does not if it continues a
#   stored conversation, or asks for several answers or for what has other prices.
refuse contains {
	"rule": "model.unbounded",
	"reason": $"with {input.model.unbounded} the cost of this request has no bound; leave that out",
} if {
	input.kind == "model"
	not input.model.unbounded == []
}

# METADATA
# title: model.unknown
# description: A field that the gateway does not know could do any of those things, unless it is listed in model_fields.
refuse contains {
	"rule": "model.unknown",
	"reason": $"the gateway does not know {input.model.unknown}; leave that out, or have it added to model_fields",
} if {
	input.kind == "model"
	not _known_fields
}

_known_fields if {
	is_array(input.model.unknown)
	every name in input.model.unknown {
		name in setting("model_fields")
	}
}

# METADATA
# title: budget.exceeded
# description: The most that a call can cost must fit beside what is spent and what other calls have reserved.
refuse contains {
	"rule": "budget.exceeded",
	"reason": $"{_shortfall}; ask {_supervisor} to have the budget raised",
} if {
	input.kind == "model"
	not _within_budget
}

_within_budget if {
	is_number(input.model.max_cost_micro_usd)
	input.model.max_cost_micro_usd <= _budget_left
}

_budget_left := left if {
	is_number(input.engagement.budget_micro_usd)
	is_number(input.spend.spent_micro_usd)
	is_number(input.spend.reserved_micro_usd)
	left := (input.engagement.budget_micro_usd - input.spend.spent_micro_usd) - input.spend.reserved_micro_usd
}

_shortfall := $"this call could cost {_usd(input.model.max_cost_micro_usd)}, and {_usd(_budget_left)} is left"

_usd(micro) := sprintf("$%d.%06d", [floor(whole / 1000000), whole % 1000000]) if {
	is_number(micro)
	whole := max([0, floor(micro)])
}
