# Your own rules go in this folder. They can hold and refuse, and never permit.
# These are about a made-up tool and project: adapt them, or delete the three example files.
package remit.site

# METADATA
# title: site.no_friday_merges
# description: Nothing is merged just before the weekend.
refuse contains {"rule": "site.no_friday_merges", "reason": "merges wait until Monday"} if {
	input.kind == "tool" # rules also judge model calls, runs and operations
	input.tool == "example__merge"

	# Name the safe case and negate it, so that a missing fact refuses too.
	not _day_for_merges
}

_day_for_merges if time.weekday([time.parse_rfc3339_ns(input.now), "UTC"]) != "Friday"

# METADATA
# title: site.people_rate_risks
# description: In the project EXAMPLE, only people set the severity of a risk.
refuse contains {"rule": "site.people_rate_risks", "reason": "leave the severity of a risk to a person"} if {
	input.project == "EXAMPLE"
	some target in input.polarion.targets
	some field in target.fields
	lower(field) == "severity" # it is spelt as the agent spelt it
	not _other_than_risk(target)
}

_other_than_risk(target) if lower(target.type) != "risk"
