package remit.stock

# The site's own findings join the stock ones here. It can hold and refuse, and never permit.
#
# Each rule starts by naming the site's set, which lets OPA skip the rule in a
# bundle that has no such set.

hold contains finding if {
	data.remit.site.hold
	input.kind != "offer"
	some finding in data.remit.site.hold
}

refuse contains finding if {
	data.remit.site.refuse
	input.kind != "offer"
	some finding in data.remit.site.refuse
}

# A tool that is not offered never runs, so what hides it refuses its calls too.
refuse contains finding if {
	data.remit.site.hold
	input.kind in {"offer", "tool"}
	some finding in _hiding("hold")
}

refuse contains finding if {
	data.remit.site.refuse
	input.kind in {"offer", "tool"}
	some finding in _hiding("refuse")
}

# A rule hides a tool only if it is about offers: one that would fire for any
# kind may be waiting for arguments, which an offer does not have.
_hiding(name) := findings - _before_any_call(name, "") if {
	findings := _before_any_call(name, "offer")
	findings != set()
}

# What the site's rules say about a tool without the facts that only a call has,
# so that they say the same when it is listed and when it is called.
_before_any_call(name, kind) := findings if {
	of_a_call := {"approval", "args", "call", "held", "past", "polarion", "teamwork"}
	facts := object.union(object.remove(input, of_a_call), {"kind": kind})

	# regal ignore:with-outside-test-context
	findings := site(name) with input as facts
}

# A function, so that a test can put rules of its own in the site's place.
site("hold") := data.remit.site.hold

site("refuse") := data.remit.site.refuse
