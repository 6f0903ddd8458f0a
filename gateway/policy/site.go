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

// checkSiteFiles fails for site files that could widen the stock rules, or
// whose findings would not be read. It comes before compiling, whose errors
// would point at the stock rules instead.
func checkSiteFiles(rules, tests Modules) error {
	var found problems
	for name, module := range rules {
		// opa build, run from outside the bundle, puts the folder's own name first.
		isSite := strings.Contains("/"+name, "/"+SiteFolder) || module.Package.Path.HasPrefix(sitePackage)
		if isSite && !module.Package.Path.Equal(sitePackage) {
			found.add(module.Package.Location, "a site file must declare package remit.site, not %v", module.Package.Path[1:])
		}
	}
	for _, rule := range siteRules(rules) {
		if name := rule.Head.Ref(); restricts(rule) && (rule.Head.RuleKind() != ast.MultiValue || len(name) > 1) {
			found.add(rule.Location, `write %v as: %v contains {"rule": "site.…", "reason": "…"} if { … }`, name, name[0])
		}
	}
	for _, rule := range siteRules(tests) {
		if restricts(rule) {
			found.add(rule.Location, "%v would do nothing in a test file; move it to a file whose name does not end in _test.rego", rule.Head.Ref())
		}
	}
	return found.err()
}

// checkSiteUse fails for site rules, such as deny or allow, that nothing reads.
func checkSiteUse(compiler *ast.Compiler) error {
	var found problems
	used := usedRules(compiler)
	for _, rule := range siteRules(compiler.Modules) {
		if name := rule.Head.Ref().String(); !used[rule] && !restricts(rule) && !strings.HasPrefix(name, "test_") {
			found.add(rule.Location, "%s would do nothing: site rules add to hold or refuse, and no such rule uses it", name)
		}
	}
	return found.err()
}

func siteRules(modules map[string]*ast.Module) (rules []*ast.Rule) {
	for _, module := range modules {
		if module.Package.Path.Equal(sitePackage) {
			rules = append(rules, module.Rules...)
		}
	}
	return rules
}

type problems ast.Errors

func (p *problems) add(at *ast.Location, format string, args ...any) {
	*p = append(*p, ast.NewError(ast.CompileErr, at, format, args...))
}

func (p *problems) err() error {
	if len(*p) == 0 {
		return nil
	}
	ast.Errors(*p).Sort()
	return ast.Errors(*p)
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
func checkSiteData(data map[string]any, files Files) error {
	text, err := readSiteText(files)
	if err != nil {
		return err
	}
	stock, _ := data["stock"].(map[string]any)
	site, _ := data["site"].(map[string]any)
	problems := checkSettings(text, nil, site, stock)
	projects, ok := site["projects"].(map[string]any)
	if !ok && site["projects"] != nil {
		problems = append(problems, fmt.Errorf("%s: projects must map each project's id to its settings", text.at("projects")))
	}
	for _, id := range slices.Sorted(maps.Keys(projects)) {
		settings, ok := projects[id].(map[string]any)
		if !ok {
			problems = append(problems, fmt.Errorf("%s: projects.%s must be a map of settings", text.at("projects", id), id))
		}
		problems = append(problems, checkSettings(text, []string{"projects", id}, settings, stock)...)
	}
	return errors.Join(problems...)
}

func checkSettings(text siteText, within []string, settings, stock map[string]any) (problems []error) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		path := append(slices.Clip(within), key)
		at := text.at(path...) + ": " + strings.Join(path, ".")
		if original, ok := stock[key]; ok {
			if got, want := typeName(settings[key]), typeName(original); got != want {
				problems = append(problems, fmt.Errorf("%s is of type %s, and must be of type %s", at, got, want))
			}
		} else if near := plain.Nearest(key, append(slices.Sorted(maps.Keys(stock)), "projects")); near != "" && near != key {
			problems = append(problems, fmt.Errorf("%s is not a setting; did you mean %s?", at, near))
		}
	}
	return problems
}

func typeName(value any) string { return ast.ValueName(ast.MustInterfaceToValue(value)) }
