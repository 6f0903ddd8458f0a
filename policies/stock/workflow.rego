package remit.stock

import future.keywords.not

# METADATA
# title: workflow.closes
# description: Only people approve or close work. A status in closed_statuses is closed even if also listed as open.
refuse contains {
	"rule": "workflow.closes",
	"reason": $"only a person may move {target.id} to {target.transition.to}; ask for a review instead",
} if {
	input.origin == "builtin"
	some target in _transitions
	_listed(target.transition.to, "closed_statuses")
}

# METADATA
# title: workflow.not_open
# description: A project may call approval by any name, so agents move work only to a status in open_statuses.
refuse contains {
	"rule": "workflow.not_open",
	"reason": $"{target.transition.to} is not known as an open status; ask a person to move {target.id} there",
} if {
	input.origin == "builtin"
	some target in _transitions
	not _listed(target.transition.to, "open_statuses")
	not _listed(target.transition.to, "closed_statuses")
}

# METADATA
# title: workflow.terminal
# description: Agents never move work to a status that Polarion marks as terminal.
refuse contains {
	"rule": "workflow.terminal",
	"reason": $"{target.transition.to} ends the workflow; ask a person to move {target.id} there",
} if {
	input.origin == "builtin"
	some target in _transitions
	not target.transition.terminal == false
}

# METADATA
# title: workflow.signed
# description: Agents never take an action that needs or adds a signature.
refuse contains {
	"rule": "workflow.signed",
	"reason": $"the action {target.transition.action} involves a signature; ask a person to take it on {target.id}",
} if {
	input.origin == "builtin"
	some target in _transitions
	not target.transition.signed == false
}

_transitions := [target | some target in _in_project; target.access == "workflow"]
