package check

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy"
)

// Reach returns a quick test of whether the mutant, compiled as broken, may decide an input
// differently. It cannot if the original decides that input without what was broken.
func (m Mutant) Reach(ctx context.Context, broken *policy.Bundle) func(in ast.Value) bool {
	switch {
	case !strings.HasPrefix(m.File, "stock/"): // a site's rules also see other inputs, and its data has any shape
		return func(ast.Value) bool { return true }
	case m.index == inData:
		setting, _, _ := strings.Cut(strings.TrimPrefix(m.Rule, "data.stock."), ".")
		path := ast.DefaultRootRef.Concat([]*ast.Term{ast.StringTerm("stock"), ast.StringTerm(setting)})
		return func(in ast.Value) bool { return m.original.consults(ctx, path, in) }
	}
	rule := broken.Compiler().Modules[m.File].Rules[m.index]
	before, after := policy.Screen(m.original.Compiler().Modules[m.File].Rules[m.index].Body), policy.Screen(rule.Body)
	path := rule.Ref().GroundPrefix()
	return func(in ast.Value) bool {
		return (rule.Else != nil || !before(in) || !after(in)) && m.original.consults(ctx, path, in)
	}
}

// An original is the bundle that some mutants come from.
type original struct {
	*policy.Bundle

	lookups sync.Map // from an input to the []ast.Ref that its decision looks up
}

// consults reports whether the decision on an input looks at a rule or a piece of data.
func (o *original) consults(ctx context.Context, path ast.Ref, in ast.Value) bool {
	known, ok := o.lookups.Load(in)
	if !ok {
		known, _ = o.lookups.LoadOrStore(in, o.trace(ctx, in))
	}
	paths, _ := known.([]ast.Ref)
	return slices.ContainsFunc(paths, func(p ast.Ref) bool { return p.HasPrefix(path) || path.HasPrefix(p) })
}

func (o *original) trace(ctx context.Context, in ast.Value) []ast.Ref {
	t, decide := newTrail(), ast.NewBody(ast.Equality.Expr(ast.NewTerm(policy.Entrypoint), ast.VarTerm("decision")))
	// An index would read data without a trace.
	if _, err := o.Query(decide, ast.NewTerm(in)).WithIndexing(false).WithQueryTracer(t).Run(ctx); err != nil {
		return []ast.Ref{ast.DefaultRootRef}
	}
	var paths []ast.Ref
	for _, some := range t.data {
		paths = append(paths, some...)
	}
	slices.SortFunc(paths, ast.RefCompare)
	return slices.CompactFunc(paths, ast.RefEqual)
}
