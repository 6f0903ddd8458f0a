package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway/plain"

	"github.com/open-policy-agent/opa/v1/ast"
)

// SiteFolder holds an operator's own rules and data.
const SiteFolder = "site/"

var sitePackage = ast.MustParseRef("data.remit.site")

// checkSiteRules fails for site files that could widen the stock rules, and
// for site rules that would silently do nothing.
func checkSiteRules(s *Source, compiler *ast.Compiler) error {
	var problems ast.Errors
	report := func(at *ast.Location, format string, args ...any) {
		problems = append(problems, ast.NewError(ast.CompileErr, at, format, args...))
	}
	used := usedRules(compiler)
	for name, module := range compiler.Modules {
		// opa build, run from outside the bundle, puts the folder's own name first.
		if !strings.Contains("/"+name, "/"+SiteFolder) && !module.Package.Path.HasPrefix(sitePackage) {
			continue
		}
		if !module.Package.Path.Equal(sitePackage) {
			report(module.Package.Location, "a site file must declare package remit.site, not %v", module.Package.Path[1:])
			continue
		}
		for _, rule := range module.Rules {
			switch name := rule.Head.Ref().String(); {
			case restricts(rule) && (rule.Head.RuleKind() != ast.MultiValue || len(rule.Head.Ref()) > 1):
				report(rule.Location, `write %s as: %s contains {"rule": "site.…", "reason": "…"} if { … }`, name, rule.Head.Ref()[0])
			case !used[rule] && !restricts(rule) && !strings.HasPrefix(name, "test_"):
				report(rule.Location, "%s would do nothing: site rules add to hold or refuse, and no such rule uses it", name)
			}
		}
	}
	for _, module := range s.Tests {
		for _, rule := range module.Rules {
			if restricts(rule) && module.Package.Path.Equal(sitePackage) {
				report(rule.Location, "%v would do nothing in a test file; move it to a file whose name does not end in _test.rego", rule.Head.Ref())
			}
		}
	}
	if len(problems) == 0 {
		return nil
	}
	problems.Sort()
	return problems
}

func restricts(rule *ast.Rule) bool {
	name := rule.Head.Ref()[0].String()
	return name == "hold" || name == "refuse"
}

// usedRules returns the rules that the decision depends on.
func usedRules(compiler *ast.Compiler) map[*ast.Rule]bool {
	used := map[*ast.Rule]bool{}
	var visit func(*ast.Rule)
	visit = func(rule *ast.Rule) {
		for ; rule != nil && !used[rule]; rule = rule.Else {
			used[rule] = true
			for dependency := range compiler.Graph.Dependencies(rule) {
				visit(dependency.(*ast.Rule)) //nolint:errcheck // the graph's nodes are rules
			}
		}
	}
	for _, rule := range compiler.GetRulesExact(Entrypoint) {
		visit(rule)
	}
	return used
}

// checkSiteData fails for a setting in site/data.yaml that is of another type
// than the stock one that it replaces, or is all but spelt like one. Other keys
// are the site's own, for its own rules.
func checkSiteData(data map[string]any) error {
	stock, _ := data["stock"].(map[string]any)
	site, _ := data["site"].(map[string]any)
	problems := checkSettings("", site, stock)
	projects, ok := site["projects"].(map[string]any)
	if !ok && site["projects"] != nil {
		problems = append(problems, errors.New("site/data.yaml: projects must map each project's id to its settings"))
	}
	for _, id := range slices.Sorted(maps.Keys(projects)) {
		settings, ok := projects[id].(map[string]any)
		if !ok {
			problems = append(problems, fmt.Errorf("site/data.yaml: projects.%s must be a map of settings", id))
		}
		problems = append(problems, checkSettings("projects."+id+".", settings, stock)...)
	}
	return errors.Join(problems...)
}

func checkSettings(prefix string, settings, stock map[string]any) (problems []error) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if original, ok := stock[key]; ok {
			if got, want := typeName(settings[key]), typeName(original); got != want {
				problems = append(problems, fmt.Errorf("site/data.yaml: %s%s is of type %s, and must be of type %s", prefix, key, got, want))
			}
		} else if near := plain.Nearest(key, append(slices.Sorted(maps.Keys(stock)), "projects")); near != "" && near != key {
			problems = append(problems, fmt.Errorf("site/data.yaml: %s%s is not a setting; did you mean %s?", prefix, key, near))
		}
	}
	return problems
}

func typeName(value any) string { return ast.ValueName(ast.MustInterfaceToValue(value)) }
