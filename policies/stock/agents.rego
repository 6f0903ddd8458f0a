package remit.stock

import future.keywords.not

# METADATA
# title: agent.inactive
# description: An agent that is retired, or not on the roster, does nothing in any project.
refuse contains {
	"rule": "agent.inactive",
	"reason": $"agent {input.agent.id} is {input.agent.status}; stop work and tell a person",
} if {
	input.kind in {"git", "model", "offer", "prompt", "resource", "run", "tool", "web"}
	not input.agent.status == "active"
}

# METADATA
# title: engagement.inactive
# description: |
#   An agent works only in a project where its engagement is active. None is from
#   a restore until an admin has confirmed it: they are frozen.
refuse contains {
	"rule": "engagement.inactive",
	"reason": $"your engagement in {input.project} is {input.engagement.status}; stop work until {_resumption}",
} if {
	input.kind in {"git", "model", "offer", "prompt", "resource", "run", "tool", "web"}
	not input.engagement.status == "active"
}

default _resumption := "a person restores it"

_resumption := "an admin confirms the gateway's restore from a backup, with remit restore confirm" if {
	input.engagement.status == "frozen"
}

# METADATA
# title: budget.none
# description: No budget, no work. An agent that brings its own model needs none.
refuse contains {
	"rule": "budget.none",
	"reason": $"your engagement in {input.project} has no budget; ask {_supervisor} to have one set",
} if {
	input.kind in {"git", "model", "offer", "prompt", "resource", "run", "tool", "web"}
	not input.agent.model == ""
	not _funded
}

_funded if {
	is_number(input.engagement.budget_micro_usd)
	input.engagement.budget_micro_usd > 0
}

# METADATA
# title: rate.exceeded
# description: |
#   An engagement makes a limited number of calls a minute. The ledger counts
#   the calls past the limit instead of storing each, so a loop cannot fill it.
refuse contains {
	"rule": "rate.exceeded",
	"reason": $"you have made {_rate} calls in the last minute, which is the limit; wait before you call again",
	"counted": true,
} if {
	input.kind == "tool"
	not {
		is_number(input.call.recent)
		is_number(input.engagement.calls_per_minute)
		input.call.recent < input.engagement.calls_per_minute
	}
	not {
		input.engagement.calls_per_minute == null
		is_number(input.call.recent)
		input.call.recent < setting("calls_per_minute")
	}
}

_rate := setting("calls_per_minute") if {
	input.engagement.calls_per_minute == null
} else := input.engagement.calls_per_minute
