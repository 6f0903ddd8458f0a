package diff

import (
	"iter"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
)

func (c *comparison) lacksPast(in ast.Value) bool {
	return in != nil && (c.before.LacksPast(in) || c.after.LacksPast(in))
}

// withPasts gives calls that were made up an empty past where the rules read
// one, since the gateway would never leave it out. A recorded call's cannot be made up.
func (c *comparison) withPasts(samples iter.Seq2[Sample, error]) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		for s, err := range samples {
			if s.Input, s.earlier = c.withPast(s.Input), c.withPast(s.earlier); !yield(s, err) {
				return
			}
		}
	}
}

func (c *comparison) withPast(value ast.Value) ast.Value {
	in, ok := value.(ast.Object)
	if !ok || !c.lacksPast(in) {
		return value
	}
	for _, part := range pastParts {
		if part.Get(in) == nil {
			in, _ = draft.Apply(in, draft.Fill(part)...) // the schema has the place
		}
	}
	return in
}

var pastParts = []draft.Path{draft.At("past", "read"), draft.At("past", "websites"), draft.At("past", "same_tool"), draft.At("past", "tools")}
