package check

import (
	"fmt"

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

	fired  map[place]bool     // the rules whose bodies held
	failed map[place][]string // by test, those of its own expressions that did not hold
	inputs []diff.Sample      // what tests put in the input's place, with repeats

	policyWith map[place]bool // where the policy itself replaces the input
	test       *ast.Rule      // the one that is running
	query      uint64         // of its body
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
			r.test, r.query = node, e.QueryID
		}
	case *ast.Expr:
		if e.Op == topdown.EvalOp && len(node.With) > 0 {
			r.replacing = !r.policyWith[placeOf(node.With[0].Location)]
		} else if e.Op == topdown.FailOp && e.QueryID == r.query {
			r.noteFailure(&e, node)
		}
	}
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
	if r.test == nil || expr.Location == nil || expr.Location.File != r.test.Location.File {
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
