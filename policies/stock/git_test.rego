package remit.stock_test

# An outside client fetches a repository in its scope.
fetch := object.union(object.filter(read, {"version", "now", "project", "agent", "engagement", "connection"}), {
	"kind": "git",
	"git": {"operation": "fetch", "repository": "acme/app", "refs": [], "recent": 0},
})

_ref := {"name": "refs/heads/agent/fix", "change": "update", "discards": "nothing"}

# A push of some refs, each given by how it differs from that one.
push_of(refs) := object.union(fetch, {"git": {
	"operation": "push",
	"refs": [object.union(_ref, changes) | some changes in refs],
}})

push := push_of([{}])

test_a_repository_in_scope_is_fetched if {
	decide(fetch, {}) == allowed("git.fetch", "the repository is in the agent's scope")
	verdict(fetch, {"connection": {"scope": ["acme/*"], "scoped": false}}) == {"allow": {"git.fetch"}}
}

test_git_requests_past_their_rate_are_refused_and_counted if {
	verdict(fetch, {"git": {"recent": 599}}) == {"allow": {"git.fetch"}}
	decide(fetch, {"git": {"recent": 600}}).findings == {{
		"rule": "git.rate",
		"reason": "you have made 600 git requests in the last minute, which is the limit; wait",
		"counted": true,
	}}
}

test_an_agents_branches_are_pushed if {
	decide(push_of([{}, {"name": "refs/heads/feature/v1.2", "change": "create"}, {"discards": "own"}]), {}) == allowed(
		"git.push",
		"each ref is a branch that the agent may push",
	)
}

test_a_push_without_refs_has_no_permit if {
	verdict(push_of([]), {}) == {"refuse": {"no_permit"}}
	verdict(push, {"git": {"operation": "archive"}}) == {"refuse": {"no_permit"}}
}

test_the_git_rules_are_for_nothing_else if {
	every base in [fetch, push_of([{"name": "refs/tags/v1", "discards": "others"}, _main_deleted])] {
		verdict(base, {"kind": "offer"}) == {"refuse": {"no_permit"}}
	}
}

_main_deleted := {"name": "refs/heads/main", "change": "delete"}

test_git_needs_an_agent_at_work_and_its_connection if {
	every rule, changes in {
		"agent.inactive": {"agent": {"status": "retired"}},
		"engagement.inactive": {"engagement": {"status": "paused"}},
		"budget.none": {"agent": {"model": "company:small"}},
		"task.blocked": {"work": {"blocked": true}},
		"connection.inactive": {"connection": {"status": "disabled"}},
		"connection.not_agents": {"agent": {"connections": []}},
		"connection.not_granted": {"connection": {"granted": false, "scope": []}},
		"scope.outside": {"git": {"repository": "acme/billing"}},
		"scope.climbs": {"git": {"repository": "acme/../billing"}, "connection": {"scope": ["**"]}},
	} {
		verdict(in_task(fetch), changes) == {"refuse": {rule}}
	}
	verdict_without(push, "git/repository") == {"refuse": {"scope.outside"}}
}

test_git_is_locked_without_a_scope_even_where_tools_need_none if {
	verdict(fetch, {"connection": {"scope": [], "scoped": false}}) == {"refuse": {"scope.locked"}}
}

test_a_chat_and_a_submitted_task_only_fetch if {
	every rule, changes in {"chat.read_only": {"mode": "chat"}, "task.submitted": {"submitted": true}} {
		verdict(in_task(fetch), {"work": changes}) == {"allow": {"git.fetch"}}
		verdict(in_task(push), {"work": changes}) == {"refuse": {rule}}
		verdict(in_task(edit), {"work": changes, "git": fetch.git}) == {"refuse": {rule}}
	}
}

test_one_bad_ref_refuses_the_push_wherever_it_stands if {
	every refs in [[{"name": "refs/heads/main"}, {}], [{}, {"name": "refs/heads/main"}]] {
		decide(push_of(refs), {}) == refused(
			"git.branch",
			`you may not push to main; use a branch that matches ["agent/*", "feature/*"]`,
		)
	}
}

test_a_push_keeps_to_the_connections_own_patterns if {
	verdict(push_of([{"name": "refs/heads/bot/fix"}]), {"connection": {"branches": ["bot/*"]}}) == {"allow": {"git.push"}}
	verdict(push, {"connection": {"branches": ["bot/*"]}}) == {"refuse": {"git.branch"}}
}

test_only_branches_are_pushed if {
	every name in {"refs/tags/agent/fix", "refs/for/main", "agent/fix", null} {
		decide(push_of([{"name": name}]), {"connection": {"branches": ["**"]}}) == refused(
			"git.namespace",
			$"{name} is not a branch; push only branches",
		)
	}
}

test_no_ref_is_deleted if {
	every change in {"delete", null} {
		decide(push_of([{"change": change, "discards": "unknown"}]), {}) == refused(
			"git.delete",
			"you may not delete refs/heads/agent/fix; leave that to a person",
		)
	}
}

test_a_push_discards_only_what_is_known_to_be_the_agents if {
	every whose in {"others", "unknown", null} {
		decide(push_of([{"discards": whose}]), {}) == refused("git.discards", concat("", [
			"this may take commits that you did not push off refs/heads/agent/fix; ",
			"fetch and build on them, or use a new branch",
		]))
	}
}
