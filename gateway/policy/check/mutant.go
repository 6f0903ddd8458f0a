package check

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/format"

	"remit/gateway/policy"
)

// Mutant is a bundle with one thing broken.
type Mutant struct {
	File        string `json:"file"`
	Line        int    `json:"line"`
	Rule        string `json:"rule"` // the id of a finding, the name of a helper, or a path in data
	Description string `json:"description"`

	original *policy.Bundle
	index    int // of the broken rule in its file, or inData
	mutate   func(*policy.Bundle) (broken *policy.Bundle, file []byte, err error)
}

const inData = -1

func (m Mutant) String() string {
	return fmt.Sprintf("%s:%d: %s: %s", m.File, m.Line, m.Rule, m.Description)
}

// Mutants yields the ways to break a bundle's rules and data, one thing at a
// time. Tests and the wording of reasons are left alone.
func Mutants(b *policy.Bundle) iter.Seq[Mutant] {
	return func(yield func(Mutant) bool) {
		for _, name := range b.Files.Paths() {
			var mutants []Mutant
			if module := b.Source.Rules[name]; module != nil {
				mutants = ruleMutants(name, module)
			} else if slices.Contains([]string{"data.json", "data.yaml", "data.yml"}, path.Base(name)) {
				mutants = dataMutants(name, b.Files)
			}
			for _, m := range mutants {
				if m.File, m.original = name, b; !yield(m) {
					return
				}
			}
		}
	}
}

// Bundle compiles the mutant. A few do not compile, as when the condition that
// was dropped also bound a variable.
func (m Mutant) Bundle() (*policy.Bundle, error) {
	b, file, err := m.mutate(m.original)
	if err != nil {
		return nil, err
	}
	b.Files = maps.Clone(m.original.Files)
	b.Files[m.File] = file
	b.Revision = b.Files.Digest()
	return b, nil
}

// Reach returns a quick test of whether the mutant, compiled as broken, may decide an input
// differently. It knows only that a rule for some calls says nothing about others.
func (m Mutant) Reach(broken *policy.Bundle) func(in ast.Value) bool {
	if m.index == inData || strings.HasPrefix(m.File, policy.SiteFolder) { // a site's rules also see other inputs
		return func(ast.Value) bool { return true }
	}
	before := policy.Screen(m.original.Compiler().Modules[m.File].Rules[m.index].Body)
	rule := broken.Compiler().Modules[m.File].Rules[m.index]
	after := policy.Screen(rule.Body)
	return func(in ast.Value) bool { return rule.Else != nil || !before(in) || !after(in) }
}

// A fault is one way to break a file. It applies to the very tree that it was
// found in, so each mutant finds its fault again in a copy of its own.
type fault struct {
	line        int
	rule        string
	description string
	apply       func()
}

func (f fault) mutant(index int, mutate func(*policy.Bundle) (*policy.Bundle, []byte, error)) Mutant {
	return Mutant{Line: f.line, Rule: f.rule, Description: f.description, index: index, mutate: mutate}
}

func ruleMutants(name string, module *ast.Module) []Mutant {
	var mutants []Mutant
	for index, rule := range module.Rules {
		for i, f := range ruleFaults(rule) {
			mutants = append(mutants, f.mutant(index, func(b *policy.Bundle) (*policy.Bundle, []byte, error) {
				broken := module.Copy()
				ruleFaults(broken.Rules[index])[i].apply()
				file, err := format.Ast(broken)
				if err == nil {
					b, err = b.WithRule(name, broken, index)
				}
				return b, file, err
			}))
		}
	}
	return mutants
}
