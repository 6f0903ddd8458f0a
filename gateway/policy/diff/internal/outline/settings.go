package outline

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// computesSetting reports whether a rule reads a setting whose name is neither a
// constant nor one of its own arguments, which its callers answer for.
func (o *Outline) computesSetting(r *Rule) (computes bool) {
	o.eachSettingName(r, func(branch *ast.Rule, name *ast.Term) {
		computes = computes || !ast.IsScalar(name.Value) && !slices.ContainsFunc(branch.Head.Args, name.Equal)
	})
	return computes
}

// eachSettingName visits the terms that a rule gives as a setting's name, directly or through its helpers.
func (o *Outline) eachSettingName(r *Rule, visit func(branch *ast.Rule, name *ast.Term)) {
	for branch := r.Rule; branch != nil; branch = branch.Else {
		ast.WalkExprs(branch.Body, func(expr *ast.Expr) bool {
			if !expr.IsCall() {
				return false
			}
			for _, callee := range o.Compiler().GetRulesExact(expr.Operator()) {
				for _, i := range o.namingArguments(o.byNode[callee]) {
					visit(branch, expr.Operand(i))
				}
			}
			return false
		})
	}
}

// namingArguments returns the places of a function's arguments that name a setting.
func (o *Outline) namingArguments(r *Rule) (places []int) {
	if r.Name == settingHelper {
		return []int{0}
	}
	o.eachSettingName(r, func(branch *ast.Rule, name *ast.Term) {
		if i := slices.IndexFunc(branch.Head.Args, name.Equal); i >= 0 {
			places = append(places, i)
		}
	})
	return places
}
