# METADATA
# title: Stock rules
# description: |
#   Each rule adds a finding to permit, hold or refuse. A permit rests on facts
#   that are there. A hold or refusal names the safe case and negates it, so a
#   fact that is missing or of the wrong type restricts too.
package remit.stock

# A list or limit: the project's own, or the site's, or the stock one.
setting(name) := value if {
	value := data.site.projects[input.project][name]
} else := value if {
	value := data.site[name]
} else := data.stock[name]

# Whether the person supervises the engagement, or is one of its deputies.
supervises(person) if person == input.engagement.supervisor

supervises(person) if person in input.engagement.deputies

# Whom a reason tells an agent to ask. An engagement that was removed has no supervisor.
default _supervisor := "an administrator"

_supervisor := input.engagement.supervisor if input.engagement.supervisor != ""

# In a pattern, * stays within one segment of a path and ** crosses segments.
# Every other character stands for itself.
_matches_any(patterns, value) if {
	is_string(value)
	value in patterns
} else if {
	is_string(value)
	some pattern in patterns
	is_string(pattern)
	contains(pattern, "*")
	glob.match(strings.replace_n(_literal, pattern), ["/"], value)
}

_literal := {`\`: `\\`, "?": `\?`, "[": `\[`, "]": `\]`, "{": `\{`, "}": `\}`}
