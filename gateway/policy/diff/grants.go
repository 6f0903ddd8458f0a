package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// Grant is a widening that shows in a change to the roster itself. No call was judged to find it.
type Grant struct {
	Entry string `json:"entry"` // such as "engagement analyst/PU"
	What  string `json:"what"`  // such as "website"
	Value string `json:"value"`
}

type grantList []Grant

func (g *grantList) add(kind, id, what string, values ...string) {
	for _, value := range values {
		*g = append(*g, Grant{kind + " " + id, what, value})
	}
}

func grants(before, after *roster.Snapshot) []Grant {
	var g grantList
	for _, is := range after.Roster.Team.Connections {
		was, _ := before.Connection(is.ID)
		was = cmp.Or(was, &roster.Connection{})
		g.ofConnection(was, &is)
		for _, tool := range slices.Sorted(maps.Keys(is.Tools)) {
			g.add(roster.KindConnection, is.ID, tool+" no longer pins", unpinned(was, &is, tool)...)
		}
	}
	for _, is := range after.Roster.Team.Agents {
		if was, _ := before.Agent(is.ID); was != nil {
			g.ofAgent(was, &is)
		}
	}
	for _, is := range after.Roster.Team.Engagements {
		was, _ := before.Engagement(is.Agent, is.Project)
		g.ofEngagement(cmp.Or(was, &roster.Engagement{}), &is)
	}
	return g
}

// ofConnection lists the new places that the connection's secret would be sent to.
func (g *grantList) ofConnection(was, is *roster.Connection) {
	if is.Git != "" && is.Git != was.Git {
		g.add(roster.KindConnection, is.ID, "git host", is.Git)
	}
	if api := input.GitHubAPI(is); api != "" && api != input.GitHubAPI(was) {
		g.add(roster.KindConnection, is.ID, "GitHub API", api)
	}
	before, now := cmp.Or(was.OAuth, new(roster.OAuth)), cmp.Or(is.OAuth, new(roster.OAuth))
	g.add(roster.KindConnection, is.ID, "authorisation server", without([]string{now.Issuer, now.TokenURL}, []string{"", before.Issuer, before.TokenURL})...)
	g.add(roster.KindConnection, is.ID, "OAuth scope", without(now.Scopes, before.Scopes)...)
	if is.CA != "" && is.CA != was.CA {
		g.add(roster.KindConnection, is.ID, "certificate authority", "a private one, which can vouch for any of its addresses")
	}
}

// unpinned returns the paths that some calls of a tool are no longer tied to. No rule sees what a pin reads.
func unpinned(was, is *roster.Connection, tool string) (paths []string) {
	if reflect.DeepEqual(was.Tools[tool], is.Tools[tool]) {
		return nil
	}
	for i, before := range was.Cases(tool) {
		for j, now := range is.Cases(tool) {
			alike := before.Act != "" && before.Act == now.Act || maps.Equal(conditionOf(before, i), conditionOf(now, j))
			if !alike || before.Pin == nil || before.Policy == roster.PolicyBlock || now.Policy == roster.PolicyBlock {
				continue
			}
			old, pin := before.Pin, cmp.Or(now.Pin, new(roster.Pin))
			sameRead := pin.Tool == old.Tool && maps.Equal(pin.Arguments, old.Arguments) && slices.Equal(pin.Pass, old.Pass)
			for _, path := range old.Paths {
				if !sameRead || !slices.Contains(pin.Paths, path) {
					paths = append(paths, string(path))
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func conditionOf(terms roster.Tool, when int) map[string]roster.Pattern {
	if when == 0 {
		return nil
	}
	return terms.When[when-1].If
}

func (g *grantList) ofAgent(was, is *roster.Agent) {
	if is.Model != "" && is.Model != was.Model {
		g.add(roster.KindAgent, is.ID, "model", is.Model+", in place of "+cmp.Or(was.Model, "its own"))
	}
	if is.Harness != was.Harness && cmp.Or(is.Harness, roster.HarnessBuiltin) != roster.HarnessBuiltin {
		g.add(roster.KindAgent, is.ID, "harness", is.Harness+", with a shell, in place of "+cmp.Or(was.Harness, roster.HarnessBuiltin))
	}
}

func (g *grantList) ofEngagement(was, is *roster.Engagement) {
	g.add(roster.KindEngagement, is.ID(), "website", without(is.Websites, was.Websites)...)
	g.add(roster.KindEngagement, is.ID(), "delegates_to", without(is.DelegatesTo, was.DelegatesTo)...)
	for _, id := range slices.Sorted(maps.Keys(is.Connections)) {
		before, now := was.Connections[id], is.Connections[id]
		g.add(roster.KindEngagement, is.ID(), "resources of "+id, without(now.Resources, before.Resources)...)
		g.add(roster.KindEngagement, is.ID(), "prompts of "+id, without(now.Prompts, before.Prompts)...)
	}
	if is.Budget > was.Budget {
		g.add(roster.KindEngagement, is.ID(), "budget", fmt.Sprintf("%v USD, up from %v", is.Budget, was.Budget))
	}
}
