package affected

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/policy/diff/internal/search"
	"remit/gateway/roster"
)

// A use is the arguments that put a call under one case of a tool's terms, or that a connection forbids.
type use = arguments

// valuesOf returns some values that fit a pattern.
func valuesOf(pattern roster.Pattern) []string {
	values := slices.DeleteFunc(union(search.Near(string(pattern))), func(v string) bool { return v == "" || !pattern.Matches(v) })
	return values[:min(len(values), maxPatterns)]
}

// usesOf returns the uses that fit a case: one, and then that one with each other value of one argument.
func usesOf(w roster.Case) []use {
	plainest := use{}
	for name, pattern := range w.If {
		plainest[roster.Argument(name)] = cmp.Or(valuesOf(pattern)...)
	}
	uses := []use{plainest}
	for _, name := range slices.Sorted(maps.Keys(w.If)) {
		for _, value := range valuesOf(w.If[name]) {
			uses = append(uses, plainest.with(use{roster.Argument(name): value}))
		}
	}
	return uses
}

// uses returns the plain use of a tool, and those that either roster has terms for.
func (p *Pair) uses(t toolID) []use {
	was, is := p.sides[0].connection(t.connection), p.sides[1].connection(t.connection)
	uses := []use{{}}
	for _, w := range slices.Concat(is.Tools[t.name].When, was.Tools[t.name].When) {
		uses = append(uses, usesOf(w)...)
	}
	if !reflect.DeepEqual(was.Forbid, is.Forbid) {
		for _, f := range slices.Concat(is.Forbid, was.Forbid) {
			for _, argument := range f.Arguments {
				if p.sides[1].Review(t.connection, t.name).Declares(argument) {
					uses = append(uses, use{argument: cmp.Or(valuesOf(f.Matching)...)})
				}
			}
		}
	}
	return distinct(uses)
}

// termsFor returns the terms that one roster has for a use of a tool.
func (s side) termsFor(t toolID, u use) roster.Tool {
	c := s.connection(t.connection)
	when, _ := input.CaseOf(c.Tools[t.name], u.args())
	return c.TermsOf(t.name, when)
}

// describeCase says which calls a case is about.
func describeCase(w roster.Case) string {
	var conditions []string
	for _, name := range slices.Sorted(maps.Keys(w.If)) {
		conditions = append(conditions, name+" "+string(w.If[name]))
	}
	return cmp.Or(strings.Join(conditions, " and "), otherCalls)
}

const otherCalls = "any other call"

// remoteAttempts returns an attempt for each case that a call of a connection's tool can fall under.
func (o *Ordinary) remoteAttempts(t toolID) (attempts []Attempt) {
	for when, terms := range o.side.connection(t.connection).Cases(t.name) {
		target, u := "", use{}
		if when > 0 {
			target, u = describeCase(terms.When[when-1]), usesOf(terms.When[when-1])[0]
		} else if len(terms.When) > 0 {
			target = otherCalls
		}
		attempts = append(attempts, o.attempt(target, o.remoteUse(t, u)))
	}
	return attempts
}

func (o *Ordinary) remoteUse(t toolID, u use) request {
	args := u.with(ordinary(o.side.slots(o.e, t, u))).args()
	return request{facts: input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: t.connection, Tool: t.name, Args: args}}
}
