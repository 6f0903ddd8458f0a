package remit.stock

import future.keywords.not

# METADATA
# title: person.role
# description: Admins, security staff and auditors may do what their role lists, in every project.
permit contains {"rule": "person.role", "reason": $"the role {role} may do this"} if {
	input.kind == "person"
	some role in input.person.roles
	role in {"admin", "auditor", "security"}
	input.operation in setting($"{role}_operations")
}

# METADATA
# title: person.supervisor
# description: A supervisor and the deputies look after their own engagement.
permit contains {"rule": "person.supervisor", "reason": "the engagement is this person's to supervise"} if {
	input.kind == "person"
	supervises(input.person.id)
	input.operation in setting("supervisor_operations")
}

# METADATA
# title: person.member
# description: People see what happens in the projects that they belong to or supervise in.
permit contains {"rule": "person.member", "reason": $"this person works in {input.project}"} if {
	input.kind == "person"
	input.operation in setting("member_operations")
	some projects in [input.person.projects, input.person.supervises]
	input.project in projects
}

# METADATA
# title: person.own
# description: People change their own password, and sign their own command line in.
permit contains {"rule": "person.own", "reason": "this is the person's own sign-in"} if {
	input.kind == "person"
	input.operation in {"password.change", "token.login"}
}

# METADATA
# title: person.unknown
# description: Someone who has left the roster can do nothing, whatever token they hold.
refuse contains {"rule": "person.unknown", "reason": $"{input.person.id} is not on the roster"} if {
	input.kind == "person"
	not input.person.status == "active"
}

# METADATA
# title: held.decider
# description: |
#   The supervisor and the deputies decide a held call. So do the holders of a
#   role, when a rule that held the call asks for approvers with that role.
permit contains {"rule": "held.decider", "reason": "this person may decide the held call"} if {
	input.kind == "person"
	input.operation in {"held.always", "held.approve", "held.deny"}
	_decides
}

# METADATA
# title: held.not_decider
# description: Nobody else decides a held call, not even an admin.
refuse contains {
	"rule": "held.not_decider",
	"reason": $"this is for {_the_supervisor} or a deputy to decide",
} if {
	input.kind == "person"
	input.operation in {"held.always", "held.approve", "held.deny"}
	not _decides
}

_decides if supervises(input.person.id)

_decides if {
	input.operation in {"held.approve", "held.deny"}
	some role in input.held.roles
	role in input.person.roles
}

# METADATA
# title: held.no_standing
# description: |
#   A standing approval is for a call that its connection's policy held, of a
#   tool that is not marked always: false.
refuse contains {
	"rule": "held.no_standing",
	"reason": $"{input.held.tool} cannot have a standing approval for this hold; approve this one call instead",
} if {
	input.kind == "person"
	input.operation == "held.always"
	not {
		input.terms.always == true
		"connection.approve" in input.held.rules
	}
}

# METADATA
# title: person.requester
# description: Whoever asked for a task may cancel it, and a chat is its starter's, while they still work there.
permit contains {"rule": "person.requester", "reason": "this person asked for it"} if {
	input.kind == "person"
	input.operation in setting("requester_operations")
	input.work.created_by == input.person.id
	_may_ask
}

_may_ask if {
	some projects in [input.person.projects, input.person.supervises]
	input.project in projects
}

_may_ask if "admin" in input.person.roles

# METADATA
# title: task.not_engaged
# description: An agent that is retired, or was let go from the project, is given no task or chat. A paused one's waits.
refuse contains {
	"rule": "task.not_engaged",
	"reason": $"{input.agent.id} does not work in {input.project}; choose an agent that does",
} if {
	input.kind == "person"
	input.operation in {"chat.create", "task.create"}
	not {
		input.agent.status == "active"
		input.engagement.status in {"active", "frozen", "paused"}
	}
}

default _the_supervisor := "the supervisor"

_the_supervisor := $"the supervisor, {input.engagement.supervisor}," if input.engagement.supervisor != ""
