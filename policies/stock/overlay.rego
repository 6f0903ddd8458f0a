# METADATA
# title: Site rules
# description: |
#   Brings in the operator's own rules from the site folder. They can hold and
#   refuse, and never permit.
package remit.overlay

hold contains finding if {
	input.kind != "offer"
	some finding in data.remit.site.hold
}

refuse contains finding if {
	input.kind != "offer"
	some finding in data.remit.site.refuse
}

# A tool that is not offered never runs, so these refuse its calls too. A rule
# hides a tool only if it is about offers: one that would fire for any kind may
# be waiting for arguments, which an offer does not have.
refuse contains finding if {
	_site_has_rules
	input.kind in {"offer", "tool"}
	some finding in _before_any_call("offer")
	not finding in _before_any_call("")
}

# What the site's rules say about a tool without the facts that only a call has,
# so that they say the same when it is listed and when it is called.
_before_any_call(kind) := findings if {
	facts := object.remove(input, {"approval", "args", "call", "held"})

	# regal ignore:with-outside-test-context
	findings := _site_findings with input as facts with input.kind as kind
}

_site_findings contains finding if some finding in site("hold")

_site_findings contains finding if some finding in site("refuse")

_site_has_rules if data.remit.site.hold

_site_has_rules if data.remit.site.refuse

# A function, so that a test can put rules of its own in the site's place.
site("hold") := data.remit.site.hold

site("refuse") := data.remit.site.refuse
