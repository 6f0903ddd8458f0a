package policy

import (
	"context"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Mutation testing makes thousands of bundles that differ from one in a single
// rule or datum. These share all its other compiled rules. No gateway runs one.

// WithData returns the bundle with other data. The result has no revision and no files.
func (b *Bundle) WithData(data map[string]any) (*Bundle, error) {
	next := *b
	next.Revision, next.Files, next.Source = "", nil, &Source{b.Source.Rules, data}
	return &next, next.open(context.Background())
}

// WithRule returns the bundle with a file replaced by one whose ith rule alone
// differs, and refers to nothing new. The result has no revision and no files.
func (b *Bundle) WithRule(file string, module *ast.Module, i int) (*Bundle, error) {
	next := *b
	next.Revision, next.Files, next.Source = "", nil, &Source{maps.Clone(b.Source.Rules), b.Source.Data}
	next.Source.Rules[file] = module

	needed, place := b.neededBy(b.compiler.Modules[file].Rules[i]), 0
	part := map[string]*ast.Module{}
	for name, whole := range next.Source.Rules {
		some := *whole
		some.Rules, some.Comments = nil, nil
		for j, rule := range whole.Rules {
			if name == file && j == i {
				place = len(some.Rules)
			}
			if needed[b.compiler.Modules[name].Rules[j]] {
				some.Rules = append(some.Rules, rule)
			}
		}
		if some.Rules != nil {
			part[name] = &some
		}
	}
	c := NewCompiler().WithSkipStages(ast.StageCheckUnusedImports, ast.StageBuildRuleIndices)
	if c.Compile(part); c.Failed() {
		return nil, c.Errors
	}
	next.compiler = Relink(b.compiler, file, i, c.Modules[file].Rules[place])
	next.compiler.Graph = ast.NewGraph(next.compiler.Modules, func(ref ast.Ref) []*ast.Rule {
		return next.compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true})
	})
	sharpenIndexes(next.compiler, b.Source.Data)
	return &next, nil
}

// neededBy returns a compiled rule and all that it refers to, however indirectly.
func (b *Bundle) neededBy(rule *ast.Rule) map[*ast.Rule]bool {
	needed := map[*ast.Rule]bool{}
	var add func(*ast.Rule)
	add = func(rule *ast.Rule) {
		if rule == nil || needed[rule] {
			return
		}
		needed[rule] = true
		add(rule.Else)
		for dependency := range b.compiler.Graph.Dependencies(rule) {
			add(dependency.(*ast.Rule)) //nolint:errcheck // the graph's nodes are rules
		}
	}
	add(rule)
	return needed
}

// Relink returns compiled modules with the ith rule of a file replaced by another
// compiled rule of the same name and type. The result has no graph.
func Relink(base *ast.Compiler, file string, i int, rule *ast.Rule) *ast.Compiler {
	module := *base.Modules[file]
	module.Rules = slices.Clone(module.Rules)
	module.Rules[i] = rule
	modules := maps.Clone(base.Modules)
	modules[file] = &module

	c := NewCompiler().WithSkipStages(allButIndexing...)
	c.ModuleTree = ast.NewModuleTree(modules)
	c.RuleTree = ast.NewRuleTree(c.ModuleTree)
	c.Compile(nil)
	c.Modules, c.TypeEnv = modules, base.TypeEnv
	return c
}

var allButIndexing = slices.DeleteFunc(ast.AllStages(), func(stage ast.StageID) bool { return stage == ast.StageBuildRuleIndices })
