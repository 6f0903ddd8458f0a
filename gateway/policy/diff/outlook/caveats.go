package outlook

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"remit/gateway/input"
	"remit/gateway/policy"
)

// Caveat is a site rule that holds or refuses some calls of a tool, by their arguments, target, time or past.
type Caveat struct {
	Rule   string // "" if its id is not known before a call
	Effect policy.Effect
}

// A siteSet is the query for the site's holds or for its refusals.
type siteSet struct {
	effect policy.Effect
	query  ast.Body
}

func siteSets(b *policy.Bundle) (sets []siteSet, _ error) {
	for _, effect := range []policy.Effect{policy.Hold, policy.Refuse} {
		set := ast.MustParseRef("data.remit.site." + string(effect))
		if len(b.Compiler().GetRulesExact(set)) == 0 {
			continue
		}
		query, err := b.Compiler().QueryCompiler().Compile(ast.NewBody(ast.NewExpr(ast.NewTerm(set.Append(ast.VarTerm("finding"))))))
		if err != nil {
			return nil, err
		}
		sets = append(sets, siteSet{effect, query})
	}
	return sets, nil
}

// caveats evaluates the site's rules as far as is possible without what varies
// from call to call. Those that are then still open are the caveats.
func (o *Outlook) caveats(ctx context.Context, call *input.Input) (caveats []Caveat) {
	for _, set := range o.site {
		cancel := topdown.NewCancel()
		timer := time.AfterFunc(patience, cancel.Cancel)
		remainders, _, err := o.bundle.Query(set.query, ast.NewTerm(policy.Value(call))).
			WithUnknowns(varying(call)).WithPartialNamespace("partial").WithCancel(cancel).PartialRun(ctx)
		if timer.Stop(); err != nil { // so nothing can be promised
			caveats = append(caveats, Caveat{Effect: set.effect})
		}
		for _, remainder := range remainders {
			if slices.ContainsFunc(remainder, canFail) && !slices.ContainsFunc(remainder, mustFail) {
				caveats = append(caveats, Caveat{ruleIn(remainder), set.effect})
			}
		}
	}
	return caveats
}

const patience = 5 * time.Second

var (
	always    = []*ast.Term{ast.MustParseTerm("input.args"), ast.MustParseTerm("input.now"), ast.MustParseTerm("input.past")}
	scope     = ast.MustParseTerm("input.call.scope")
	branches  = ast.MustParseTerm("input.call.branches")
	targets   = ast.MustParseTerm("input.polarion")
	workspace = []*ast.Term{ast.MustParseTerm("input.workspace.push"), ast.MustParseTerm("input.workspace.file")}
)

// varying returns the facts in which another call of the same tool could differ.
func varying(in *input.Input) []*ast.Term {
	unknowns := slices.Clone(always)
	if in.Call != nil && in.Call.Scope.Named != nil {
		unknowns = append(unknowns, scope)
	}
	if in.Call != nil && in.Call.Branches.Named != nil {
		unknowns = append(unknowns, branches)
	}
	if in.Polarion != nil {
		unknowns = append(unknowns, targets)
	}
	if in.Workspace != nil {
		unknowns = append(unknowns, workspace...)
	}
	return unknowns
}

// canFail tells a condition from what only makes up the finding and its reason.
func canFail(expr *ast.Expr) bool {
	return expr.Negated || !expr.IsEquality() || !slices.ContainsFunc(expr.Operands(), func(t *ast.Term) bool {
		_, gathers := t.Value.(*ast.SetComprehension) // a value for a template string
		return gathers || ruleOf(t) != "" && !t.Vars().Contains("input")
	})
}

// mustFail recognises the negation of something that is already known to hold, which OPA leaves in.
func mustFail(expr *ast.Expr) bool { return expr.String() == "not true" }

func ruleIn(remainder ast.Body) (id string) {
	ast.WalkTerms(remainder, func(t *ast.Term) bool {
		id = cmp.Or(id, ruleOf(t))
		return id != ""
	})
	return id
}

func ruleOf(finding *ast.Term) string {
	found, _ := finding.Value.Find(ast.Ref{ast.StringTerm("rule")}) // nil for any other term
	id, _ := found.(ast.String)
	return string(id)
}
