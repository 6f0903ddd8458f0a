package remit.site_test

import data.remit.site

friday_merge := {"kind": "tool", "tool": "example__merge", "now": "2030-01-11T09:00:00Z"}

no_friday_merges := {"rule": "site.no_friday_merges", "reason": "merges wait until Monday"}

test_a_merge_on_friday_is_refused if no_friday_merges in site.refuse with input as friday_merge

test_the_rule_leaves_alone[name] if {
	some name, change in {
		"other days": {"now": "2030-01-10T09:00:00Z"},
		"other tools": {"tool": "example__comment"},
		"the listing of the tool": {"kind": "offer"},
	}
	findings := site.refuse with input as object.union(friday_merge, change)
	not no_friday_merges in findings
}

test_the_rule_on_risks_leaves_alone[name] if {
	some name, [project, target] in {
		"other projects": ["PU", {"type": "risk", "fields": ["severity"]}],
		"other types": ["EXAMPLE", {"type": "defect", "fields": ["severity"]}],
		"other fields": ["EXAMPLE", {"type": "risk", "fields": ["title"]}],
	}
	findings := site.refuse with input as {"project": project, "polarion": {"targets": [target]}}
	not "site.people_rate_risks" in {finding.rule | some finding in findings}
}
