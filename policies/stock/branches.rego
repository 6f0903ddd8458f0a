package remit.stock

import future.keywords.not

# METADATA
# title: branch.missing
# description: A tool's branch arguments must be given, since a server would fall back on its main branch.
refuse contains {
	"rule": "branch.missing",
	"reason": $"the call must name its branch: give text for {input.call.branches.unfilled}",
} if {
	input.kind == "tool"
	not {
		input.call.branches.unfilled == []
		is_array(input.call.branches.named)
	}
}

# METADATA
# title: branch.outside
# description: Agents write only to branches that match the connection's patterns.
refuse contains {
	"rule": "branch.outside",
	"reason": $"you may not use the branch {branch}; use one that matches {_branch_patterns}",
} if {
	input.kind == "tool"
	some branch in input.call.branches.named
	not _agents_branch(branch)
}

_agents_branch(branch) if {
	_matches_any(_branch_patterns, branch)

	# Git forbids these in a branch's name, and reads some as a refspec or a revision.
	not regex.match(`(?i)[\x00-\x20\x7f~^:?*\[\\]|(\.|%2e){2}|@\{`, branch)
}

_branch_patterns := setting("branches") if {
	input.connection.branches == null
} else := input.connection.branches
