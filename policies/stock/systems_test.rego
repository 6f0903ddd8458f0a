package remit.stock_test

import data.remit.stock

_over_git(operation) := {"kind": "git", "git": {"operation": operation}, "connection": {"id": "code"}}

test_what_changes_a_system_is_a_write if {
	every call in [write, edit, _over_git("push"), _over_git(null), json.remove(read, ["terms", "connection"])] {
		stock.writes with input as call with data.site as {}
	}
}

test_nothing_else_is if {
	every call in [
		read, check, teamwork("delegate"), _over_git("fetch"),
		object.union(edit, {"tool": "read_work_item"}), object.union(write, {"kind": "offer"}),
	] {
		not stock.writes with input as call with data.site as {}
	}
}

test_a_system_is_a_connection_or_polarion if {
	every name, call in {"tracker": read, "code": _over_git("push"), "polarion": edit} {
		stock.system == name with input as call
	}
}
