package remit.stock

import future.keywords.not

# What no agent does in Polarion, whoever wrote the item and whoever would approve.

# METADATA
# title: polarion.no_bot_user
# description: An agent acts in Polarion as its own bot user. Without one it has no Polarion tools.
refuse contains {
	"rule": "polarion.no_bot_user",
	"reason": $"{input.tool} needs a Polarion user, and you have none; ask an administrator if you need one",
} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool in setting("polarion_tools")
	not {
		is_string(input.pool.bot_user)
		input.pool.bot_user != ""
	}
}

# METADATA
# title: polarion.incomplete
# description: A call of a Polarion tool that did not list what it touches would slip past the rules, so it is refused.
refuse contains {
	"rule": "polarion.incomplete",
	"reason": "the call does not say what it does in Polarion; tell an administrator",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool in setting("polarion_tools")
	not {
		is_array(input.polarion.targets)
		is_array(input.polarion.users)
		every target in _in_project {
			is_array(target.fields)
			is_string(target.maker)
		}
	}
}

# METADATA
# title: polarion.other_project
# description: An agent reads and writes only in the project of its engagement.
refuse contains {
	"rule": "polarion.other_project",
	"reason": $"{_name(target)} is not in {input.project}; stay within your project",
} if {
	input.origin == "builtin"
	some target in input.polarion.targets
	not target.project == input.project
}

# METADATA
# title: polarion.remit_item
# description: |
#   Agents do not create, change, link to or read the items in which Remit keeps
#   its own records. But each may read, comment on, attach to and hyperlink its own task.
refuse contains {
	"rule": "polarion.remit_item",
	"reason": $"{_name(target)} is of the type {target.type}, which Remit keeps for its own records; leave it alone",
} if {
	input.origin == "builtin"
	some target in _in_project
	not target.type in _work_types
	not _reports_on_task(target)
}

_reports_on_task(target) if {
	target.access in {"read", "comment", "attachment", "hyperlink"}
	target.id == input.polarion.task
	target.id != ""
	_folded(target.type) == "aitask"
}

# METADATA
# title: polarion.remit_link
# description: Agents do not make the links by which Remit shows where an item came from.
refuse contains {
	"rule": "polarion.remit_link",
	"reason": $"only Remit makes links with the role {target.role}; use another role",
} if {
	input.origin == "builtin"
	some target in _in_project
	target.access == "link_from"
	not _unlisted(target.role, "remit_link_roles")
}

# METADATA
# title: polarion.reserved_field
# description: |
#   Agents never write the fields in reserved_fields. Polarion would let them
#   set a status past the workflow, or pass off a person's item as an agent's.
refuse contains {
	"rule": "polarion.reserved_field",
	"reason": $"agents never write the field {field}; leave it out, and use workflow_action to change a status",
} if {
	input.origin == "builtin"
	some field in {field | some target in _in_project; some field in target.fields}
	not _unlisted(field, "reserved_fields")
}

# METADATA
# title: polarion.names_bot
# description: Agents do not assign work to a bot user, name one in a field or ask one for a review.
refuse contains {"rule": "polarion.names_bot", "reason": $"{user.id} is an agent's user; name a person instead"} if {
	input.origin == "builtin"
	some user in input.polarion.users
	not user.bot == false
}

# Nothing is known of a target in another project, so only polarion.other_project speaks of it.
_in_project := [target | some target in input.polarion.targets; target.project == input.project]

# The types in this call that are the project's own, and not Remit's.
_work_types contains type if {
	some type in {target.type | some target in _in_project}
	_unlisted(type, "remit_types")
}

_name(target) := "the new item" if {
	target.id == ""
} else := target.id

# Whether a name is in one of the bundle's lists, however either is spelt. What
# is not text is neither listed nor unlisted.
_listed(name, list) if _folded(name) in {_folded(entry) | some entry in setting(list)}

_unlisted(name, list) if {
	is_string(name)
	not _listed(name, list)
}

# Upper case comes first because a few letters, such as the long s, fold only that way.
_folded(name) := lower(upper(trim_space(name))) if is_string(name)
