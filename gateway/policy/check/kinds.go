package check

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
)

// warnOfKinds finds a site rule that nothing confines to some kinds of input. One
// that fails closed on a tool's arguments would stop every model call and run.
func (p *program) warnOfKinds(rule *ast.Rule) []Problem {
	if !addsFindings(rule) || !strings.HasPrefix(rule.Location.File, policy.SiteFolder) {
		return nil
	}
	for _, expr := range rule.Body {
		_, isNot := expr.Terms.(*ast.Not)
		for _, helper := range p.withHelpers(&ast.Rule{Head: &ast.Head{}, Body: ast.Body{expr}}) {
			if slices.ContainsFunc(readsOf(helper), func(r read) bool {
				return r.path.HasPrefix(kindPath) || !isNot && !expr.Negated && ofSomeKinds(r.path)
			}) {
				return nil
			}
		}
	}
	return []Problem{problemAt(rule.Location,
		`%s also judges model calls, runs and people's operations, and a hold refuses those; test input.kind, as in input.kind == "tool"`, label(rule))}
}

// ofSomeKinds reports whether a path leads to a fact that a tool call, a model call or a run never has.
func ofSomeKinds(path ast.Ref) bool {
	if !path.HasPrefix(ast.InputRootRef) || len(path) < 2 {
		return false
	}
	s := inputSchema().Properties[unquoted(path[1].Value)]
	return s != nil && s.Kinds != nil && slices.ContainsFunc([]input.Kind{input.KindTool, input.KindModel, input.KindRun}, func(kind input.Kind) bool {
		_, ever := s.Kinds[kind]
		return !ever
	})
}
