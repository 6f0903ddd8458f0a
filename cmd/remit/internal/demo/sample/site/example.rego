# Your own rules go in this folder. They can hold and refuse, and never permit.
# These are the demo's: adapt them, or delete them along with their cases.
package remit.site

# METADATA
# title: site.firmware_issues
# description: Security sees an issue about the firmware before it is filed.
hold contains {
	"rule": "site.firmware_issues",
	"reason": "security reads what is written about the firmware",
	"approvers": {"count": 1, "role": "security"},
} if {
	input.kind == "tool" # rules also judge model calls, runs and operations
	input.tool == "tracker__create_issue"

	# Name the safe case and negate it, so that a missing fact holds too.
	not _other_than_firmware
}

_other_than_firmware if input.args.repo != "pump/firmware"
