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
decision := {"effect": "refuse", "findings": _refusals} if {
	count(_refusals) > 0
} else := {"effect": "hold", "findings": _holds, "hold_hours": stock.setting("hold_hours")} if {
	count(_holds) > 0
	input.kind == "tool"
} else := {"effect": "refuse", "findings": _holds} if {
	# Only a tool call can wait.
	count(_holds) > 0
} else := {"effect": "allow", "findings": stock.permit} if {
	count(stock.permit) > 0
} else := {"effect": "refuse", "findings": {_no_permit}}

_refusals := stock.refuse | overlay.refuse

_holds contains finding if {
	some finding in (stock.hold | overlay.hold)
	not approvals.cleared(finding)
}

# METADATA
# title: no_permit
# description: Whatever no rule permits is refused.
_no_permit := {"rule": "no_permit", "reason": "no rule permits this; ask an administrator if you need it"}
