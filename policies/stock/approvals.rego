# METADATA
# title: Approvals
# description: |
#   When people approve a held call it is judged again, with input.approval. A
#   hold is cleared once enough different people, who may decide it today, have
#   agreed to the rule that asks for it.
package remit.approvals

import future.keywords.not

import data.remit.stock

cleared(finding) if {
	finding.rule in input.approval.rules

	wanted := object.get(finding, "approvers", {})
	needed := object.get(wanted, "count", 1)
	is_number(needed)

	agreed := {approver.id |
		some approver in input.approval.approvers
		is_string(approver.id)
		_counts(approver, wanted)
	}
	count(agreed) >= max({1, needed})
}

_counts(approver, wanted) if wanted.role in approver.roles

_counts(approver, wanted) if {
	not "role" in object.keys(wanted)
	stock.supervises(approver.id)
}
