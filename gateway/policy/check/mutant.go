package check

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"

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
	mutate   func(*policy.Source) (file []byte, err error) // changes a shallow copy of the source
}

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
	source, file, err := m.source()
	if err != nil {
		return nil, err
	}
	b, err := source.Compile()
	if err != nil {
		return nil, err
	}
	b.Files = maps.Clone(m.original.Files)
	b.Files[m.File] = file
	b.Revision = b.Files.Digest()
	return b, nil
}

func (m Mutant) source() (*policy.Source, []byte, error) {
	source := *m.original.Source
	file, err := m.mutate(&source)
	return &source, file, err
}

// A fault is one way to break a file. It applies to the very tree that it was
// found in, so each mutant finds its fault again in a copy of its own.
type fault struct {
	line        int
	rule        string
	description string
	apply       func()
}

func (f fault) mutant(mutate func(*policy.Source) ([]byte, error)) Mutant {
	return Mutant{Line: f.line, Rule: f.rule, Description: f.description, mutate: mutate}
}

func ruleMutants(name string, module *ast.Module) []Mutant {
	var mutants []Mutant
	for i, f := range ruleFaults(module) {
		mutants = append(mutants, f.mutant(func(s *policy.Source) ([]byte, error) {
			broken := module.Copy()
			ruleFaults(broken)[i].apply()
			s.Rules = maps.Clone(s.Rules)
			s.Rules[name] = broken
			return format.Ast(broken)
		}))
	}
	return mutants
}
