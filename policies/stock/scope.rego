package remit.stock

import future.keywords.not

# METADATA
# title: scope.locked
# description: Git, and tools with scope templates, are locked until the engagement is granted a scope.
refuse contains {
	"rule": "scope.locked",
	"reason": $"{input.connection.id} is locked: you have no scope for it in {input.project} yet; {_locked_advice}",
} if {
	input.kind in {"git", "tool"}
	input.connection.granted == true
	not is_string(input.connection.scope[0])
	not _needs_no_scope
}

_needs_no_scope if {
	input.kind == "tool"
	input.connection.scoped == false
}

# Within a task, this refusal has the gateway put the question.
default _locked_advice := "ask your supervisor"

_locked_advice := "your supervisor is asked for one, so end your turn" if input.work.mode == "work"

# METADATA
# title: scope.undeclared
# description: |
#   A server ignores an argument that its tool does not have. Checking that one
#   would let an agent name a granted place there, and act somewhere else.
refuse contains {
	"rule": "scope.undeclared",
	"reason": $"{input.tool} has no argument {input.terms.undeclared} to check; an administrator must correct its terms",
} if {
	input.kind in {"offer", "tool"}
	input.origin == "connection"
	not input.terms.undeclared == []
}

# METADATA
# title: scope.unfilled
# description: A call must give every argument of every scope template.
refuse contains {
	"rule": "scope.unfilled",
	"reason": $"the call must say where it acts: give text for each argument in {input.call.scope.unfilled}",
} if {
	input.kind == "tool"
	not {
		input.call.scope.unfilled == []
		is_array(input.call.scope.named)
	}
}

# METADATA
# title: scope.outside
# description: Every value that a call names must be granted, and so must a git repository.
refuse contains {
	"rule": "scope.outside",
	"reason": $"{value} is outside your scope; stay within {input.connection.scope}",
} if {
	input.kind in {"git", "tool"}
	some value in _places

	# The usual case comes first, since a test this plain is all but free.
	not {
		is_string(value)
		value in input.connection.scope
	}
	not _matches_any(input.connection.scope, value)

	# With no scope at all, scope.locked or connection.not_granted says so.
	not {
		input.connection.scope == []
		not _needs_no_scope
	}
}

_places := [object.get(input, ["git", "repository"], null)] if {
	input.kind == "git"
} else := input.call.scope.named

# METADATA
# title: scope.climbs
# description: A value with a .. segment could lead out of a granted path.
refuse contains {"rule": "scope.climbs", "reason": $"{value} has a .. segment; name the place directly"} if {
	input.kind in {"git", "tool"}
	some value in _places
	is_string(value)

	# However a server might come to read one.
	regex.match(`(?i)(^|[/\\]|%2f|%5c)(\.|%2e){2}($|[/\\?#;\s]|%2f|%5c)`, value)
}
