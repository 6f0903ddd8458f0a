package check

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// ruleFaults lists the ways to break a rule.
func ruleFaults(rule *ast.Rule) []fault {
	if isTest(rule) {
		return nil
	}
	b := breaker{rule: label(rule)}
	for _, branch := range branches(rule) {
		b.definition(branch)
	}
	return b.faults
}

// A breaker collects faults.
type breaker struct {
	rule   string
	faults []fault
}

func (b *breaker) add(at *ast.Location, apply func(), format string, args ...any) {
	if at != nil { // what the parser added has no place in the source
		b.faults = append(b.faults, fault{at.Row, b.rule, fmt.Sprintf(format, args...), apply})
	}
}

func (b *breaker) definition(rule *ast.Rule) {
	if !rule.Default {
		// The rule stays, so that whatever refers to it still compiles.
		never := func() { rule.Body.Append(ast.NewExpr(ast.BooleanTerm(false)).SetLocation(rule.Location)) }
		b.add(rule.Location, never, "drop the rule")
	}
	if rule.Head.Key != nil {
		b.within(rule.Head.Key)
	}
	if rule.Head.Value != nil && !isTrue(rule.Head.Value) {
		b.within(rule.Head.Value)
	}
	b.conditions(rule.Body)
	b.within(rule.Body)
}

func isTrue(t *ast.Term) bool { return t.Value == ast.Boolean(true) }

// within finds the faults below a node.
func (b *breaker) within(node any) { ast.NewGenericVisitor(b.visit).Walk(node) }

// visit reports whether it has dealt with all that is below x.
func (b *breaker) visit(x any) bool {
	switch x := x.(type) {
	case *ast.Expr:
		return b.expression(x)
	case *ast.Term:
		return b.term(x)
	}
	return false
}

func (b *breaker) expression(expr *ast.Expr) (done bool) {
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		return isTrue(terms) // the body of a rule that has none
	case []*ast.Term:
		b.comparison(terms, expr.Location)
	case *ast.Every:
		b.conditions(terms.Body)
	case *ast.Not:
		if len(terms.Body) > 1 {
			b.conditions(terms.Body)
		}
	}
	return false
}

func (b *breaker) term(t *ast.Term) (done bool) {
	switch v := t.Value.(type) {
	case ast.Ref, *ast.TemplateString:
		return true
	case ast.Call:
		b.comparison(v, t.Location)
	case ast.Set:
		b.members(t, v.Slice())
		return true
	case ast.Object:
		for _, key := range v.Keys() {
			if name, _ := textOf(key); name != "reason" {
				b.within(v.Get(key))
			}
		}
		return true
	case *ast.ArrayComprehension:
		b.conditions(v.Body)
	case *ast.SetComprehension:
		b.conditions(v.Body)
	case *ast.ObjectComprehension:
		b.conditions(v.Body)
	default:
		if other := another(v); other != nil {
			b.add(t.Location, func() { replace(t, other) }, "change %s to %s", shown(v), shown(other))
		}
	}
	return false
}

// replace changes a term's source text too, which is what the formatter prints.
func replace(t *ast.Term, v ast.Value) {
	t.Value, t.Location = v, ast.NewLocation([]byte(v.String()), t.Location.File, t.Location.Row, t.Location.Col)
}

// conditions drops and negates each expression of a body that tests something.
func (b *breaker) conditions(body ast.Body) {
	for _, expr := range body {
		if term, ok := expr.Terms.(*ast.Term); ok && isTrue(term) || expr.IsSome() || expr.IsAssignment() {
			continue
		}
		b.add(expr.Location, func() { countAs(expr, ast.GreaterThanEq) }, "drop the condition %s", sourceOf(expr.Location))
		b.add(expr.Location, func() { countAs(expr, ast.Equal) }, "negate the condition %s", sourceOf(expr.Location))
	}
}

// countAs rewrites expr as a comparison of count([true | expr]) with 0. That
// form fits every sort of expression, and leaves no variable or import unused.
func countAs(expr *ast.Expr, operator *ast.Builtin) {
	inner := expr.Copy()
	inner.Index = 0
	holds := ast.Count.Call(ast.ArrayComprehensionTerm(ast.BooleanTerm(true), ast.NewBody(inner)))
	outer := operator.Expr(holds, ast.IntNumberTerm(0))
	expr.Terms, expr.With, expr.Negated = outer.Terms, nil, false
}

// boundaries pairs each ordering with the one that differs at the boundary.
// Negating a condition covers the other changes to a comparison.
var boundaries = [][2]*ast.Builtin{
	{ast.LessThan, ast.LessThanEq},
	{ast.LessThanEq, ast.LessThan},
	{ast.GreaterThan, ast.GreaterThanEq},
	{ast.GreaterThanEq, ast.GreaterThan},
}

func (b *breaker) comparison(call ast.Call, at *ast.Location) {
	for _, pair := range boundaries {
		if from, to := pair[0], pair[1]; invokes(call, from) {
			b.add(at, func() { call[0].Value = to.Ref() }, "change %s to %s in %s", from.Infix, to.Infix, sourceOf(at))
		}
	}
}

func (b *breaker) members(set *ast.Term, members []*ast.Term) {
	for i, member := range members {
		without := func() { set.Value = ast.NewSet(slices.Delete(slices.Clone(members), i, i+1)...) }
		b.add(member.Location, without, "drop %s from the set", shown(member.Value))
	}
}

// another returns a different constant of the same type, or nil.
func another(v ast.Value) ast.Value {
	switch v := v.(type) {
	case ast.Boolean:
		return !v
	case ast.String:
		return v + "x"
	case ast.Number:
		if n, _, err := big.ParseFloat(string(v), 10, 256, big.ToNearestEven); err == nil {
			return ast.Number(n.Add(n, big.NewFloat(1)).Text('g', 60))
		}
	}
	return nil
}

func shown(v ast.Value) string { return excerpt(v.String(), maxValue) }
