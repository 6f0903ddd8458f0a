package remit.stock

import future.keywords.not

# METADATA
# title: connection.read
# description: A tool whose policy is read runs.
permit contains {"rule": "connection.read", "reason": "the tool's policy is read"} if {
	input.kind in {"offer", "tool"}
	input.origin == "connection"
	input.terms.policy == "read"
}

# METADATA
# title: connection.offered
# description: A tool whose policy is approve is listed, so that the agent can ask.
permit contains {"rule": "connection.offered", "reason": "the tool's policy is approve"} if {
	input.kind == "offer"
	input.origin == "connection"
	input.terms.policy == "approve"
}

# METADATA
# title: connection.approve
# description: A tool whose policy is approve waits for a person, unless it has a standing approval.
hold contains {"rule": "connection.approve", "reason": $"calls of {input.tool} need a person's approval"} if {
	input.kind == "tool"
	input.origin == "connection"
	input.terms.policy == "approve"
	not _standing
}

# METADATA
# title: connection.approved
# description: Such a call runs once its holds are cleared.
permit contains {"rule": "connection.approved", "reason": "a person approved this call"} if {
	input.kind == "tool"
	input.origin == "connection"
	input.terms.policy == "approve"
	"connection.approve" in input.approval.rules
}

# METADATA
# title: connection.standing
# description: A standing approval clears the connection's own hold, and no other.
permit contains {"rule": "connection.standing", "reason": "the engagement has a standing approval for this tool"} if {
	input.kind == "tool"
	input.origin == "connection"
	input.terms.policy == "approve"
	_standing
}

_standing if {
	input.terms.standing == true
	input.terms.always == true
}

# METADATA
# title: connection.block
# description: A tool whose policy is block never runs.
refuse contains {"rule": "connection.block", "reason": _blocked} if {
	input.kind in {"offer", "tool"}
	input.terms.policy == "block"
}

_blocked := $"this use of {input.tool} is blocked for agents: {input.terms.why}" if {
	input.terms.why
} else := $"{input.tool} is blocked for agents; do without it"

# METADATA
# title: connection.no_policy
# description: A tool that the team file does not mention never runs.
refuse contains {
	"rule": "connection.no_policy",
	"reason": $"nobody has set a policy for {input.tool}; ask an administrator to add it to the connection",
} if {
	input.kind in {"offer", "tool"}
	input.terms.policy == "none"
}

# METADATA
# title: connection.inactive
# description: A disabled connection is closed to every agent.
refuse contains {
	"rule": "connection.inactive",
	"reason": $"connection {input.connection.id} is {input.connection.status}; do without it",
} if {
	input.kind in {"git", "offer", "prompt", "resource", "tool"}
	not input.connection.status == "active"
	_uses_connection
}

# Rules ask this last, since the plain tests before it are all but free.
_uses_connection if input.origin == "connection"

_uses_connection if input.kind in {"git", "prompt", "resource"}

# METADATA
# title: connection.not_agents
# description: An agent uses only the connections that are listed for it in the pool.
refuse contains {
	"rule": "connection.not_agents",
	"reason": $"{input.connection.id} is not one of your connections; ask an administrator if you need it",
} if {
	input.kind in {"git", "offer", "prompt", "resource", "tool"}
	not input.connection.id in input.agent.connections
	_uses_connection
}

# METADATA
# title: connection.not_granted
# description: An agent uses a connection only in projects where its engagement grants it.
refuse contains {
	"rule": "connection.not_granted",
	"reason": $"{input.connection.id} is not granted to you in {input.project}; ask your supervisor if you need it",
} if {
	input.kind in {"git", "offer", "prompt", "resource", "tool"}
	not input.connection.granted == true
	_uses_connection
}

# METADATA
# title: connection.unreviewed
# description: |
#   Agents get only definitions that a person accepted. A tool that is new, has
#   changed or has vanished waits for a review, standing approval or not.
refuse contains {
	"rule": "connection.unreviewed",
	"reason": $"{input.tool} awaits review ({input.terms.review}); ask an administrator to review the connection",
} if {
	input.kind in {"offer", "tool"}
	input.origin == "connection"
	not input.terms.review == "accepted"
}

# Listing asks this once for each connection, about an offer with no tool and no
# terms, and passes over the tools of one that is closed. So it may name only
# refusals that do not depend on the tool.
connection_closed if {
	some finding in refuse
	finding.rule in {"connection.inactive", "connection.not_agents", "connection.not_granted"}
}
