package remit.site_test

import data.remit.site

_frozen(freezes, now) if {
	push := {"kind": "git", "git": {"operation": "push"}, "connection": {"id": "code"}, "project": "PU", "now": now}
	findings := site.refuse with input as push with data.site as {"freezes": freezes}
	"site.freeze" in {finding.rule | some finding in findings}
}

_in_berlin(from, until) := [{"name": "a test", "zone": "Europe/Berlin", "from": from, "until": until}]

# So a slip in data.yaml fails the tests, and the bundle is not activated.
test_each_of_this_sites_freezes_is_well_formed[name] if {
	some settings in array.concat([data.site], [project | some project in data.site.projects])
	some freeze in settings.freezes
	name := object.get(freeze, "name", "one has no name")
	_well_formed(freeze)
}

_well_formed(freeze) if {
	object.keys(freeze) - {"systems"} == {"name", "zone", "from", "until"}
	is_array(object.get(freeze, "systems", []))
	is_string(time.weekday([0, freeze.zone]))

	# It is over at the moment that it names.
	[form, end] := site._moment(freeze.until) # regal ignore:leaked-internal-reference
	site._outside(freeze, {form: end}) # regal ignore:leaked-internal-reference
}

test_a_freeze_starts_on_the_minute_and_ends_just_before_its_end[name] if {
	some name, [from, until, last_before, first_after] in {
		"daily": ["09:00", "17:00", "2030-01-07T07:59:59Z", "2030-01-07T16:00:00Z"],
		"overnight": ["22:00", "06:00", "2030-01-07T20:59:59Z", "2030-01-08T05:00:00Z"],
		"weekly": ["Tuesday 09:00", "thursday 09:00", "2030-01-08T07:59:59Z", "2030-01-10T08:00:00Z"],
		"over the week's end": ["Saturday 00:00", "Monday 00:00", "2030-01-11T22:59:59Z", "2030-01-13T23:00:00Z"],
		"dates": ["2030-12-20 18:00", "2031-01-06 08:00", "2030-12-20T16:59:59Z", "2031-01-06T07:00:00Z"],
		"in summer": ["22:00", "06:00", "2030-07-01T19:59:59Z", "2030-07-02T04:00:00Z"],
		"as the clocks go forward": ["22:00", "06:00", "2030-03-30T20:59:59Z", "2030-03-31T04:00:00Z"],
		"as they go back": ["22:00", "06:00", "2030-10-26T19:59:59Z", "2030-10-27T05:00:00Z"],
		"from a time that is skipped": ["02:30", "04:00", "2030-03-31T00:59:59Z", "2030-03-31T02:00:00Z"],
	}
	freezes := _in_berlin(from, until)
	not _frozen(freezes, last_before)
	_frozen(freezes, _seconds_after(last_before, 1))
	_frozen(freezes, _seconds_after(first_after, -1))
	not _frozen(freezes, first_after)
}

_seconds_after(moment, seconds) := time.format(time.parse_rfc3339_ns(moment) + (seconds * 1000000000))

test_a_freeze_that_cannot_be_read_never_ends[name] if {
	some name, freezes in {
		"an hour of one digit": _in_berlin("9:00", "17:00"),
		"no such day": _in_berlin("Fri 16:00", "Mon 06:00"),
		"two forms": _in_berlin("Friday 16:00", "23:00"),
		"dates the wrong way round": _in_berlin("2030-01-10 00:00", "2030-01-08 00:00"),
		"no length": _in_berlin("09:00", "09:00"),
		"no zone": [{"from": "09:00", "until": "10:00"}],
		"not a list": {"from": "09:00"},
	}
	_frozen(freezes, "2030-01-09T03:00:00Z")
}
