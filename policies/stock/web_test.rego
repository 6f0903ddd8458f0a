package remit.stock_test

# A run reads a page.
page := in_task(object.union(object.filter(read, {"version", "now", "project", "agent", "engagement"}), {
	"kind": "web",
	"web": {
		"method": "GET", "url": "https://example.com/", "scheme": "https", "host": "example.com", "port": 443,
		"decoded": "/", "given": false, "headers": [], "credentials": [], "body": false, "upgrade": false,
		"lookup": "done", "addresses": ["203.0.113.7"], "recent": 0, "websites": ["example.com"],
	},
}))

# The rules that refuse that request with some of its facts changed.
against(changes) := against_with(changes, {})

against_with(changes, site) := object.get(
	summary(decide_with_settings(object.union(page, {"web": changes}), site)),
	"refuse", set(),
)

# Text of a given length that looks like nothing but words.
prose(length) := substring(concat("", ["and-so-on-" | some _ in numbers.range(0, floor(length / 10))]), 0, length)

one_header(name, value) := {"headers": [{"name": name, "value": value}]}

one_credential(own) := {"credentials": [{"name": "cookie", "size": 900, "own_size": own, "digest": "ab"}]}

hex_digits(length) := substring(concat("", [crypto.sha256("a"), crypto.sha256("b")]), 0, length)

test_a_listed_website_is_read if decide(page, {}) == allowed("web.read", "the engagement lists this website")

test_these_rules_are_for_nothing_else if {
	facts := object.union(signed, one_credential(900))
	verdict(page, {"kind": "offer", "web": facts}) == {"refuse": {"no_permit"}}
}

test_an_agent_that_may_not_work_reads_nothing if {
	every rule, changes in {
		"agent.inactive": {"agent": {"status": "retired"}},
		"engagement.inactive": {"engagement": {"status": "paused"}},
		"budget.none": {"agent": {"model": "company:small"}},
		"task.blocked": {"work": {"blocked": true}},
	} {
		verdict(page, changes) == {"refuse": {rule}}
	}
}

test_subdomains_are_read_too if against({"host": "a.docs.example.com"}) == set()

test_a_lookalike_is_not if {
	every host in {"notexample.com", "example.com.example.org", "com"} {
		against({"host": host}) == {"web.unlisted"}
	}
}

test_an_engagement_starts_with_no_websites if {
	decide(page, {"web": {"websites": []}}) == refused(
		"web.unlisted",
		"example.com is not among your websites, []; ask lead if you need it",
	)
}

test_only_runs_read_websites if {
	verdict(taskless(page), {}) == {"refuse": {"web.outside_client"}}
	decide_with_settings(taskless(page), {"web_outside_clients": true}).effect == "allow"
}

test_websites_are_only_read if {
	every method in {"HEAD", "OPTIONS"} {
		against({"method": method}) == set()
	}
	every changes in [{"method": "POST"}, {"method": "get"}, {"body": true}, {"upgrade": true}] {
		against(changes) == {"web.read_only"}
	}
}

test_a_website_is_on_its_standard_port_or_a_named_one if {
	against({"scheme": "http", "port": 80}) == set()
	against({"scheme": "http"}) == {"web.port"}
	against_with({"port": 8443}, {"web_ports": [8443]}) == set()
}

test_addresses_off_the_public_internet_are_refused if {
	every address in {
		"0.0.0.0", "10.255.0.1", "100.127.0.1", "127.0.0.2", "168.63.129.16", "169.254.169.254", "172.31.0.1",
		"192.0.0.170", "192.168.0.1", "198.19.0.1", "255.255.255.255",
		"64:ff9b::a00:1", "2001::1", "2002:a00:1::", "5f00::1", "fd00::1",
	} {
		against({"addresses": ["203.0.113.7", address]}) == {"web.private_address"}
	}
}

test_a_public_address_may_be_of_either_family if against({"addresses": ["2001:db8::1", "203.0.113.7"]}) == set()

test_the_policy_can_name_a_private_host_or_network if {
	inside := {"addresses": ["10.1.2.3"]}
	against_with(inside, {"web_private_hosts": ["example.com"]}) == set()
	against_with(inside, {"web_private_networks": ["10.1.0.0/16"]}) == set()
	against_with(inside, {"web_private_networks": ["10.2.0.0/16"]}) == {"web.private_address"}
}

test_a_garbled_list_opens_no_address if {
	against({"addresses": {}}) == {"web.private_address"}
	against_with({}, {"web_closed_networks": {}}) == {"web.private_address"}
	against_with({"addresses": [1]}, {"web_closed_networks": []}) == {"web.private_address"}
}

test_a_request_is_judged_without_addresses_too if {
	every lookup in {"none", "failed"} {
		against({"lookup": lookup, "addresses": []}) == set()
	}
}

test_a_proxy_looks_names_up_only_if_the_policy_says_so if {
	against({"lookup": "proxy", "addresses": []}) == {"web.unresolved"}
	against_with({"lookup": "proxy", "addresses": []}, {"web_proxy_resolves": true}) == set()
}

test_requests_past_their_rate_are_refused_and_counted if {
	against({"recent": 5999}) == set()
	decide(page, {"web": {"recent": 6000}}).findings == {{
		"rule": "web.rate",
		"reason": "you have made 6000 requests in the last minute, which is the limit; wait",
		"counted": true,
	}}
}

# For each limit on length, a request that is that far past it.
lengthened(excess) := [
	{"host": $"{prose(40 + excess)}.example.com"},
	{"decoded": prose(512 + excess)},
	one_header("accept", prose(256 + excess)),
	{"headers": [{"name": "te", "value": ""}, {"name": "user-agent", "value": prose(1519 + excess)}]},
]

test_each_length_has_its_limit if {
	every changes in lengthened(0) {
		against(changes) == set()
	}
	every changes in lengthened(1) {
		against(changes) == {"web.long"}
	}
}

test_a_subdomain_is_measured_from_the_nearest_website if {
	host := $"{prose(60)}.example.com"
	against({"host": host, "websites": ["example.com", host]}) == set()
}

test_a_little_encoded_text_passes if {
	against({"decoded": "/Zk3vQ9xT2mW7bR4n/Lp8cY5hJ1sD6gF0a"}) == set()
	against({"decoded": "/Zk3vQ9xT2mW7bR4n/Lp8cY5hJ1sD6gF0aE"}) == {"web.encoded"}
	against(one_header("if-none-match", $`"{upper(hex_digits(50))}"`)) == set()
	against(one_header("x-note", "Zk3vQ9xT2mW7bR4nLp8cY5hJ1sD6gF0aE")) == {"web.encoded"}
}

test_short_pieces_count_if_they_change_case if {
	against({"decoded": "/k3vQ9xT2/mW7bR4nL/p8cY5hJ1/sD6gF0aE/k3vQ9"}) == {"web.encoded"}
	against({"decoded": "/k3vq9xt2/mw7br4nl/p8cy5hj1/sd6gf0ae/k3vq9"}) == set()
}

test_the_name_of_a_credential_is_read_too if {
	against({"credentials": [{"name": $"x-{hex_digits(50)}-key", "own_size": 1}]}) == {"web.encoded"}
}

test_a_subdomain_has_no_encoded_text if {
	against({"host": "k3v9x2m7b4n8.example.com"}) == {"web.encoded"}
	against({"host": "amazon2linux3x.example.com"}) == {"web.encoded"}
	against({"host": "amazon2linuxes3.example.com"}) == set()
	against({"host": "amazon2linuxe3.example.com"}) == set()
}

test_long_names_are_not_encoded_text if against({"decoded": "/AbstractSingletonProxyFactoryBeanDefinition"}) == set()

test_three_digests_pass_and_a_fourth_does_not if {
	digests := {"headers": [
		{"name": "accept", "value": $"sha256-{substring(base64.encode(hex_digits(64)), 0, 43)}="},
		{"name": "if-none-match", "value": $`"{upper(hex_digits(50))}"`},
	]}
	against(object.union(digests, {"decoded": $"/{hex_digits(64)}"})) == set()
	against(object.union(digests, {"decoded": $"/{hex_digits(64)}/{hex_digits(40)}"})) == {"web.encoded"}
}

test_a_digest_adds_nothing_to_the_text_after_it if {
	against({"decoded": $"/sha1-{substring(hex_digits(64), 0, 27)}=Zk3vQ9xT2mW7bR4nLp8cY5hJ1sD6gF0a"}) == set()
}

test_secrets_are_known_by_their_shapes if {
	every text in {
		concat("", ["AKIA", "EXAMPLEEXAMPLEEX"]), $"ghp_{prose(20)}", $"sk-ant-{prose(16)}",
		concat("", ["remit_", "EXAMPLEEXAMPLEEXAMPLEEXAMP"]), "eyJa.eyJa", "db://me:word@host", "PASSWORD=opener",
		"\u0001a\u0002\ufffd\u0003",
	} {
		against({"decoded": $"/?{text}"}) == {"web.secret"}
	}
}

test_an_empty_list_of_shapes_matches_nothing_and_a_garbled_one_refuses if {
	against_with({"decoded": "/?eyJa.eyJa"}, {"web_secret_shapes": [], "web_digest_shapes": []}) == set()
	against_with({}, {"web_secret_shapes": {}, "web_digest_shapes": {}}) == {"web.encoded", "web.secret"}
}

test_a_token_in_a_header_is_found_too if against(one_header("x-note", "eyJa.eyJa")) == {"web.secret"}

test_no_credential_is_sent_that_the_site_did_not_give if {
	against(one_credential(16)) == set()
	against(one_credential(17)) == {"web.credential"}
}

test_garbled_headers_are_refused if {
	against({"headers": {}}) == {"web.encoded", "web.long", "web.secret"}
	against({"headers": [{"name": "accept"}]}) == {"web.encoded", "web.long", "web.secret"}
	against({"credentials": [{"own_size": 0}]}) == {"web.encoded", "web.long", "web.secret"}
	against({"credentials": {}}) == {"web.credential"}
	against({"credentials": [{"name": "cookie"}]}) == {"web.credential"}
}

signed := {"host": "k3v9x2m7b4n8.example.com", "decoded": $"/{prose(600)}?eyJa.eyJa&{hex_digits(100)}"}

test_a_url_that_a_site_gave_passes_and_its_headers_are_still_judged if {
	against(signed) == {"web.encoded", "web.long", "web.secret"}
	against(object.union(signed, {"given": true})) == set()
	against(object.union_n([signed, {"given": true}, one_header("x-note", "eyJa.eyJa")])) == {"web.secret"}
}

test_a_url_that_a_site_gave_counts_towards_no_length if {
	against_with({"given": true}, {"web_subdomain_length": 0, "web_url_length": 0}) == set()
}

test_a_url_that_a_site_gave_must_be_listed_too if against({"host": "example.org", "given": true}) == {"web.unlisted"}

test_a_trusted_host_may_be_sent_anything if {
	against_with(object.union(signed, one_credential(900)), {"web_trusted_hosts": [signed.host]}) == set()
}
