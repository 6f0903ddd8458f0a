package remit.stock

import future.keywords.not

# METADATA
# title: web.read
# description: An agent may read the websites that its engagement lists, and their subdomains.
permit contains {"rule": "web.read", "reason": "the engagement lists this website"} if {
	input.kind == "web"
	_subdomain
}

# What the host has before the nearest listed website. It is undefined if there is none.
_subdomain := min({trim_suffix(dotted, $".{website}") |
	dotted := concat("", [".", input.web.host])
	some website in input.web.websites
	endswith(dotted, $".{website}")
})

# METADATA
# title: web.unlisted
# description: It may read no other. An engagement starts with none.
refuse contains {
	"rule": "web.unlisted",
	"reason": $"{input.web.host} is not among your websites, {input.web.websites}; {_ask_supervisor} if you need it",
} if {
	input.kind == "web"
	not _subdomain
}

_ask_supervisor := $"ask {_supervisor}"

# METADATA
# title: web.outside_client
# description: The websites are for sandboxes. Any other token is refused, unless web_outside_clients is set.
refuse contains {"rule": "web.outside_client", "reason": "only a run's sandbox reads websites through the gateway"} if {
	input.kind == "web"
	not is_string(input.run)
	not setting("web_outside_clients") == true
}

# METADATA
# title: web.read_only
# description: Only GET, HEAD and OPTIONS pass, without a body and without a change of protocol.
refuse contains {
	"rule": "web.read_only",
	"reason": "websites can only be read: use GET, HEAD or OPTIONS, without a body or an upgrade",
} if {
	input.kind == "web"
	not {
		input.web.method in {"GET", "HEAD", "OPTIONS"}
		input.web.body == false
		input.web.upgrade == false
	}
}

# METADATA
# title: web.port
# description: A website is on its scheme's standard port, or on one in web_ports.
refuse contains {"rule": "web.port", "reason": $"port {input.web.port} is not open for {input.web.scheme}"} if {
	input.kind == "web"
	not [input.web.scheme, input.web.port] in {["http", 80], ["https", 443]}
	not input.web.port in setting("web_ports")
}

# METADATA
# title: web.private_address
# description: |
#   No address of a website may be in web_closed_networks, unless its host is
#   in web_private_hosts or the address is in web_private_networks.
refuse contains {
	"rule": "web.private_address",
	"reason": $"{input.web.host} is not on the public internet; the security team can add it to web_private_hosts",
} if {
	input.kind == "web"
	not input.web.host in setting("web_private_hosts")
	not _reachable_addresses
}

_reachable_addresses if {
	is_array(input.web.addresses)
	every address in input.web.addresses {
		_reachable(address)
	}
}

_reachable(address) if {
	is_string(address)
	is_array(setting("web_closed_networks"))
	every network in setting("web_closed_networks") {
		net.cidr_contains(network, address) == false
	}
}

_reachable(address) if {
	some network in setting("web_private_networks")
	net.cidr_contains(network, address)
}

# METADATA
# title: web.unresolved
# description: A proxy that looks a name up may dial an address that no rule saw. That needs web_proxy_resolves.
refuse contains {
	"rule": "web.unresolved",
	"reason": $"the gateway cannot look up {input.web.host}; if the name is right, the policy needs web_proxy_resolves",
} if {
	input.kind == "web"
	not input.web.lookup in {"done", "failed", "none"}
	not setting("web_proxy_resolves") == true
}

# METADATA
# title: web.rate
# description: Requests to websites have a rate of their own, which leaves room for installing packages.
refuse contains {
	"rule": "web.rate",
	"reason": $"you have made {setting("web_per_minute")} requests in the last minute, which is the limit; wait",
	"counted": true,
} if {
	input.kind == "web"
	not _below(input.web.recent, "web_per_minute")
}

# METADATA
# title: web.long
# description: |
#   A long subdomain, URL or header looks like data being carried out. This rule and the
#   next three pass over web_trusted_hosts, and over a URL that a site has just given.
refuse contains {
	"rule": "web.long",
	"reason": "the host, the URL or a header is so long that it could be carrying data out; ask with less",
} if {
	input.kind == "web"
	_guarded
	not _short
}

# An unlisted host is refused as such, with no advice on how to ask it better.
_guarded if {
	_subdomain
	not input.web.host in setting("web_trusted_hosts")
}

_short if {
	_at_most(count(_chosen.subdomain), "web_subdomain_length")
	_at_most(count(_chosen.path), "web_url_length")
	_at_most(count(_header_lines), "web_headers_length")
	every header in input.web.headers {
		_short_header(header)
	}
}

_short_header(header) if header.name == "user-agent"

_short_header(header) if _at_most(count(header.value), "web_header_length")

_at_most(used, limit) if _below(used - 1, limit)

# The parts of the URL that the agent chose.
_chosen := {"subdomain": "", "path": ""} if {
	input.web.given == true
} else := {"subdomain": trim_prefix(_subdomain, "."), "path": input.web.decoded}

# A credential's name is the agent's to choose as well.
_header_lines := concat("\n", array.concat(lines, names)) if {
	is_array(input.web.headers)
	lines := [concat(": ", [header.name, header.value]) | some header in input.web.headers]
	count(lines) == count(input.web.headers)
	names := [credential.name | some credential in input.web.credentials]
	count(names) == count(input.web.credentials)
}

_chosen_text := concat("\n", [_chosen.subdomain, _chosen.path, _header_lines])

# METADATA
# title: web.encoded
# description: So does text that looks encoded, beyond a few digests and short ids. A subdomain may have none.
refuse contains {
	"rule": "web.encoded",
	"reason": "the host, the URL or a header has encoded text that could be carrying data out; ask without it",
} if {
	input.kind == "web"
	_guarded
	not _legible
}

_legible if {
	digest := _any_of(setting("web_digest_shapes"))
	_at_most(count(regex.find_n(digest, _chosen_text, -1)), "web_digests")
	_at_most(_encoded_length(regex.replace(_chosen_text, digest, " ")), "web_encoded_length")
	_encoded_length(_chosen.subdomain) == 0
}

# A run of letters and digits looks encoded if it is long or changes case, and
# falls into short pieces where a name would fall into words.
_encoded_length(text) := sum([count(run) |
	some run in regex.find_n(`[A-Za-z0-9]{5,}`, text, -1)
	regex.match(`.{12}|[a-z].*[A-Z]`, run)
	pieces := regex.find_n(`[A-Z]?[a-z]{1,16}|[A-Z]{1,16}|[0-9]`, run, -1)
	count(run) < 3.5 * count(pieces)
])

# METADATA
# title: web.secret
# description: So does anything in the shape of a well-known kind of secret.
refuse contains {
	"rule": "web.secret",
	"reason": "the URL or a header has what looks like a secret or binary data, and those stay in the sandbox",
} if {
	input.kind == "web"
	_guarded
	not regex.match(_any_of(setting("web_secret_shapes")), _chosen_text) == false
}

# METADATA
# title: web.credential
# description: A sandbox is given no credentials, so it sends none but the cookies that the site gave it.
refuse contains {
	"rule": "web.credential",
	"reason": "the request has a login, key or cookie that the site did not give you; ask without it",
} if {
	input.kind == "web"
	_guarded
	not _few_credentials
}

_few_credentials if {
	is_array(input.web.credentials)
	every credential in input.web.credentials {
		is_number(credential.own_size)
	}
	_at_most(sum([credential.own_size | some credential in input.web.credentials]), "web_credential_length")
}

# One pattern for a list. The first alternative matches nothing, or an empty list would match everything.
_any_of(shapes) := concat("|", array.concat([`[^\s\S]`], [$"(?:{shape})" | some shape in shapes])) if is_array(shapes)
