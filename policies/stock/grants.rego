package remit.stock

# METADATA
# title: grant.everyone
# description: Every agent has the built-in tools that read, and the others in everyones_tools.
permit contains {"rule": "grant.everyone", "reason": "every agent has this tool"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool in setting("everyones_tools")
}

# METADATA
# title: grant.skill
# description: An agent has the built-in tools that its approved skills list.
permit contains {"rule": "grant.skill", "reason": $"the skill {skill.id} lists this tool"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	some skill in _approved_skills
	input.tool in skill.tools
}

# METADATA
# title: grant.bundled
# description: Some tools bring others with them, so that whoever creates items may also correct and arrange them.
permit contains {"rule": "grant.bundled", "reason": $"this tool comes with {listed}, from the skill {skill.id}"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	some listed, bundle in setting("bundled_tools")
	input.tool in bundle
	some skill in _approved_skills
	listed in skill.tools
}

_approved_skills contains skill if {
	some skill in input.pool.skills
	skill.approved == true
}

# METADATA
# title: grant.missing
# description: A built-in tool that nothing grants is neither offered nor run.
refuse contains {
	"rule": "grant.missing",
	"reason": $"none of your approved skills grants {input.tool}; do without it, or ask your supervisor for it",
} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	permit == set()
}
