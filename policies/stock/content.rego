package remit.stock

import future.keywords.not

# The rules on agents, tasks and connections judge resources and prompts too.
# Every use of them only reads, so a chat and a submitted task allow it.

# METADATA
# title: content.granted
# description: An agent uses the resources and prompts that a pattern of its grant matches, and lists if it has any.
permit contains {"rule": "content.granted", "reason": "the engagement's patterns grant it"} if {
	input.kind in {"prompt", "resource"}
	_content_granted
}

# METADATA
# title: content.not_granted
# description: Resources and prompts are off until a pattern grants them.
refuse contains {
	"rule": "content.not_granted",
	"reason": $"your {input.kind}s on {input.connection.id} are only {input.content.patterns}; ask an administrator",
} if {
	input.kind in {"prompt", "resource"}
	not _content_granted
}

_content_granted if {
	input.content.operation == "list"
	is_string(input.content.patterns[0])
}

_content_granted if {
	some pattern in input.content.patterns
	_matches_any([pattern], input.content.name)

	# No wildcard stands for the end of a path, or a.key?.md would pass for *.md.
	_path_ends(pattern) == _path_ends(input.content.name)
}

_path_ends(text) := regex.find_n(`[?#;]`, text, -1)

# METADATA
# title: content.ambiguous
# description: A name that a server might read as another is granted only by a pattern that spells it out.
refuse contains {
	"rule": "content.ambiguous",
	"reason": "it has a dot segment, a doubled slash, a backslash, or an escape that could hide one; name it directly",
} if {
	input.kind in {"prompt", "resource"}
	_ambiguous(input.content.name)
	not input.content.name in input.content.patterns
}

_ambiguous(text) if {
	is_string(text)
	some shape in [
		`(^|[/:])\.\.?($|[/?#;\s]|%20)`, # a dot segment
		`[^:/]//|:////`, # an empty segment, after which some servers start again at the root
		`[\\[:cntrl:]]`,
		`(?i)%(2e|2f|5c|[01]|c[01]|25[%0-9a-f])`, # the same, escaped once, twice or in too many bytes
		`%.?([^[:xdigit:]]|$)`, # a broken escape
	]
	regex.match(shape, text)
}

# METADATA
# title: content.resource_scope
# description: |
#   On a connection with a scope, a URI goes on from its scheme with a place in
#   that scope, as repo://acme/app/README.md does, unless a pattern spells it out.
refuse contains {
	"rule": "content.resource_scope",
	"reason": $"the resource is outside your scope; stay within {input.connection.scope}",
} if {
	input.kind == "resource"
	not input.content.operation == "list"
	not input.connection.scoped == false
	not input.content.name in input.content.patterns
	not _resource_in_scope
}

_resource_in_scope if {
	is_string(input.content.name)
	some place in input.connection.scope
	_matches_any([place, $"{place}/**"], regex.replace(input.content.name, `^[^:]*:(//)?`, ""))
}

# METADATA
# title: content.prompt_scope
# description: A prompt that is given an argument of a scope template is given them all, and they name a place in scope.
refuse contains {
	"rule": "content.prompt_scope",
	"reason": $"the arguments must name a whole place within your scope, which is {input.connection.scope}",
} if {
	input.kind == "prompt"
	not _prompt_in_scope
}

_prompt_in_scope if {
	input.content.scope.unfilled == []
	is_array(input.content.scope.named)
	every place in input.content.scope.named {
		_matches_any(input.connection.scope, place)
		not _ambiguous(place)
	}
}

# METADATA
# title: content.rate
# description: Uses of resources and prompts count towards the engagement's calls a minute, as tool calls do.
refuse contains {
	"rule": "content.rate",
	"reason": $"you have made {_rate} calls in the last minute, which is the limit; wait before you call again",
	"counted": true,
} if {
	input.kind in {"prompt", "resource"}
	not {
		is_number(input.content.recent)
		is_number(_rate)
		input.content.recent < _rate
	}
}
