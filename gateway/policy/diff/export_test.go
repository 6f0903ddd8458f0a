package diff

import (
	"context"
	"iter"

	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/policy/diff/internal/search"
)

// GenerateAll yields the inputs that [Bundles] generates, for a test that need not wait for them all.
func GenerateAll(before, after *policy.Bundle, seeds []Sample) iter.Seq2[Sample, error] {
	return generate(context.Background(), outline.Of(before), outline.Of(after), seeds, search.Options{Malformed: true})
}
