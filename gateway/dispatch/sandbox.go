package dispatch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway/roster"
	"remit/sandbox"
)

// What an agent in a sandbox is told of it. These lines grant nothing: they save it from finding out by refusals.

const workspace = `Work in ` + sandbox.Workspace + `. It is kept from one of your turns to the next, but programs that you leave running are not. Nobody else sees it, it is deleted when the task ends, and it can be lost with its machine: so push or attach whatever is to last.`

func remotes(s *roster.Snapshot, agent *roster.Agent, e *roster.Engagement, readOnly bool) (lines []string) {
	for _, id := range slices.Sorted(maps.Keys(e.Connections)) {
		c, _ := s.Connection(id)
		if c == nil || c.Git == "" || !slices.Contains(agent.Connections, id) {
			continue
		}
		base := "http://" + sandbox.Gateway + "/git/" + id + "/"
		lines = append(lines, fmt.Sprintf("- %s: clone %sREPO.git%s\n  %s", id, base, example(base, e.Connections[id].Scope), pushes(c, readOnly)))
	}
	if lines == nil {
		return []string{"No git remote is open to you."}
	}
	return append(lines, "Use these URLs in place of a repository's usual one. They need no credentials.")
}

func example(base string, scope []string) string {
	if i := slices.IndexFunc(scope, func(value string) bool { return !strings.Contains(value, "*") }); i >= 0 {
		return fmt.Sprintf(", such as %s%s.git", base, scope[i])
	}
	return ""
}

func pushes(c *roster.Connection, readOnly bool) string {
	switch {
	case readOnly, c.Branches != nil && len(c.Branches) == 0:
		return "You may not push."
	case c.Branches == nil: // the bundle has the patterns
		return "Push to a branch of your own, such as agent/TOPIC; if the policy wants another name, the refusal says so."
	default:
		return "Push only to branches that match " + strings.Join(c.Branches, ", ") + "."
	}
}

func websites(e *roster.Engagement) string {
	if len(e.Websites) == 0 {
		return "No website is open to you, so you cannot download anything."
	}
	return "You may read these websites and their subdomains, and no others: " + strings.Join(e.Websites, ", ") +
		". Programs such as curl are set up to reach them. You cannot send them anything: no POST, no upload."
}
