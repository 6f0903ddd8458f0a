package remit.site

import future.keywords.not

import data.remit.stock

# METADATA
# title: site.freeze
# description: |
#   Nothing is written or pushed during one of the freezes. Each runs from one time on
#   its zone's clocks until just before another: daily, weekly or once. One that cannot be read never ends.
refuse contains {
	"rule": "site.freeze",
	"reason": $"writes are frozen for {freeze.name} until {freeze.until} ({freeze.zone}); go on reading, or try then",
} if {
	input.kind in {"git", "tool"}
	stock.writes
	some freeze in _freezes
	not _spares(freeze)
	not _outside(freeze, _wall_clock(freeze.zone))
}

default _freezes := [{"name": "a setting that is not a list"}]

_freezes := freezes if {
	freezes := stock.setting("freezes")
	is_array(freezes)
}

_spares(freeze) if {
	is_array(freeze.systems)
	is_string(stock.system)
	not stock.system in freeze.systems
}

# The time on a zone's clocks in each form that a freeze can have. They sort as text.
_wall_clock(zone) := {"daily": clock, "weekly": $"{_days[lower(time.weekday(now))]} {clock}", "once": date} if {
	now := [time.parse_rfc3339_ns(input.now), zone]
	clock := time.format(array.concat(now, ["15:04"]))
	date := time.format(array.concat(now, ["2006-01-02 15:04"]))
}

_outside(freeze, clock) if {
	[form, from] := _moment(freeze.from)
	[same_form, until] := _moment(freeze.until)
	form == same_form
	_clear_of(form, from, until, clock[form])
}

_clear_of(_, from, until, now) if {
	from < until
	now < from
}

_clear_of(_, from, until, now) if {
	from < until
	now >= until
}

# One that runs over midnight, or over the end of the week.
_clear_of(form, from, until, now) if {
	form != "once"
	until <= now
	now < from
}

_moment(text) := ["daily", text] if regex.match(`^([01]\d|2[0-3]):[0-5]\d$`, text)

_moment(text) := ["once", text] if {
	regex.match(`^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01]) ([01]\d|2[0-3]):[0-5]\d$`, text)
}

_moment(text) := ["weekly", concat(" ", [_days[lower(day)], clock])] if {
	regex.match(`^\w+ ([01]\d|2[0-3]):[0-5]\d$`, text)
	[day, clock] := split(text, " ")
}

_days := {
	"monday": "1", "tuesday": "2", "wednesday": "3", "thursday": "4",
	"friday": "5", "saturday": "6", "sunday": "7",
}
