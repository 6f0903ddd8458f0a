# METADATA
# title: Site rules
# description: |
#   Brings in the operator's own rules from the site folder. They can hold and
#   refuse, and never permit.
package remit.overlay

import data.remit.site

hold contains finding if {
	input.kind != "offer"
	some finding in site.hold
}

refuse contains finding if {
	input.kind != "offer"
	some finding in site.refuse
}

# A tool that is not offered never runs, so these refuse its calls too. A rule
# hides a tool only if it is about offers: one that would fire for any kind may
# be waiting for arguments, which an offer does not have.
refuse contains finding if {
	input.kind in {"offer", "tool"}

	# regal ignore:with-outside-test-context
	some finding in _site_findings with input.kind as "offer" with input.args as {}

	# regal ignore:with-outside-test-context
	regardless := _site_findings with input.kind as "" with input.args as {}
	not finding in regardless
}

_site_findings contains finding if some finding in site.refuse

_site_findings contains finding if some finding in site.hold
