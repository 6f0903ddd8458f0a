package check

import (
	"reflect"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
)

// lint finds the slips that compile and then silently do nothing: a misspelt
// path in data, setting, key of the input, value of an enumeration or member of
// a finding.
func (p *program) lint() []Problem {
	var problems []Problem
	for rule := range rulesOf(p.Modules) {
		problems = slices.Concat(problems, p.lintReads(rule), p.lintEnums(rule), p.lintSettings(rule))
		for _, finding := range findingsOf(rule) {
			problems = append(problems, lintMembers(finding, "a finding", reflect.TypeFor[policy.Finding]())...)
		}
	}
	return tidy(problems)
}

var (
	siteData  = ast.MustParseRef("data.site")
	siteRules = ast.MustParseRef("data.remit.site")
	setting   = ast.MustParseRef("data.remit.stock.setting")
)

func (p *program) lintReads(rule *ast.Rule) (problems []Problem) {
	inSite := strings.HasPrefix(rule.Location.File, policy.SiteFolder)
	for _, r := range readsOf(rule) {
		switch {
		case r.path.HasPrefix(ast.InputRootRef):
			if _, stray := schemaAt(r.path[1:]); stray != nil {
				problems = append(problems, problemAt(r.at, "%v", stray))
			}
		case !inSite && (r.path.HasPrefix(siteData) || r.path.HasPrefix(siteRules)):
			// The stock rules look for what a site may or may not have.
		default:
			if end, names := reach(r.path, 1, p.data, p.RuleTree.Child(r.path[0].Value)); end < len(r.path) {
				key := unquoted(r.path[end].Value)
				problems = append(problems, problemAt(r.at, "%v does not exist%s", r.path[:end+1], suggest(key, names)))
			}
		}
	}
	return problems
}

// reach follows a path from step i, through data and rules at once; either may
// be nil. It returns the step at which both end, and the names that are there.
func reach(path ast.Ref, i int, data ast.Value, rules *ast.TreeNode) (end int, names []string) {
	object, isObject := data.(ast.Object)
	if i == len(path) || rules != nil && len(rules.Values) > 0 || data != nil && !isObject {
		return len(path), nil
	}
	if isObject {
		names = keysOf(object)
	}
	if rules != nil {
		for _, name := range rules.Sorted {
			names = append(names, unquoted(name))
		}
	}
	key, isText := textOf(path[i])
	if !isText && len(names) == 0 {
		return len(path), nil
	}
	end, there := i, names
	for _, name := range names {
		if isText && name != key {
			continue
		}
		if further, beyond := reach(path, i+1, dataAt(data, name), rulesAt(rules, name)); further > end {
			end, there = further, beyond
		}
	}
	return end, there
}

func dataAt(data ast.Value, keys ...string) ast.Value {
	for _, key := range keys {
		object, ok := data.(ast.Object)
		if !ok || !has(object, key) {
			return nil
		}
		data = object.Get(ast.StringTerm(key)).Value
	}
	return data
}

func rulesAt(rules *ast.TreeNode, name string) *ast.TreeNode {
	if rules == nil {
		return nil
	}
	return rules.Child(ast.String(name))
}

func (p *program) lintEnums(rule *ast.Rule) (problems []Problem) {
	for _, c := range p.comparisons(rule, aliasesOf(rule)) {
		if s, _ := schemaAt(c.path); s != nil && len(s.Enum) > 0 && !slices.Contains(s.Enum, c.text) {
			path := ast.InputRootRef.Concat(c.path)
			problems = append(problems, problemAt(c.at, "%v is never %q%s", path, c.text, oneOf(c.text, s.Enum)))
		}
	}
	return problems
}

// lintSettings checks the names given to the stock helper that reads settings.
func (p *program) lintSettings(rule *ast.Rule) (problems []Problem) {
	for _, call := range callsIn(rule) {
		if call[0].Value.Compare(setting) != 0 {
			continue
		}
		if name, ok := textOf(call[1]); ok && !slices.Contains(p.settings(), name) {
			problems = append(problems, problemAt(call[1].Location, "there is no setting %q%s", name, suggest(name, p.settings())))
		}
	}
	return problems
}

func (p *program) settings() []string {
	namesAt := func(keys ...string) []string {
		if object, ok := dataAt(p.data, keys...).(ast.Object); ok {
			return keysOf(object)
		}
		return nil
	}
	names := slices.Concat(namesAt("stock"), namesAt("site"))
	for _, project := range namesAt("site", "projects") {
		names = append(names, namesAt("site", "projects", project)...)
	}
	return names
}

// lintMembers holds an object literal against the struct that it is read into.
func lintMembers(literal *ast.Term, what string, t reflect.Type) (problems []Problem) {
	object, ok := literal.Value.(ast.Object)
	if !ok {
		return nil
	}
	allowed := keysFor(t)
	for _, key := range object.Keys() {
		if name, ok := textOf(key); ok && !slices.Contains(allowed, name) {
			problems = append(problems, problemAt(key.Location, "%s has no member %q%s", what, name, oneOf(name, allowed)))
		}
	}
	complete := len(problems) > 0 || len(keysOf(object)) < object.Len() // or it may be, once those keys are right
	for _, f := range input.Fields(t) {
		switch value := object.Get(ast.StringTerm(f.Key)); {
		case value == nil && !f.Optional && !complete:
			problems = append(problems, problemAt(literal.Location, "%s needs a %s", what, f.Key))
		case value != nil && f.Type.Kind() == reflect.Pointer:
			problems = append(problems, lintMembers(value, f.Key, f.Type.Elem())...)
		}
	}
	return problems
}
