# What the stock tests share. Each test takes one of these inputs, changes a
# fact or two, and compares the whole answer. Tests loop with every, since OPA
# runs parameterised tests at half the speed and a gateway waits for these on reload.
package remit.stock_test

# A read that runs: everything about it is in order.
read := {
	"version": 1,
	"kind": "tool",
	"now": "2030-01-07T09:00:00Z",
	"project": "PU",
	"agent": {"id": "analyst", "status": "active", "model": "", "connections": ["tracker"]},
	"engagement": {
		"status": "active", "supervisor": "lead", "deputies": ["deputy"],
		"budget_micro_usd": 0, "calls_per_minute": null,
	},
	"tool": "tracker__issue",
	"origin": "connection",
	"connection": {
		"id": "tracker", "status": "active", "granted": true,
		"scoped": true, "scope": ["acme/app"], "branches": null,
	},
	"terms": {"policy": "read", "review": "accepted", "undeclared": [], "always": true, "standing": false},
	"call": {
		"recent": 0, "running": false, "denied": false,
		"scope": {"named": ["acme/app"], "unfilled": []},
		"branches": {"named": [], "unfilled": []},
	},
	"args": {"repo": "acme/app"},
}

# The same call, of a tool whose policy is approve.
write := object.union(read, {"terms": {"policy": "approve"}})

# The question whether that tool is listed.
offer := object.union(object.remove(read, {"args", "call"}), {"kind": "offer"})

# One of the analyst's calls, which waits for a person.
held := {
	"id": "h1", "agent": "analyst", "project": "PU", "task": "", "tool": "tracker__issue",
	"rules": ["connection.approve"], "roles": [],
}

# The analyst asks after that call.
check := object.union(object.remove(read, {"connection", "terms"}), {
	"tool": "check_held_call", "origin": "builtin", "held": held,
	"call": {"scope": {"named": []}},
})

# A skill that brings most of the Polarion tools.
skill := {"id": "requirements", "approved": true, "tools": ["create_work_item", "comment"]}

# The question whether one of them is listed.
builtin_offer := object.union(object.remove(offer, {"connection", "terms"}), {
	"tool": "update_field", "origin": "builtin",
	"pool": {"skills": [skill], "bot_user": "bot-analyst"},
})

# A call of it that touches nothing yet.
edit := object.union(builtin_offer, {
	"kind": "tool", "call": check.call, "args": {},
	"polarion": {"task": "", "targets": [], "users": []},
})

# A change to an item that the analyst made, and that nobody has touched since.
own := {
	"access": "fields", "kind": "item", "project": "PU", "id": "PU-1", "type": "requirement", "status": "draft",
	"maker": "analyst", "intact": true, "fields": [], "role": "",
}

# The changes for a call with some targets, each given by how it differs from that one.
touching(targets) := {"polarion": {"targets": [object.union(own, changes) | some changes in targets]}}

# The verdict on such a call when nothing stands in its way.
runs := {"allow": {"grant.bundled"}}

# Someone with no role and no project, about to act on the analyst's engagement.
visit := object.union(object.filter(read, {"version", "now", "project", "agent", "engagement"}), {
	"kind": "person", "operation": "team.read",
	"person": {"id": "visitor", "status": "active", "roles": [], "projects": [], "supervises": []},
})

# The decision on base with some facts changed, as if the site had added nothing.
decide(base, changes) := decide_with_settings(object.union(base, changes), {})

decide_with_settings(facts, settings) := decision if {
	decision := data.remit.decision with input as facts with data.site as settings with data.remit.site as {}
}

# The effect and all the rules behind it, for when the wording is not the point.
verdict(base, changes) := summary(decide(base, changes))

verdict_without(base, path) := verdict(json.remove(base, [path]), {})

summary(decision) := {decision.effect: {finding.rule | some finding in decision.findings}}

allowed(rule, reason) := {"effect": "allow", "findings": {{"rule": rule, "reason": reason}}}

refused(rule, reason) := {"effect": "refuse", "findings": {{"rule": rule, "reason": reason}}}

# A task that lead gave the analyst, with nothing open.
work := {
	"mode": "work", "open": true, "outside": false, "agent": "analyst", "project": "PU", "created_by": "lead",
	"origin": "api", "blocked": false, "submitted": false, "delegators": [], "open_holds": 0, "open_subtasks": 0,
	"subtasks": 0, "follow_ups": 0, "has_results": false,
}

# A run's call within that task.
in_task(base) := object.union(base, {"task": "t1", "run": "r1", "work": work})

taskless(call) := object.remove(call, {"run", "task", "work"})

check_in_task := object.union(in_task(check), {"held": {"task": "t1"}})

# A call within that task, of a tool for working with others. The analyst's skill lists them all.
teamwork(tool) := in_task(object.union(object.remove(edit, {"polarion"}), {
	"tool": tool, "teamwork": {"proposed": 0},
	"pool": {"skills": [{
		"id": "leading", "approved": true,
		"tools": ["ask_human", "delegate", "propose_task", "submit_for_approval"],
	}]},
}))

as_offer(call) := object.union(object.remove(call, {"args", "call", "teamwork"}), {"kind": "offer"})
