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

	original *original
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
	from := &original{Bundle: b}
	return func(yield func(Mutant) bool) {
		for _, name := range b.Files.Paths() {
			var mutants []Mutant
			if module := b.Source.Rules[name]; module != nil {
				mutants = ruleMutants(name, module)
			} else if slices.Contains([]string{"data.json", "data.yaml", "data.yml"}, path.Base(name)) {
				mutants = dataMutants(name, b.Files)
			}
			for _, m := range mutants {
				if m.File, m.original = name, from; !yield(m) {
					return
				}
			}
		}
	}
}

// Bundle compiles the mutant. A few do not compile, as when the condition that
// was dropped also bound a variable.
func (m Mutant) Bundle() (*policy.Bundle, error) {
	b, file, err := m.mutate(m.original.Bundle)
	if err != nil {
		return nil, err
	}
	b.Files = maps.Clone(m.original.Files)
	b.Files[m.File] = file
	b.Revision = b.Files.Digest()
	return b, nil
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
