package affected

import (
	"context"
	"iter"
	"regexp"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/roster"
)

var operationName = regexp.MustCompile(`^[a-z_]+(\.[a-z_]+)+$`)

// operationsIn returns the texts in a bundle that have the form of an
// operation's name. No other operation can be permitted, short of a pattern.
func operationsIn(o *outline.Outline) []string {
	var names []string
	collect := func(term *ast.Term) bool {
		if text, ok := term.Value.(ast.String); ok && operationName.MatchString(string(text)) {
			names = append(names, string(text))
		}
		return false
	}
	ast.WalkTerms(ast.NewTerm(o.Data), collect)
	for _, r := range o.Rules {
		ast.WalkTerms(r.Body, collect)
	}
	slices.Sort(names)
	return names
}

// perform returns every operation by each of some people on each of some subjects.
func (p *Pair) perform(people []string, subjects []input.Facts) iter.Seq[request] {
	return across(people, subjects, func(person string, facts input.Facts) iter.Seq[request] {
		return func(yield func(request) bool) {
			facts.Kind = input.KindPerson
			for _, facts.Operation = range p.operations {
				if !yield(request{caller: input.Caller{Person: person}, facts: facts}) {
					return
				}
			}
		}
	})
}

func supervisorsOf(e *roster.Engagement) []string {
	return slices.DeleteFunc(append([]string{e.Supervisor}, e.Deputies...), func(id string) bool { return id == "" })
}

// operationsBy returns a person's operations on nothing in particular, in their projects, and on their engagements.
func (p *Pair) operationsBy(id string) iter.Seq[request] {
	return lazily(func() iter.Seq[request] {
		subjects := []input.Facts{{}}
		for _, s := range slices.Backward(p.sides[:]) {
			if person := s.Person(id); person != nil {
				for _, project := range person.Projects {
					subjects = append(subjects, input.Facts{Project: project})
				}
			}
		}
		for _, e := range p.engagements(func(e *roster.Engagement) bool { return slices.Contains(supervisorsOf(e), id) }) {
			subjects = append(subjects, input.Facts{Agent: e.agent, Project: e.project})
		}
		return p.perform([]string{id}, union(subjects))
	})
}

// operationsOfSupervisors returns the operations on an engagement by those who came to supervise it or ceased to.
func (p *Pair) operationsOfSupervisors(e engagement) iter.Seq[request] {
	was, is := supervisorsOf(p.sides[0].engagement(e)), supervisorsOf(p.sides[1].engagement(e))
	people := slices.DeleteFunc(union(is, was), func(id string) bool { return slices.Contains(was, id) && slices.Contains(is, id) })
	return p.perform(people, []input.Facts{{Agent: e.agent, Project: e.project}})
}

// operationsOnHeld returns the supervisor's operations on a call of a tool, if such a call is held.
func (p *Pair) operationsOnHeld(ctx context.Context, e engagement, t toolID) iter.Seq[request] {
	call := p.callsOf(e, t)[0]
	d := p.sides[1].Decide(ctx, p.build(1, call))
	if d.Effect != policy.Hold {
		return p.perform(nil, nil)
	}
	held := &input.Held{ID: "held", Agent: e.agent, Project: e.project, Tool: call.facts.ToolName(), Rules: policy.Rules(d.Findings)}
	subject := input.Facts{Agent: e.agent, Project: e.project, Connection: t.connection, Tool: t.name, Held: held}
	return p.perform([]string{p.sides[1].engagement(e).Supervisor}, []input.Facts{subject})
}
