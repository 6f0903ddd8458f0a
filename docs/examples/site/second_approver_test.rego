package remit.site_test

import data.remit.site

_approvers_for(call, needed) := [finding.approvers.count |
	findings := site.hold with input as call with data.site as {"merge_approvers": needed}
	some finding in findings
	finding.rule == "site.second_approver"
]

_a_merge := {"kind": "tool", "project": "PU", "terms": {"act": "merge"}}

test_a_merge_needs_as_many_as_the_setting_says if _approvers_for(_a_merge, 3) == [3]

test_with_none_the_rule_is_off if _approvers_for(_a_merge, 0) == []

test_the_tool_is_still_listed if _approvers_for(object.union(_a_merge, {"kind": "offer"}), 2) == []
