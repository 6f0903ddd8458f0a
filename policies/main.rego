# METADATA
# title: Precedence
# description: |
#   Combines the findings of the stock rules and of the site's own. Any refusal
#   wins, then any hold, then a permit. Nothing at all is a refusal.
package remit

import future.keywords.not

import data.remit.approvals
import data.remit.overlay
import data.remit.stock

# METADATA
# description: The effect, and the findings that led to it.
# entrypoint: true
decision := _precedence(
	stock.refuse | overlay.refuse,
	{finding | some finding in (stock.hold | overlay.hold); not approvals.cleared(finding)},
	stock.permit,
)

_precedence(refusals, holds, permits) := {"effect": "refuse", "findings": refusals} if {
	refusals != set()
} else := _wait(holds) if {
	holds != set()
} else := {"effect": "allow", "findings": permits} if {
	permits != set()
} else := {"effect": "refuse", "findings": {_no_permit}}

# Only a tool call can wait.
_wait(holds) := {"effect": "hold", "findings": holds, "hold_hours": stock.setting("hold_hours")} if {
	input.kind == "tool"
} else := {"effect": "refuse", "findings": holds}

# METADATA
# title: no_permit
# description: Whatever no rule permits is refused.
_no_permit := {"rule": "no_permit", "reason": "no rule permits this; ask an administrator if you need it"}
