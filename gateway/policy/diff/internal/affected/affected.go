// Package affected builds the calls that a change to the roster can affect, as
// the gateway would build them under the old roster and under the new.
package affected

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/roster"
)

// Pair is two rosters, each with the bundle that judges its calls. It is for one goroutine.
type Pair struct {
	sides      [2]side // the old and the new
	operations []string
	users      map[string][]engagement // by connection, once worked out
	tools      map[string][]toolID     // likewise

	built   map[callKey]bool
	skipped int
	cursors map[string]cursor
}

type side struct {
	*roster.Snapshot
	*outline.Outline
}

// NewPair pairs two rosters.
func NewPair(oldBundle, newBundle *outline.Outline, before, after *roster.Snapshot) *Pair {
	return &Pair{
		sides:      [2]side{{before, oldBundle}, {after, newBundle}},
		operations: union(operationsIn(oldBundle), operationsIn(newBundle)),
		users:      map[string][]engagement{},
		tools:      map[string][]toolID{},
		built:      map[callKey]bool{},
		cursors:    map[string]cursor{},
	}
}

// Entry is something on the roster that changed.
type Entry struct {
	Name  string
	calls iter.Seq[request] // the most telling first
}

// Call is one call's input under each roster.
type Call struct{ Old, New *input.Input }

type request struct {
	caller   input.Caller
	facts    input.Facts
	teammate string // whom it delegates to, which each roster describes in its own way
	errand
}

// Entries returns what some changes are to. A connection's tools count singly.
func (p *Pair) Entries(ctx context.Context, changes []roster.Change) []Entry {
	var entries []Entry
	named := map[string]bool{}
	for _, c := range changes {
		for _, e := range p.entriesOf(ctx, c) {
			if !named[e.Name] {
				named[e.Name], entries = true, append(entries, e)
			}
		}
	}
	return entries
}

func (p *Pair) entriesOf(ctx context.Context, c roster.Change) []Entry {
	name := c.Kind + " " + c.ID
	switch c.Kind {
	case roster.KindPerson:
		return []Entry{{name, p.operationsBy(c.ID)}}
	case roster.KindAgent:
		return []Entry{{name, p.callsOfAgent(c.ID)}}
	case roster.KindSkill:
		return []Entry{{name, p.callsUnderSkill(c.ID)}}
	case roster.KindPolarion:
		return []Entry{{c.Kind, p.builtinCalls(p.engagements(func(*roster.Engagement) bool { return true }))}}
	case roster.KindEngagement:
		agent, project, _ := strings.Cut(c.ID, "/")
		return []Entry{{name, p.callsOfEngagement(engagement{agent, project})}}
	case roster.KindStanding:
		return []Entry{{name, p.callsUnderStanding(c.ID)}}
	case roster.KindReview:
		connection, tool, _ := strings.Cut(c.ID, "/")
		return []Entry{p.toolEntry(ctx, toolID{connection, tool})}
	case roster.KindConnection:
		if !strings.HasPrefix(c.Field, "tools.") {
			return []Entry{{name, p.callsOfConnection(c.ID)}}
		}
		var entries []Entry
		for _, tool := range p.changedTools(c.ID, c.Field) {
			entries = append(entries, p.toolEntry(ctx, tool))
		}
		return entries
	default:
		return nil
	}
}

// A cursor is how far Take has got through an entry's calls.
type cursor struct {
	next func() (request, bool)
	stop func()
}

// Building is cheap beside judging, so this many calls that no change affects may be passed over.
const maxSkipped = 100_000

// Take returns up to n more of an entry's calls whose inputs differ, and whether there may be others.
func (p *Pair) Take(e Entry, n int) (calls []Call, more bool) {
	c, ok := p.cursors[e.Name]
	if !ok {
		c.next, c.stop = iter.Pull(e.calls)
		p.cursors[e.Name] = c
	}
	for len(calls) < n {
		r, ok := c.next()
		if !ok {
			return calls, false
		}
		call := Call{p.build(0, r), p.build(1, r)}
		if key := r.key(); !p.built[key] && !reflect.DeepEqual(call.Old, call.New) {
			p.built[key], calls = true, append(calls, call)
		} else if p.skipped++; p.skipped > maxSkipped {
			calls = append(calls, call) // so that it counts towards the caller's limit
		}
	}
	return calls, true
}

// Close releases what Take holds.
func (p *Pair) Close() {
	for _, c := range p.cursors {
		c.stop()
	}
}

type callKey struct {
	request
	args  string
	maker string // of its target in Polarion
}

func (r request) key() callKey {
	key := callKey{request: r}
	key.facts.Work, key.facts.Teamwork = nil, nil // they follow from the rest
	if key.facts.Args = nil; r.facts.Args != nil {
		key.args = string(r.facts.Args.JSON())
	}
	if key.facts.Polarion = nil; r.facts.Polarion != nil {
		key.maker = r.facts.Polarion.Targets[0].Maker
	}
	return key
}

func (p *Pair) build(which int, r request) *input.Input {
	if r.teammate != "" {
		r.facts.Teamwork = &input.Teamwork{Teammate: input.TeammateOf(p.sides[which].Snapshot, r.caller, r.teammate)}
	}
	in := input.Build(p.sides[which].Snapshot, r.caller, p.onErrand(p.sides[which], r), draft.Noon)
	if in.Terms != nil && !p.reviewed(r.facts.Connection, r.facts.Tool) {
		in.Terms.Review = roster.Accepted
	}
	return in
}

// Typical returns up to n calls under the new roster, spread over its tools, engagements and people.
func (p *Pair) Typical(n int) []*input.Input {
	var calls, operations []iter.Seq[request]
	for _, c := range p.sides[1].Roster.Team.Connections {
		calls = append(calls, across(p.usersOf(c.ID), p.toolsOf(c.ID), func(e engagement, t toolID) iter.Seq[request] {
			return slices.Values(p.callsOf(e, t)[:1])
		}))
	}
	all := p.engagements(func(*roster.Engagement) bool { return true })
	calls = append(calls, p.builtinCalls(all), func(yield func(request) bool) {
		for _, e := range all {
			if slices.ContainsFunc(p.errandsOf(e), func(r request) bool { return !yield(r) }) {
				return
			}
		}
	})
	for _, person := range p.sides[1].Roster.Team.People {
		operations = append(operations, p.operationsBy(person.ID))
	}
	var inputs []*input.Input
	for _, r := range slices.Concat(first(n-n/5, inTurn(calls...)), first(n/5, inTurn(operations...))) {
		inputs = append(inputs, p.build(1, r))
	}
	return inputs
}
