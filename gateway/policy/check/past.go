package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// lookingBack completes the past that a case states. What it leaves out did not happen.
func lookingBack(f *input.Facts, team *roster.Team, at spot) {
	if !f.Kind.HasPast() {
		if f.Past != nil {
			at.report("a call of kind %s has no past", f.Kind)
		}
		return
	}
	given := cmp.Or(f.Past, &input.Past{})
	p := input.NoPast()
	*p.Read, *p.Websites = *cmp.Or(given.Read, p.Read), *cmp.Or(given.Websites, p.Websites)
	for i, id := range p.Read.Connections {
		if ids := connectionIDs(team); !slices.Contains(ids, id) {
			at.in("read", "connections", strconv.Itoa(i)).report("there is no connection %q on the roster%s", id, suggest(id, ids))
		}
	}
	p.Websites.Hosts = slices.Clone(p.Websites.Hosts)
	for i, host := range p.Websites.Hosts {
		var err error
		if p.Websites.Hosts[i], err = roster.NormalHost(host); err != nil {
			at.in("websites", "hosts", strconv.Itoa(i)).report("%q is not a host, such as docs.example.com", host)
		}
	}
	p.Read.Web = p.Read.Web || len(p.Websites.Hosts) > 0 || p.Websites.More
	if p.Read.Web && len(p.Websites.Hosts) == 0 {
		p.Websites.More = true // since the case does not say which
	}
	countCalls(p, given, f, team, at)
	p.Read.Connections, p.Websites.Hosts = inOrder(p.Read.Connections), inOrder(p.Websites.Hosts)
	f.Past = p
}

// countCalls makes same_tool and tools agree, and marks the systems that the task's calls went to.
func countCalls(p, given *input.Past, f *input.Facts, team *roster.Team, at spot) {
	for i, calls := range given.Tools {
		if here := at.in("tools", strconv.Itoa(i)); strings.Contains(calls.Name, input.Separator) {
			splitTool(team, calls.Name, here)
		} else {
			builtin(calls.Name, team, here)
		}
	}
	p.Tools = append(p.Tools, given.Tools...)
	own := slices.IndexFunc(p.Tools, func(c input.ToolCalls) bool { return f.Kind == input.KindTool && c.Name == f.ToolName() })
	switch same := given.SameTool; {
	case same != nil && (own >= 0 || f.Kind != input.KindTool):
		at.in("same_tool").report("same_tool is for a tool call whose tool is not under tools")
	case same != nil:
		p.SameTool, p.Tools = same, append(p.Tools, input.ToolCalls{Name: f.ToolName(), Task: same.Task, Hour: same.Hour})
	case own >= 0:
		p.SameTool = &input.Calls{Task: p.Tools[own].Task, Hour: p.Tools[own].Hour}
	}
	slices.SortFunc(p.Tools, func(a, b input.ToolCalls) int { return cmp.Compare(a.Name, b.Name) })
	for _, calls := range p.Tools {
		if connection, _, prefixed := strings.Cut(calls.Name, input.Separator); calls.Task > 0 && prefixed {
			p.Read.Connections = append(p.Read.Connections, connection)
		} else if calls.Task > 0 && input.BuiltinNamed(calls.Name).InPolarion() {
			p.Read.Polarion = true
		}
	}
}

func inOrder(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
