package policy

import "github.com/open-policy-agent/opa/v1/ast"

// A branchIndex has OPA start a chain of else at the first branch that may
// hold. Most calls are allowed, and the precedence asks that last.
type branchIndex struct {
	ast.RuleIndex
	paths   *paths
	screens map[*ast.Rule]screen
}

func newBranchIndex(plain ast.RuleIndex, rule *ast.Rule, top scope) *branchIndex {
	x := &branchIndex{RuleIndex: plain, paths: top.paths, screens: map[*ast.Rule]screen{}}
	for ; rule != nil; rule = rule.Else {
		x.screens[rule] = top.screen(rule.Body)
	}
	return x
}

func (x *branchIndex) Lookup(resolver ast.ValueResolver) (*ast.IndexResult, error) {
	result, err := x.RuleIndex.Lookup(resolver)
	if err != nil || len(result.Rules) == 0 {
		return result, err
	}
	in, err := resolver.Resolve(ast.InputRootRef)
	if err != nil || in == nil {
		return result, nil // an input that is not known rules nothing out
	}
	f := newFrame(in, *x.paths)
	defer f.release()
	// The last two branches are left to OPA: a call that gets that far is nearly always permitted.
	first, rest := result.Rules[0], result.Else[result.Rules[0]]
	for len(rest) > 1 && x.screens[first](f) == no {
		first, rest = rest[0], rest[1:]
		result.Rules[0], result.Else[first] = first, rest
	}
	return result, nil
}
