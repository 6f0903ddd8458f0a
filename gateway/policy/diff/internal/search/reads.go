package search

import (
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/policy/diff/internal/outline"
)

// Reader tells which facts a difference rests on. It is for one goroutine.
type Reader struct {
	evaluator
	targets []*target
	frame   *target
}

// NewReader returns a reader for the differences between two bundles.
func NewReader(ctx context.Context, before, after *outline.Outline) *Reader {
	r := &Reader{evaluator: newEvaluator(ctx)}
	r.targets, r.frame = targetsOf(before, after)
	return r
}

// Reads returns the places in an input, there or not, that certain rules look
// at: those whose versions answer differently, or else the named ones and the frame.
func (r *Reader) Reads(value ast.Value, rules []string) []draft.Path {
	in, ok := draft.Copy(value).(ast.Object)
	if !ok {
		return nil
	}
	involved := slices.DeleteFunc(slices.Clone(r.targets), func(t *target) bool { return !r.ask(t, in).differ() })
	if len(involved) == 0 {
		involved = slices.DeleteFunc(slices.Clone(r.targets), func(t *target) bool { return !slices.Contains(rules, t.name) })
		involved = append(involved, r.frame)
	}
	var paths []draft.Path
	for _, t := range involved {
		for _, trace := range r.probe(t, in).traces {
			for _, c := range trace.conditions {
				if path := c.operands[0].path; len(path) > 0 && (c.op == opRead || c.op == opMissing) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}
