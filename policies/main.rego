# METADATA
# title: Precedence
# description: |
#   Combines the findings, among which are the site's own. Any refusal wins,
#   then any hold, then a permit. Nothing at all is a refusal.
package remit

import future.keywords.not

import data.remit.approvals
import data.remit.stock

# METADATA
# description: The effect, and the findings that led to it.
# entrypoint: true
decision := {"effect": "refuse", "findings": stock.refuse} if {
	stock.refuse != set()
} else := _wait(_holds) if {
	_holds != set()
} else := {"effect": "allow", "findings": permits} if {
	permits := stock.permit
	permits != set()
} else := {"effect": "refuse", "findings": {_no_permit}}

_holds contains finding if {
	some finding in stock.hold
	not approvals.cleared(finding)
}

# Only a tool call can wait.
_wait(holds) := {"effect": "hold", "findings": holds, "hold_hours": stock.setting("hold_hours")} if {
	input.kind == "tool"
} else := {"effect": "refuse", "findings": holds}

# METADATA
# title: no_permit
# description: Whatever no rule permits is refused.
_no_permit := {"rule": "no_permit", "reason": "no rule permits this; ask an administrator if you need it"}
