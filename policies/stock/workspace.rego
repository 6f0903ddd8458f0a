package remit.stock

import future.keywords.not

# The tools that carry files into and out of a sandbox. What they read of a
# repository is judged again as a git fetch, and what they write as a call of
# push_files, so the connection's scope and holds apply there.

_repository_tools := {"checkout_repository", "push_workspace"}

# METADATA
# title: workspace.repository
# description: Like git itself, checkout_repository and push_workspace come with the connection, and need no skill.
permit contains {"rule": "workspace.repository", "reason": "this tool comes with a connection to a code host"} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool in _repository_tools
}

# METADATA
# title: workspace.no_sandbox
# description: Only a run with a sandbox harness has a workspace.
refuse contains {
	"rule": "workspace.no_sandbox",
	"reason": $"{input.tool} works on the files of a sandbox, and you have none; do without it",
} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool in {"attach_file", "checkout_repository", "push_workspace"}
	not input.workspace.sandboxed == true
}

# METADATA
# title: workspace.no_connection
# description: |
#   Those two tools are for a granted, active connection without a git remote.
#   checkout_repository needs its GitHub API, and push_workspace its tool push_files.
refuse contains {
	"rule": "workspace.no_connection",
	"reason": $"you are granted no connection that {input.tool} can use; where one has a git remote, use git",
} if {
	input.kind in {"offer", "tool"}
	input.origin == "builtin"
	input.tool in _repository_tools
	not {
		some host in input.workspace.connections
		host.id in input.agent.connections
		host.status == "active"
		host.granted == true
		host.git == false
		_serves(host)
	}
}

_serves(host) if {
	input.tool == "checkout_repository"
	host.github_api == true
}

_serves(host) if {
	input.tool == "push_workspace"
	host.push_files in {"read", "approve"}
}

# METADATA
# title: workspace.branch
# description: push_workspace keeps to the connection's branch patterns, even if push_files has no branch terms.
refuse contains {
	"rule": "workspace.branch",
	"reason": $"you may not push to {input.workspace.push.branch}; use a branch that matches {_push_patterns}",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "push_workspace"
	not _matches_any(_push_patterns, input.workspace.push.branch)
}

_push_patterns := setting("branches") if {
	input.workspace.push.branches == null
} else := input.workspace.push.branches

# METADATA
# title: workspace.main
# description: Whatever the patterns are, it never pushes to main, master or the repository's default branch.
refuse contains {
	"rule": "workspace.main",
	"reason": $"{input.workspace.push.branch} is a main branch; push to a branch of your own",
} if {
	input.kind == "tool"
	input.origin == "builtin"
	input.tool == "push_workspace"
	not {
		push := input.workspace.push
		is_string(push.default_branch)
		is_string(push.branch)
		not push.branch in {"main", "master", push.default_branch}
	}
}
