package remit.stock

import future.keywords.not

# METADATA
# title: run.start
# description: A runner may start an agent's run at an open task.
permit contains {"rule": "run.start", "reason": "the agent has a task to work on"} if {
	input.kind == "run"
	input.work.open == true
}

# METADATA
# title: run.no_model
# description: An agent without a model in the team file cannot be run.
refuse contains {
	"rule": "run.no_model",
	"reason": $"{input.agent.id} has no model; give it one in the team file, or make a token for this task",
} if {
	input.kind == "run"
	not {
		is_string(input.agent.model)
		input.agent.model != ""
	}
}

# METADATA
# title: budget.spent
# description: No run starts once the budget is used up. Raising it lets the task go on.
refuse contains {
	"rule": "budget.spent",
	"reason": $"the budget of {input.agent.id} in {input.project} is used up; raise it to go on",
} if {
	input.kind == "run"
	_funded
	not {
		is_number(input.spend.spent_micro_usd)
		input.spend.spent_micro_usd < input.engagement.budget_micro_usd
	}
}
