package remit.site

import future.keywords.not

import data.remit.stock

# METADATA
# title: site.second_approver
# description: A merge waits until as many of the supervisor and deputies have approved it as merge_approvers says.
hold contains {
	"rule": "site.second_approver",
	"reason": $"a merge needs the approval of {needed} different people",
	"approvers": {"count": needed},
} if {
	input.kind == "tool"
	input.terms.act == "merge" # act in the team file, which the presets fill in
	needed := stock.setting("merge_approvers")
	not needed == 0
}
