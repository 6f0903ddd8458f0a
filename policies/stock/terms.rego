package remit.stock

import future.keywords.not

# METADATA
# title: terms.every_time
# description: A merge and an approving review wait for a person, whatever the tool's policy and standing approval.
hold contains {"rule": "terms.every_time", "reason": "a merge or an approving review is decided each time"} if {
	input.terms.act
	input.kind == "tool"
}

# METADATA
# title: terms.this_time
# description: A standing approval for a tool does not cover a case of it that is marked as never having one.
hold contains {"rule": "terms.this_time", "reason": $"this use of {input.tool} is decided each time"} if {
	input.terms.case
	input.kind == "tool"
	input.terms.policy == "approve"
	not input.terms.always == true
	not input.terms.act
}

# METADATA
# title: terms.no_standing
# description: Neither of those holds can lead to a standing approval.
refuse contains {
	"rule": "terms.no_standing",
	"reason": $"such a call of {input.held.tool} never has a standing approval; approve this one call instead",
} if {
	input.kind == "person"
	input.operation == "held.always"
	some rule in input.held.rules
	not _may_stand(rule)
}

_may_stand(rule) if {
	is_string(rule)
	not rule in {"terms.every_time", "terms.this_time"}
}

# METADATA
# title: terms.forbidden
# description: No call may have an argument whose value the connection forbids.
refuse contains {"rule": "terms.forbidden", "reason": $"change these arguments: {input.call.forbidden}"} if {
	input.call.forbidden
}

# METADATA
# title: terms.mixed
# description: A call has one set of terms, so the values of a list must all fall under the same.
refuse contains {
	"rule": "terms.mixed",
	"reason": $"{input.tool} has other terms for some of these values than for the rest; make a call for each",
} if {
	input.call.mixed
	not input.terms.policy == "block"
}

# METADATA
# title: terms.unpinned
# description: Where a tool takes the commit that it is to act on, a call must give its full id.
refuse contains {
	"rule": "terms.unpinned",
	"reason": $"add {input.terms.pin}, with the full id of the head commit that you have looked at",
} if {
	input.terms.pin
	input.kind == "tool"
	not {
		count(input.call.commit.named) == 1
		regex.match(`^([0-9a-f]{40}|[0-9a-f]{64})$`, input.call.commit.named[0])
	}
}

# METADATA
# title: search.unconfined
# description: A search must say where it looks. Each place that it names is then judged as a scope value.
refuse contains {
	"rule": "search.unconfined",
	"reason": $"start the query with repo:OWNER/NAME, for one of {input.connection.scope}",
} if {
	input.call.search
	not input.call.search.confined == true
}

# METADATA
# title: search.doubtful
# description: A query that a server could read as reaching further than its qualifiers does not run.
refuse contains {
	"rule": "search.doubtful",
	"reason": $"the query could leave your scope: {input.call.search.doubts}; put repo: first, and use no OR",
} if {
	input.call.search
	not input.call.search.doubts == []
}
