package remit.stock_test

code_host := {
	"id": "tracker", "status": "active", "granted": true,
	"git": false, "github_api": true, "push_files": "approve",
}

# A sandboxed run, whose agent has that one connection, asks whether it may check out.
checkout_offer := in_task(object.union(builtin_offer, {
	"tool": "checkout_repository",
	"workspace": {"sandboxed": true, "connections": [code_host]},
}))

push_offer := object.union(checkout_offer, {"tool": "push_workspace"})

checkout_call := object.union(checkout_offer, {"kind": "tool", "call": check.call, "args": {}})

push_call := object.union(checkout_call, {
	"tool": "push_workspace",
	"workspace": {"push": {"repository": "acme/app", "branch": "agent/x", "default_branch": "trunk", "branches": null}},
})

attach_call := object.union(edit, {"tool": "attach_file", "workspace": {"sandboxed": true, "connections": []}})

with_hosts(hosts) := {"workspace": {"connections": [object.union(code_host, changes) | some changes in hosts]}}

with_push(changes) := {"workspace": {"push": changes}}

comes_with_host := {"allow": {"workspace.repository"}}

test_the_repository_tools_come_with_the_connection if {
	every base in [checkout_offer, push_offer, checkout_call, push_call] {
		decide(base, {"pool": {"skills": []}}) == allowed(
			"workspace.repository",
			"this tool comes with a connection to a code host",
		)
	}
	verdict(push_offer, with_hosts([{"git": true}, {"push_files": "read", "github_api": false}])) == comes_with_host
	verdict(checkout_offer, with_hosts([{"push_files": "none"}])) == comes_with_host
}

test_only_a_sandboxed_run_has_the_workspace_tools if {
	verdict(attach_call, {}) == runs
	every base in [checkout_offer, push_call, attach_call] {
		decide(base, {"workspace": {"sandboxed": false}}) == refused(
			"workspace.no_sandbox",
			$"{base.tool} works on the files of a sandbox, and you have none; do without it",
		)
	}
	verdict_without(attach_call, "workspace") == {"refuse": {"workspace.no_sandbox"}}
}

test_the_repository_tools_need_a_connection_that_serves if {
	lacks := {"refuse": {"workspace.no_connection"}}
	every change in [{"id": "other"}, {"status": "disabled"}, {"granted": false}, {"git": true}, {"github_api": false}] {
		verdict(checkout_offer, with_hosts([change])) == lacks
	}
	every policy in {"block", "none"} {
		verdict(push_offer, with_hosts([{"push_files": policy}])) == lacks
	}
	decide(push_call, with_hosts([])) == refused(
		"workspace.no_connection",
		"you are granted no connection that push_workspace can use; where one has a git remote, use git",
	)
}

test_a_workspace_is_pushed_only_to_the_connections_branches if {
	decide(push_call, with_push({"branch": "release/1"})) == refused(
		"workspace.branch",
		`you may not push to release/1; use a branch that matches ["agent/*", "feature/*"]`,
	)
	verdict(push_call, with_push({"branch": "bot/x", "branches": ["bot/*"]})) == comes_with_host
	verdict(push_call, with_push({"branches": []})) == {"refuse": {"workspace.branch"}}
	verdict_without(push_call, "workspace/push/branches") == {"refuse": {"workspace.branch"}}
}

test_a_workspace_is_never_pushed_to_a_main_branch if {
	every branch in {"main", "master", "trunk"} {
		decide(push_call, with_push({"branch": branch, "branches": ["**"]})) == refused(
			"workspace.main",
			$"{branch} is a main branch; push to a branch of your own",
		)
	}
	verdict(push_call, with_push({"default_branch": ""})) == comes_with_host
	verdict(push_call, with_push({"default_branch": null})) == {"refuse": {"workspace.main"}}
	verdict(push_call, with_push({"branch": null})) == {"refuse": {"workspace.branch", "workspace.main"}}
}

test_the_workspace_rules_leave_a_connections_tools_alone if {
	verdict(read, {"tool": "push_workspace"}) == {"allow": {"connection.read"}}
}

test_the_workspace_rules_are_for_calls_and_offers_alone if {
	nothing := {"sandboxed": false, "connections": []}
	verdict(checkout_offer, {"kind": "other", "workspace": nothing}) == {"refuse": {"no_permit"}}
}
