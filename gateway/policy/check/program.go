package check

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy"
)

// A program is a bundle's rules as they were written, but with every import and
// rule name spelt out as a path from data.
type program struct {
	*ast.Compiler

	data ast.Value
}

// programOf cannot fail, since the bundle has been through these steps before.
func programOf(b *policy.Bundle) *program {
	c := policy.NewCompiler().WithOnlyStagesUpTo(ast.StageSetRuleTree)
	c.Compile(b.Source.Rules)
	return &program{Compiler: c, data: ast.MustInterfaceToValue(b.Source.Data)}
}

// withHelpers returns a rule and all the rules that it refers to, however indirectly.
func (p *program) withHelpers(rule *ast.Rule) []*ast.Rule {
	return p.withHelpersThat(rule, func(*ast.Rule) bool { return true })
}

func (p *program) withHelpersThat(rule *ast.Rule, matter func(*ast.Rule) bool) []*ast.Rule {
	rules := []*ast.Rule{rule}
	for i := 0; i < len(rules); i++ {
		for _, read := range readsOf(rules[i]) {
			for _, helper := range p.GetRulesForVirtualDocument(read.path.GroundPrefix()) {
				if !slices.Contains(rules, helper) && !isElse(helper) && matter(helper) {
					rules = append(rules, helper)
				}
			}
		}
	}
	return rules
}

func isElse(rule *ast.Rule) bool { return !slices.Contains(rule.Module.Rules, rule) }

// constant returns the value of a term if it never changes: a literal, a rule
// that is one, or a piece of data. Otherwise it returns nil.
func (p *program) constant(t *ast.Term) *ast.Term {
	ref, ok := t.Value.(ast.Ref)
	if !ok {
		return t
	}
	if !ref.HasPrefix(ast.DefaultRootRef) || !ref.IsGround() {
		return nil
	}
	if rules := p.GetRulesExact(ref); len(rules) == 1 {
		return rules[0].Head.Value
	}
	if value, err := p.data.Find(ref[1:]); err == nil {
		return ast.NewTerm(value)
	}
	return nil
}

// A comparison is a place where a rule compares a part of the input with some text.
type comparison struct {
	path ast.Ref // below input
	text string
	at   *ast.Location
}

// comparisons finds those made with ==, != and in, below a node of a rule.
func (p *program) comparisons(node ast.Node, names aliases) []comparison {
	var found []comparison
	compare := func(path ast.Ref, others ...*ast.Term) {
		for _, other := range others {
			if other == nil || !path.HasPrefix(ast.InputRootRef) {
				continue
			}
			if text, ok := textOf(other); ok {
				found = append(found, comparison{path[1:], text, other.Location})
			}
		}
	}
	for _, call := range callsIn(node) {
		start := len(found)
		switch {
		case invokes(call, ast.Equal, ast.Equality, ast.NotEqual):
			compare(names.path(call[1]), p.constant(call[2]))
			compare(names.path(call[2]), p.constant(call[1]))
		case invokes(call, ast.Member):
			compare(names.path(call[2]).Append(anyIndex), p.constant(call[1]))
			if collection := p.constant(call[2]); collection != nil {
				compare(names.path(call[1]), elementsOf(collection.Value)...)
			}
		}
		for i := start; i < len(found); i++ {
			if found[i].at == nil { // data has no lines
				found[i].at = call[1].Location
			}
		}
	}
	return found
}
