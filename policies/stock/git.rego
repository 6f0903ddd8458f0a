package remit.stock

import future.keywords.not

# The rules on agents, tasks, connections and scope judge fetches and pushes too.
# Those below judge each ref of a push, and one refusal stops all of it.

# METADATA
# title: git.fetch
# description: An agent clones and fetches the repositories in its scope.
permit contains {"rule": "git.fetch", "reason": "the repository is in the agent's scope"} if {
	input.kind == "git"
	input.git.operation == "fetch"
}

# METADATA
# title: git.push
# description: It pushes to them too, if no ref of the push is refused.
permit contains {"rule": "git.push", "reason": "each ref is a branch that the agent may push"} if {
	input.kind == "git"
	input.git.operation == "push"
	is_object(input.git.refs[0])
}

# METADATA
# title: git.rate
# description: Fetches and pushes have a rate of their own, so that a loop cannot fill the ledger or tire the host.
refuse contains {
	"rule": "git.rate",
	"reason": $"you have made {setting("git_per_minute")} git requests in the last minute, which is the limit; wait",
	"counted": true,
} if {
	input.kind == "git"
	not _below(input.git.recent, "git_per_minute")
}

# METADATA
# title: git.namespace
# description: Agents push only branches, and no tags, notes or other refs.
refuse contains {"rule": "git.namespace", "reason": $"{ref.name} is not a branch; push only branches"} if {
	input.kind == "git"
	some ref in input.git.refs
	not _branch_of(ref)
}

_branch_of(ref) := trim_prefix(ref.name, "refs/heads/") if {
	is_string(ref.name)
	startswith(ref.name, "refs/heads/")
}

# METADATA
# title: git.branch
# description: Agents push only to branches that match the connection's patterns.
refuse contains {
	"rule": "git.branch",
	"reason": $"you may not push to {branch}; use a branch that matches {_branch_patterns}",
} if {
	input.kind == "git"
	some ref in input.git.refs
	branch := _branch_of(ref)
	not _agents_branch(branch)
}

# METADATA
# title: git.delete
# description: Agents delete no ref, not even a branch that they made.
refuse contains {"rule": "git.delete", "reason": $"you may not delete {ref.name}; leave that to a person"} if {
	input.kind == "git"
	some ref in input.git.refs
	not ref.change in {"create", "update"}
}

# METADATA
# title: git.discards
# description: |
#   People work on these branches too. A forced push may discard only commits that
#   this agent brought to the repository, and is refused where that cannot be shown.
refuse contains {
	"rule": "git.discards",
	"reason": $"this may take commits that you did not push off {ref.name}; fetch and build on them, or use a new branch",
} if {
	input.kind == "git"
	some ref in input.git.refs
	ref.change == "update"
	not ref.discards in {"nothing", "own"}
}
