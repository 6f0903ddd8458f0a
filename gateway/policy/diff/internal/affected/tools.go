package affected

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/roster"
)

type engagement struct{ agent, project string }

type toolID struct{ connection, name string }

func (s side) connection(id string) *roster.Connection {
	c, _ := s.Connection(id)
	return cmp.Or(c, &roster.Connection{})
}

func (s side) engagement(e engagement) *roster.Engagement {
	found, _ := s.Engagement(e.agent, e.project)
	return cmp.Or(found, &roster.Engagement{})
}

// engagements returns those of either roster that match.
func (p *Pair) engagements(match func(*roster.Engagement) bool) []engagement {
	var found []engagement
	for _, s := range p.sides {
		for i := range s.Roster.Team.Engagements {
			if e := &s.Roster.Team.Engagements[i]; match(e) {
				found = append(found, engagement{e.Agent, e.Project})
			}
		}
	}
	return union(found)
}

// usersOf returns the engagements that are granted a connection: one in each situation, then the rest.
func (p *Pair) usersOf(connection string) []engagement {
	if users, ok := p.users[connection]; ok {
		return users
	}
	users := p.engagements(func(e *roster.Engagement) bool {
		_, granted := e.Connections[connection]
		return granted
	})
	p.users[connection] = unlikeFirst(users, func(e engagement) string {
		s := p.sides[1]
		_, agent := s.Agent(e.agent)
		_, status := s.Engagement(e.agent, e.project)
		listed := slices.Contains(s.agent(e.agent).Connections, connection)
		return fmt.Sprint(agent, status, listed, s.engagement(e).Budget > 0, len(s.engagement(e).Connections[connection].Scope) > 0)
	})
	return p.users[connection]
}

// toolsOf returns a connection's tools: one for each way of setting up a tool, then the rest.
func (p *Pair) toolsOf(connection string) []toolID {
	if tools, ok := p.tools[connection]; ok {
		return tools
	}
	c := p.sides[1].connection(connection)
	var tools []toolID
	for _, name := range keys(c.Tools, p.sides[0].connection(connection).Tools) {
		tools = append(tools, toolID{connection, name})
	}
	// What runs without more ado shows the most.
	openness := []string{roster.PolicyBlock, roster.PolicyApprove, roster.PolicyRead}
	slices.SortStableFunc(tools, func(a, b toolID) int {
		return slices.Index(openness, c.Tools[b.name].Policy) - slices.Index(openness, c.Tools[a.name].Policy)
	})
	p.tools[connection] = unlikeFirst(tools, func(t toolID) string {
		terms := c.Tools[t.name]
		return fmt.Sprint(terms.Policy, c.ScopeOf(t.name), terms.Branch, terms.Search, terms.Act, len(terms.When), p.sides[1].Review(connection, t.name).Status)
	})
	return p.tools[connection]
}

// changedTools returns the tools that a change to a field such as tools.merge.policy may be about.
func (p *Pair) changedTools(connection, field string) []toolID {
	was, is := p.sides[0].connection(connection).Tools, p.sides[1].connection(connection).Tools
	return slices.DeleteFunc(slices.Clone(p.toolsOf(connection)), func(t toolID) bool {
		return !strings.HasPrefix(strings.TrimPrefix(field, "tools."), t.name) || reflect.DeepEqual(was[t.name], is[t.name])
	})
}

func (p *Pair) calls(engagements []engagement, tools []toolID) iter.Seq[request] {
	return across(engagements, tools, func(e engagement, t toolID) iter.Seq[request] { return slices.Values(p.callsOf(e, t)) })
}

func (p *Pair) toolEntry(ctx context.Context, t toolID) Entry {
	return Entry{"tool " + t.connection + input.Separator + t.name, lazily(func() iter.Seq[request] {
		users, tools := p.usersOf(t.connection), []toolID{t}
		calls := p.calls(users, tools)
		if t.name == input.PushFiles {
			calls = inTurn(calls, p.codeCallsOn(t.connection))
		}
		was, is := p.sides[0].connection(t.connection).Tools[t.name], p.sides[1].connection(t.connection).Tools[t.name]
		if reflect.DeepEqual(was.Always, is.Always) && was.Act == is.Act {
			return calls
		}
		return inTurn(calls, across(users, tools, func(e engagement, t toolID) iter.Seq[request] {
			return p.operationsOnHeld(ctx, e, t)
		}))
	})}
}

func (p *Pair) callsOfConnection(id string) iter.Seq[request] {
	return lazily(func() iter.Seq[request] {
		return inTurn(p.calls(p.usersOf(id), p.toolsOf(id)), p.codeCallsOn(id), p.contentCallsOn(id))
	})
}

func (p *Pair) callsOfAgent(id string) iter.Seq[request] {
	return lazily(func() iter.Seq[request] {
		var all []iter.Seq[request]
		for _, e := range p.engagements(func(e *roster.Engagement) bool { return e.Agent == id }) {
			all = append(all, p.toolCallsOf(e))
		}
		return inTurn(all...)
	})
}

func (p *Pair) callsOfEngagement(e engagement) iter.Seq[request] {
	return lazily(func() iter.Seq[request] { return inTurn(p.toolCallsOf(e), p.operationsOfSupervisors(e)) })
}

// toolCallsOf returns an engagement's calls, starting with the connections that it gained or whose grant changed.
func (p *Pair) toolCallsOf(e engagement) iter.Seq[request] {
	before, after := p.sides[0], p.sides[1]
	was, is := before.engagement(e).Connections, after.engagement(e).Connections
	var changed, others []string
	for _, id := range keys(is, was) {
		_, had := was[id]
		_, has := is[id]
		listed := slices.Contains(before.agent(e.agent).Connections, id) == slices.Contains(after.agent(e.agent).Connections, id)
		if had == has && listed && slices.Equal(was[id].Scope, is[id].Scope) {
			others = append(others, id)
		} else {
			changed = append(changed, id)
		}
	}
	if p.sameButForGrants(e) {
		others = nil
	}
	return inTurn(p.callsAcross(e, append(changed, others...)), p.builtinCalls([]engagement{e}), slices.Values(p.errandsOf(e)))
}

// callsAcross yields the calls of each connection's first tool, then of its second, and so on.
func (p *Pair) callsAcross(e engagement, connections []string) iter.Seq[request] {
	return func(yield func(request) bool) {
		for n := 0; len(connections) > 0; n++ {
			connections = slices.DeleteFunc(slices.Clone(connections), func(id string) bool { return len(p.toolsOf(id)) <= n })
			for _, id := range connections {
				for _, r := range p.callsOf(e, p.toolsOf(id)[n]) {
					if !yield(r) {
						return
					}
				}
			}
		}
	}
}

func (p *Pair) sameButForGrants(e engagement) bool {
	r := request{caller: input.Caller{Agent: e.agent, Project: e.project}}
	was, is := p.build(0, r), p.build(1, r)
	was.Agent.Connections, is.Agent.Connections = nil, nil
	return reflect.DeepEqual(was, is)
}

func (p *Pair) callsUnderStanding(id string) iter.Seq[request] {
	var all []request
	for _, a := range slices.Concat(p.sides[0].Roster.Standing, p.sides[1].Roster.Standing) {
		if a.ID == id {
			all = append(all, p.callsOf(engagement{a.Agent, a.Project}, toolID{a.Connection, a.Tool})...)
		}
	}
	return slices.Values(all)
}

// callsOf returns one engagement's calls of one tool, the first of them an ordinary one, and its offer.
func (p *Pair) callsOf(e engagement, t toolID) []request {
	offer := request{
		caller: input.Caller{Agent: e.agent, Project: e.project},
		facts:  input.Facts{Kind: input.KindOffer, Origin: input.FromConnection, Connection: t.connection, Tool: t.name},
	}
	var calls []request
	for _, args := range p.argumentsFor(e, t) {
		call := offer
		call.facts.Kind, call.facts.Args = input.KindTool, args
		calls = append(calls, call)
	}
	if was, is := p.sides[0].rate(e), p.sides[1].rate(e); was != is {
		busy := calls[0]
		busy.facts.Recent = min(was, is)
		calls = slices.Insert(calls, 1, busy)
	}
	return append(calls, offer)
}
