package remit.stock_test

# A read of a resource that is granted, on a connection without a scope.
resource := object.union(object.remove(read, {"args", "call", "origin", "terms", "tool"}), {
	"kind": "resource",
	"connection": {"scoped": false, "scope": []},
	"content": {
		"operation": "read", "name": "file:///specs/a.md", "folded": "file:///specs/a.md", "recent": 0,
		"patterns": ["file:///specs/*.md", "repo://**", "find:x?q=*", "file:///odd/%2F"],
		"scope": {"named": [], "unfilled": []},
	},
})

review := object.union_n([resource, called("review_code"), {"kind": "prompt", "content": {"patterns": ["review_*"]}}])

scoped := {"connection": {"scoped": true, "scope": ["acme/app", "lib/*"]}}

granted := {"allow": {"content.granted"}}

called(name) := {"content": {"name": name, "folded": lower(name)}}

test_content_is_granted_by_pattern if {
	verdict(review, {}) == granted
	every name in {"file:///specs/a b%20c.md", "file:///specs/..a.md", "repo://a/b/c", "find:x?q=y", "file:///odd/%2F"} {
		verdict(resource, called(name)) == granted
	}
}

test_other_content_is_refused if {
	verdict(review, called("Review_code")) == {"refuse": {"content.not_granted"}}
	every name in {"file:///specs/a/b.md", "file:///specs/a.key?.md", "repo://a#b", "repo://a;b", "find:x?q=y?z"} {
		verdict(resource, called(name)) == {"refuse": {"content.not_granted"}}
	}
	verdict_without(resource, "content/name") == {"refuse": {"content.not_granted"}}
	reason := `your prompts on tracker are only []; ask an administrator`
	decide(review, {"content": {"patterns": []}}) == refused("content.not_granted", reason)
}

test_a_list_needs_some_pattern if {
	list := object.union_n([resource, scoped, {"content": {"operation": "list", "name": "", "folded": ""}}])
	verdict(list, {}) == granted
	verdict(list, {"content": {"patterns": []}}) == {"refuse": {"content.not_granted"}}
}

test_a_name_that_could_be_read_as_another_is_refused if {
	every rest in {"../b", "./b", "/etc", `b\c`, "b\tc", "%2E%2e", "b%2fc", "b%00", "%252e", "%c0%ae", "%u002e", "b%2"} {
		verdict(resource, called($"repo://a/{rest}")) == {"refuse": {"content.ambiguous"}}
	}
	verdict(resource, called("repo:////etc")) == {"refuse": {"content.ambiguous"}}
	verdict(review, called(`review_..\x`)) == {"refuse": {"content.ambiguous"}}
}

test_a_resource_keeps_to_the_scope if {
	base := object.union(resource, scoped)
	every name in {"repo://acme/app", "repo://acme/app/README.md", "repo://lib/x/y/z", "file:///odd/%2F"} {
		verdict(base, called(name)) == granted
	}
	every name in {"repo://acme/apple", "repo://other/x/acme/app", "file:///specs/a.md"} {
		verdict(base, called(name)) == {"refuse": {"content.resource_scope"}}
	}
	verdict_without(resource, "connection/scoped") == {"refuse": {"content.resource_scope"}}
	verdict(base, {"content": {"name": 1}}) == {"refuse": {"content.not_granted", "content.resource_scope"}}
}

test_a_prompts_arguments_keep_to_the_scope if {
	base := object.union(review, scoped)
	verdict(base, {"content": {"scope": {"named": ["acme/app", "lib/x"]}}}) == granted
	every scope in [{"named": ["acme/app", "other/x"]}, {"named": ["lib/.."]}, {"named": {}}, {"unfilled": ["{repo}"]}] {
		verdict(base, {"content": {"scope": scope}}) == {"refuse": {"content.prompt_scope"}}
	}
}

test_content_counts_towards_the_rate if {
	limited := object.union(resource, {"engagement": {"calls_per_minute": 2}})
	verdict(limited, {"content": {"recent": 1}}) == granted
	verdict(limited, {"engagement": {"calls_per_minute": "9"}}) == {"refuse": {"content.rate"}}
	every changes in [{"content": {"recent": 2}}, {"content": {"recent": null}}] {
		verdict(limited, changes) == {"refuse": {"content.rate"}}
	}
	some finding in decide(review, {"content": {"recent": 1000000}}).findings
	finding.counted == true
}

test_what_stops_a_tool_stops_content if {
	every base in [resource, review] {
		every rule, changes in {
			"agent.inactive": {"agent": {"status": "retired"}},
			"engagement.inactive": {"engagement": {"status": "paused"}},
			"budget.none": {"agent": {"model": "company:small"}},
			"connection.inactive": {"connection": {"status": "disabled"}},
			"connection.not_agents": {"agent": {"connections": []}},
			"connection.not_granted": {"connection": {"granted": false}},
			"task.blocked": object.union(in_task({}), {"work": {"blocked": true}}),
		} {
			verdict(base, changes) == {"refuse": {rule}}
		}
	}
}

test_the_rules_on_content_leave_tool_calls_alone if {
	odd := object.union(resource, called("repo://a/../b"))
	verdict(read, {"content": odd.content}) == {"allow": {"connection.read"}}
}

test_content_is_read_in_a_chat_and_while_a_result_waits if {
	verdict(in_task(resource), {"work": {"mode": "chat"}}) == granted
	verdict(in_task(review), {"work": {"submitted": true}}) == granted
}
