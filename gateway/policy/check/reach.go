package check

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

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

	lookups sync.Map // from an input to the lookups of its decision in data
}

// consults reports whether the decision on an input looks at a rule or a piece of data.
func (o *original) consults(ctx context.Context, path ast.Ref, in ast.Value) bool {
	known, ok := o.lookups.Load(in)
	if !ok {
		known, _ = o.lookups.LoadOrStore(in, lookupsOf(ctx, o.Bundle, in, ast.DefaultRootRef))
	}
	paths, _ := known.(lookups)
	return paths.touch(path)
}

// lookups are the places that one decision read. A change anywhere else cannot alter it.
type lookups []ast.Ref

func (l lookups) touch(path ast.Ref) bool {
	return slices.ContainsFunc(l, func(p ast.Ref) bool { return p.HasPrefix(path) || path.HasPrefix(p) })
}

// lookupsOf returns those below a root, which is data or input.
func lookupsOf(ctx context.Context, b *policy.Bundle, in ast.Value, root ast.Ref) lookups {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	stop := topdown.NewCancel()
	context.AfterFunc(ctx, stop.Cancel)
	t, decide := newTrail(root), ast.NewBody(ast.Equality.Expr(ast.NewTerm(policy.Entrypoint), ast.VarTerm("decision")))
	// An index would read without a trace.
	if _, err := b.Query(decide, ast.NewTerm(in)).WithIndexing(false).WithQueryTracer(t).WithCancel(stop).Run(ctx); err != nil {
		return lookups{root}
	}
	var paths lookups
	for _, some := range t.data {
		paths = append(paths, some...)
	}
	slices.SortFunc(paths, ast.RefCompare)
	return slices.CompactFunc(paths, ast.RefEqual)
}
