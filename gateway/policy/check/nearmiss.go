package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"remit/gateway/policy"
)

// NearMiss is a permit that met some of its conditions.
type NearMiss struct {
	Rule      string `json:"rule"`
	File      string `json:"file"`
	Line      int    `json:"line"`      // of the condition
	Condition string `json:"condition"` // the first that does not hold
	Left      int    `json:"left"`      // how many conditions it did not get past
	Facts     []Fact `json:"facts"`

	Passage Passage `json:"-"`
}

const maxNearMisses = 3

// closest returns the permits with the fewest conditions left. One that fails
// its very first, which is about the kind of call as a rule, is not close; nor is one for other operations.
func (x *explainer) closest(ctx context.Context) []NearMiss {
	if err := x.retrace(ctx); err != nil {
		return nil // a rule that the decision had no need of has failed, or time ran out
	}
	var misses []NearMiss
	for rule := range rulesOf(x.Modules) {
		stop := x.trail.stopped[placeOf(rule.Location)]
		met := len(rule.Body) - 1
		for met > 0 && placeOf(rule.Body[met].Location).after(stop) {
			met--
		}
		if nameOf(rule) == Permits && met > 0 && !namesOperations(rule.Body[met]) {
			at := rule.Body[met].Location
			misses = append(misses, NearMiss{label(rule), at.File, at.Row, sourceOf(at), len(rule.Body) - met, x.facts(rule), x.guide.passage(rule)})
		}
	}
	slices.SortStableFunc(misses, func(a, b NearMiss) int { return cmp.Compare(a.Left, b.Left) })
	return misses[:min(len(misses), maxNearMisses)]
}

// namesOperations reports whether a condition only spells out which operations its rule is for.
func namesOperations(condition *ast.Expr) bool {
	operands := condition.Operands()
	return len(operands) == 2 && operands[0].String() == "input.operation" && ast.IsConstant(operands[1].Value)
}

// retrace evaluates again without OPA's index, so that every rule is tried.
func (x *explainer) retrace(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	query, err := x.guide.unindexed()
	if err != nil {
		return err
	}
	x.trail = newTrail(ast.DefaultRootRef)
	_, err = query.Eval(ctx, rego.EvalParsedInput(x.input), rego.EvalRuleIndexing(false), rego.EvalQueryTracer(x.trail))
	return err
}

func prepare(s *policy.Source) (rego.PreparedEvalQuery, error) {
	compiler := policy.NewCompiler()
	compiler.Compile(s.Rules)
	return rego.New(
		rego.Compiler(compiler), rego.Store(inmem.NewFromObject(s.Data)), rego.Query(policy.Entrypoint.String()),
	).PrepareForEval(context.Background())
}
