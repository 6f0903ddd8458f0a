package remit.stock

import future.keywords.not

# These are for a site's own rules, and make no finding.

# Whether the call changes something outside the gateway: a push, a call of a
# Polarion tool that is not in reading_tools, or of a connection's tool whose policy is not read.
writes if {
	input.kind in {"git", "tool"}
	system
	not _only_reads
}

# Where the call goes: the id of its connection, or polarion.
system := "polarion" if {
	input.polarion
} else := object.get(input, ["connection", "id"], null) if {
	_uses_connection
}
