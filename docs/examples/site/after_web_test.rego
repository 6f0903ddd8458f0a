package remit.site_test

import data.remit.site

_guarding := {"after_web_systems": ["tracker"], "after_web_trusted_hosts": [], "after_web_connections": []}

_clean_write := {
	"kind": "tool", "origin": "connection", "project": "PU",
	"connection": {"id": "tracker"}, "terms": {"policy": "approve"},
	"past": {"read": {"connections": []}, "websites": {"hosts": [], "more": false}},
}

_waits_after_web(call, settings) if {
	findings := site.hold with input as call with data.site as object.union(_guarding, settings)
	"site.write_after_web" in {finding.rule | some finding in findings}
}

test_a_write_with_a_clean_past_does_not_wait if not _waits_after_web(_clean_write, {})

test_a_past_that_is_not_known_is_not_clean[path] if {
	some path in ["past", "past/read", "past/read/connections", "past/websites/hosts", "past/websites/more"]
	_waits_after_web(json.remove(_clean_write, [path]), {})
}

test_a_system_that_is_not_known_is_guarded if {
	_waits_after_web(json.remove(_clean_write, ["past", "connection"]), {})
}

test_a_list_of_systems_that_is_not_a_list_guards_all if {
	_waits_after_web(json.remove(_clean_write, ["past"]), {"after_web_systems": "polarion"})
}
