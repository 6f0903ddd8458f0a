package diff

import (
	"context"
	"iter"

	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/policy/diff/internal/search"
)

// WithMalformed has a baseline try the inputs that [Bundles] does.
func (b *Baseline) WithMalformed() *Baseline {
	b.options.Malformed = true
	return b
}

// GenerateAll yields the inputs that [Bundles] generates, for a test that need not wait for them all.
func GenerateAll(before, after *policy.Bundle, seeds []Sample) iter.Seq2[Sample, error] {
	return generate(context.Background(), outline.Of(before), outline.Of(after), seeds, search.Options{Malformed: true})
}

func Generate(before, after *policy.Bundle, seeds []Sample) iter.Seq2[Sample, error] {
	return generate(context.Background(), outline.Of(before), outline.Of(after), seeds, search.Options{})
}
