package remit.stock

# METADATA
# title: held.editor
# description: |
#   The supervisor and the deputies may approve a held call with other wording.
#   That makes a new call, which every rule judges with input.worded_by.
permit contains {"rule": "held.editor", "reason": "this person may edit the held call's wording"} if {
	input.kind == "person"
	input.operation == "held.edit"
	supervises(input.person.id)
}

# METADATA
# title: held.follow_up
# description: Whoever may decide a held call may say what became of it, if its outcome is unknown.
permit contains {"rule": "held.follow_up", "reason": "this person may follow up on the held call"} if {
	input.kind == "person"
	input.operation == "held.acknowledge"
	_follows_up
}

_follows_up if supervises(input.person.id)

_follows_up if {
	some role in input.held.roles
	role in input.person.roles
}
