package check

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
)

// warnOfKinds finds a site rule that judges tool calls and is not confined to them. One
// that fails closed on a tool's arguments would stop every model call, run, fetch and page.
func (p *program) warnOfKinds(rule *ast.Rule) []Problem {
	if !addsFindings(rule) || !strings.HasPrefix(rule.Location.File, policy.SiteFolder) {
		return nil
	}
	var needed []ast.Ref
	for _, expr := range rule.Body {
		_, isNot := expr.Terms.(*ast.Not)
		for _, helper := range p.withHelpers(&ast.Rule{Head: &ast.Head{}, Body: ast.Body{expr}}) {
			for _, r := range readsOf(helper) {
				if r.path.HasPrefix(kindPath) {
					return nil
				} else if !isNot && !expr.Negated {
					needed = append(needed, r.path)
				}
			}
		}
	}
	judges := func(kind input.Kind) bool {
		return !slices.ContainsFunc(needed, func(path ast.Ref) bool { return neverHas(kind, path) })
	}
	others := "model calls, runs, git fetches and pushes, web pages, resources, prompts and people's operations"
	if !judges(input.KindTool) || !judges(input.KindGit) {
		return nil
	} else if !judges(input.KindModel) { // it asks about the connection
		others = "git fetches and pushes, resources and prompts"
	}
	return []Problem{problemAt(rule.Location,
		`%s also judges %s, and a hold refuses those; test input.kind, as in input.kind == "tool"`, label(rule), others)}
}

// neverHas reports whether a path leads to a fact that no input of some kind has.
func neverHas(kind input.Kind, path ast.Ref) bool {
	if !path.HasPrefix(ast.InputRootRef) || len(path) < 2 {
		return false
	}
	s := inputSchema().Properties[unquoted(path[1].Value)]
	if s == nil || s.Kinds == nil {
		return false
	}
	_, ever := s.Kinds[kind]
	return !ever
}
