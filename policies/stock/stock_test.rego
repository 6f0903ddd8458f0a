package remit.stock_test

settings := {"hold_hours": 8, "projects": {"HR": {"hold_hours": 1}, "QA": {"calls_per_minute": 5}}}

test_a_projects_setting_comes_first_and_then_the_sites if {
	every project, hours in {"HR": 1, "QA": 8, "PU": 8} {
		decide_with_settings(object.union(write, {"project": project}), settings).hold_hours == hours
	}
}

test_a_setting_that_the_site_leaves_alone_is_the_stock_one if {
	busy := object.union(read, {"call": {"recent": 5}})
	summary(decide_with_settings(busy, settings)) == {"allow": {"connection.read"}}
	summary(decide_with_settings(object.union(busy, {"project": "QA"}), settings)) == {"refuse": {"rate.exceeded"}}
}

test_a_sites_list_replaces_the_stock_one if {
	auditor := object.union(visit, {"person": {"roles": ["auditor"]}})
	summary(decide_with_settings(auditor, {"auditor_operations": []})) == {"refuse": {"no_permit"}}
}
