package check

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy"
)

// Passage is a rule as it was written.
type Passage struct {
	Description string // from its METADATA
	First       int    // the number of the first line
	Text        string
	Helpers     []Helper // the rules that it refers to, however indirectly
}

// Helper is where a rule that another refers to is first defined.
type Helper struct {
	Name, File string
	Line       int
}

func (g *Guide) passage(rule *ast.Rule) Passage {
	p := Passage{First: rule.Location.Row, Text: string(rule.Location.Text)}
	for written := range rulesOf(g.Bundle.Source.Rules) {
		if placeOf(written.Location) == placeOf(rule.Location) {
			p.Description = describe(written)
		}
	}
	for _, helper := range g.program.withHelpersThat(rule, func(r *ast.Rule) bool { return !addsFindings(r) })[1:] {
		h := Helper{helper.Head.Ref().GroundPrefix().String(), helper.Location.File, helper.Location.Row}
		if !slices.ContainsFunc(p.Helpers, func(other Helper) bool { return other.Name == h.Name && other.File == h.File }) {
			p.Helpers = append(p.Helpers, h)
		}
	}
	return p
}

// Locate finds the rule behind a finding by its id alone, for when there is no input
// to judge. If no rule spells that id out, or several do, the grounds have none.
func (g *Guide) Locate(f policy.Finding) Grounds {
	rules := slices.DeleteFunc(slices.Collect(rulesOf(g.program.Modules)), func(r *ast.Rule) bool { return label(r) != f.Rule })
	if len(rules) != 1 {
		return Grounds{Finding: f}
	}
	return Grounds{Finding: f, File: rules[0].Location.File, Line: rules[0].Location.Row, Passage: g.passage(rules[0])}
}
