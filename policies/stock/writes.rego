package remit.stock

import future.keywords.not

# An agent changes its own work freely: what it made, and no person has since
# edited, approved or adopted. This table says what becomes of a write to
# anything else, whether an agent made it or a person. Every target of a call is
# judged, so the strictest cell wins. The table is no setting: a site can only add to it.
_table := [
	{"agents": "held", "persons": "held", "access": {"fields", "images", "comment", "link_from", "move", "body"}},
	{"agents": "held", "persons": "refused", "access": {"steps"}},
	{"agents": "refused", "persons": "refused", "access": {"actions", "workflow", "remove_part"}},
	{"agents": "runs", "persons": "runs", "access": {"hyperlink", "attachment", "review", "test_record"}},
	{"agents": "runs", "persons": "runs", "access": {"read", "create", "link_to"}}, # these change nothing that exists
]

# METADATA
# title: write.persons_held
# description: |
#   A change to the fields, images, comments, links, place or text of a person's
#   item or document waits for approval. Whatever no agent is known to have made is a person's.
hold contains {
	"rule": "write.persons_held",
	"reason": $"{target.id} is a person's work, so a change needs approval",
} if {
	input.origin == "builtin"
	some target in _others.persons
	_row[target.access].persons == "held"
}

# METADATA
# title: write.agents_held
# description: |
#   So does such a change, or one to test steps, if another agent made the
#   object or a person has since edited, approved or adopted it.
hold contains {"rule": "write.agents_held", "reason": $"{_why_not_own(target)}, so a change needs approval"} if {
	input.origin == "builtin"
	some target in _others.agents
	_row[target.access].agents == "held"
}

# METADATA
# title: write.persons_refused
# description: Agents do not set test steps on a person's work, take workflow actions on it or remove its parts.
refuse contains {
	"rule": "write.persons_refused",
	"reason": $"{target.id} is a person's work, and you may do this only to your own; ask a person to do it",
} if {
	input.origin == "builtin"
	some target in _others.persons
	not _row[target.access].persons in {"runs", "held"}
}

# METADATA
# title: write.agents_refused
# description: |
#   Nor do they take workflow actions or remove parts if another agent made the
#   object, or a person has since edited, approved or adopted it.
refuse contains {
	"rule": "write.agents_refused",
	"reason": $"{_why_not_own(target)}, and you may do this only to your own work; ask a person to do it",
} if {
	input.origin == "builtin"
	some target in _others.agents
	not _row[target.access].agents in {"runs", "held"}
}

# METADATA
# title: write.unknown
# description: A kind of access that the table of writes does not have is refused, even to an agent's own work.
refuse contains {
	"rule": "write.unknown",
	"reason": $"the policy does not know the access {target.access} to {_name(target)}; tell an administrator",
} if {
	input.origin == "builtin"
	some target in _in_project
	not _row[target.access]
}

_row[access] := row if {
	some row in _table
	some access in row.access
}

# The targets that are not the agent's own, by column. Remit's items have a rule to themselves.
_others[_column(target)] contains target if {
	some target in _in_project
	target.type in _work_types
	_row[target.access]
	not {
		target.maker == input.agent.id
		target.intact == true
	}
}

_column(target) := "persons" if {
	target.maker == ""
} else := "agents"

_why_not_own(target) := $"a person has edited, approved or adopted {target.id} since you made it" if {
	target.maker == input.agent.id
} else := $"the agent {target.maker} made {target.id}"
