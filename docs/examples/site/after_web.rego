package remit.site

import future.keywords.not

import data.remit.stock

# METADATA
# title: site.write_after_web
# description: |
#   A web page can give an agent orders. Once a task has read one, its writes to
#   the systems in after_web_systems wait for a person. A push cannot wait, so it is refused.
hold contains {
	"rule": "site.write_after_web",
	"reason": $"this task has read from the web, so a person must check each of its writes to {stock.system}",
} if {
	input.kind in {"git", "tool"}
	stock.writes
	not _open_after_web
	not _kept_off_the_web
}

_open_after_web if {
	guarded := stock.setting("after_web_systems")
	is_array(guarded)
	is_string(stock.system)
	not stock.system in guarded
}

_kept_off_the_web if {
	input.past.websites.more == false # or there are hosts that the list does not show
	is_array(input.past.websites.hosts)
	every host in input.past.websites.hosts {
		host in stock.setting("after_web_trusted_hosts")
	}

	is_array(input.past.read.connections)
	every connection in stock.setting("after_web_connections") {
		not connection in input.past.read.connections
	}
}
