package check

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/topdown"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
)

// maxFalsehoods is how many failed expressions are kept for one test.
const maxFalsehoods = 5

// A recorder watches tests and cases run, one at a time.
type recorder struct {
	*cover.Cover

	compiled *ast.Compiler // the rules and their tests

	fired  map[place]bool     // the rules whose bodies held
	failed map[place][]string // by test, those of its own expressions that did not hold
	inputs []diff.Sample      // what tests put in the input's place, with repeats

	policyWith map[place]bool // where the policy itself replaces the input
	test       *ast.Rule      // the one that is running
	claims     []*ast.Expr    // what it needs to hold
	replacing  bool           // it has come to a with, whose input the next event shows
}

func newRecorder(s *policy.Source) *recorder {
	r := &recorder{Cover: cover.New(), fired: map[place]bool{}, failed: map[place][]string{}, policyWith: map[place]bool{}}
	for rule := range rulesOf(s.Rules) {
		ast.WalkWiths(rule, func(w *ast.With) bool {
			r.policyWith[placeOf(w.Location)] = true
			return false
		})
	}
	return r
}

func (r *recorder) TraceEvent(e topdown.Event) {
	r.Cover.TraceEvent(e)
	if r.replacing {
		r.replacing = false
		r.noteInput(e.Input())
	}
	switch node := e.Node.(type) {
	case *ast.Rule:
		if e.Op == topdown.ExitOp {
			r.fired[placeOf(node.Location)] = true
		} else if e.Op == topdown.EnterOp && isTest(node) {
			r.test, r.claims = node, claimsOf(node.Body)
		}
	case *ast.Expr:
		if e.Op == topdown.EvalOp && len(node.With) > 0 {
			r.replacing = !r.policyWith[placeOf(node.With[0].Location)]
		} else if e.Op == topdown.FailOp && slices.Contains(r.claims, node) {
			r.noteFailure(&e, node)
		}
	}
}

// claimsOf returns the expressions of a test's body, and of its loops in their place.
func claimsOf(body ast.Body) []*ast.Expr {
	var claims []*ast.Expr
	for _, expr := range body {
		if every, ok := expr.Terms.(*ast.Every); ok {
			claims = append(claims, claimsOf(every.Body)...)
		} else {
			claims = append(claims, expr)
		}
	}
	return claims
}

func (r *recorder) noteInput(in *ast.Term) {
	if in == nil || r.test == nil {
		return
	}
	if _, ok := in.Value.(ast.Object); ok {
		r.inputs = append(r.inputs, diff.Sample{Origin: origin(r.test.Location.File, nameOf(r.test)), Input: in.Value})
	}
}

func (r *recorder) noteFailure(e *topdown.Event, expr *ast.Expr) {
	if expr.Location == nil {
		return
	}
	text := sourceOf(expr.Location)
	if terms, ok := expr.Terms.([]*ast.Term); ok && len(terms) == 3 && !expr.Negated && invokes(terms, ast.Equality, ast.Equal) {
		if left, right := e.Plug(terms[1]), e.Plug(terms[2]); ast.IsConstant(left.Value) && ast.IsConstant(right.Value) {
			text = fmt.Sprintf("%v is not %v", left, right)
		}
	}
	if test := placeOf(r.test.Location); len(r.failed[test]) < maxFalsehoods {
		r.failed[test] = append(r.failed[test], fmt.Sprintf("line %d: %s", expr.Location.Row, text))
	}
}

func origin(file, test string) string { return file + ": " + test }
