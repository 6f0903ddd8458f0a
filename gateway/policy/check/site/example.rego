# Your own rules go in this folder. They can hold and refuse, and never permit.
# This one is about a made-up tool: adapt it, or delete the three example files.
package remit.site

# METADATA
# title: site.no_friday_merges
# description: Nothing is merged just before the weekend.
refuse contains {"rule": "site.no_friday_merges", "reason": "merges wait until Monday"} if {
	input.kind == "tool"
	input.tool == "example__merge"

	# Name the safe case and negate it, so that a missing fact refuses too.
	not _day_for_merges
}

_day_for_merges if time.weekday([time.parse_rfc3339_ns(input.now), "UTC"]) != "Friday"
