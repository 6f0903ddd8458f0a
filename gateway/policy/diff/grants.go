package diff

import (
	"cmp"
	"fmt"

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
		if was, _ := before.Connection(is.ID); is.Git != "" && (was == nil || was.Git != is.Git) {
			g.add(roster.KindConnection, is.ID, "git host", is.Git)
		}
	}
	for _, is := range after.Roster.Team.Agents {
		if was, _ := before.Agent(is.ID); was != nil && is.Model != "" && is.Model != was.Model {
			g.add(roster.KindAgent, is.ID, "model", is.Model+", in place of "+cmp.Or(was.Model, "its own"))
		}
	}
	for _, is := range after.Roster.Team.Engagements {
		was, _ := before.Engagement(is.Agent, is.Project)
		g.ofEngagement(cmp.Or(was, &roster.Engagement{}), &is)
	}
	return g
}

func (g *grantList) ofEngagement(was, is *roster.Engagement) {
	g.add(roster.KindEngagement, is.ID(), "website", without(is.Websites, was.Websites)...)
	g.add(roster.KindEngagement, is.ID(), "delegates_to", without(is.DelegatesTo, was.DelegatesTo)...)
	if is.Budget > was.Budget {
		g.add(roster.KindEngagement, is.ID(), "budget", fmt.Sprintf("%v USD, up from %v", is.Budget, was.Budget))
	}
}
