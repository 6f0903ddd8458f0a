package remit.stock

# The site's own findings join the stock ones here. It can hold and refuse, and never permit.
#
# Each rule ends by naming the site's set, which lets OPA skip the rule in a
# bundle that has no such set.

hold contains finding if {
	input.kind != "offer"
	some finding in data.remit.site.hold
	data.remit.site.hold
}

refuse contains finding if {
	input.kind != "offer"
	some finding in data.remit.site.refuse
	data.remit.site.refuse
}

# A tool that is not offered never runs, so what hides it refuses its calls too.
refuse contains finding if {
	input.kind in {"offer", "tool"}

	# regal ignore:with-outside-test-context
	some finding in site("hold") with input as _as_offer
	_only_of_offers("hold", finding)
	data.remit.site.hold
}

refuse contains finding if {
	input.kind in {"offer", "tool"}

	# regal ignore:with-outside-test-context
	some finding in site("refuse") with input as _as_offer
	_only_of_offers("refuse", finding)
	data.remit.site.refuse
}

# Without the facts that only a call has, the site's rules say the same of a
# tool when it is listed and when it is called.
_as_offer := object.union(
	object.remove(input, {"approval", "args", "call", "held", "past", "polarion", "teamwork"}),
	{"kind": "offer"},
)

# A rule that would fire for any kind hides nothing: it may be waiting for
# arguments, which an offer does not have.
_only_of_offers(name, finding) if {
	# regal ignore:with-outside-test-context
	of_any_kind := site(name) with input as object.union(_as_offer, {"kind": ""})
	not finding in of_any_kind
}

# A function, so that a test can put rules of its own in the site's place.
site("hold") := data.remit.site.hold

site("refuse") := data.remit.site.refuse
