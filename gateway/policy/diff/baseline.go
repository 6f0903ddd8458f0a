package diff

import (
	"context"
	"iter"

	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/policy/diff/internal/search"
)

// Baseline compares one bundle with many that differ a little from it. It tries
// what [generate] would, but makes and judges only once the inputs for the rules
// that are the same. It is safe for concurrent use.
type Baseline struct {
	bundle  *outline.Outline
	seeds   []Sample
	options search.Options
	usual   []Sample // with the bundle's decisions
}

// NewBaseline returns a baseline for a bundle.
func NewBaseline(ctx context.Context, b *policy.Bundle, seeds []Sample) (*Baseline, error) {
	base := &Baseline{bundle: outline.Of(b), seeds: spread(seeds, search.MaxSeeds)}
	examples, inputs, err := search.Survey(ctx, base.bundle)
	base.options.Known = examples
	for _, in := range inputs {
		base.usual = append(base.usual, Sample{Origin: "made for " + in.Rule, Input: in.Value, Recorded: b.DecideValue(ctx, in.Value, nil)})
	}
	return base, err
}

// Compare yields what the baseline and another bundle make of generated inputs, those for the changed rules first.
func (b *Baseline) Compare(ctx context.Context, after *policy.Bundle) iter.Seq2[Verdicts, error] {
	return func(yield func(Verdicts, error) bool) {
		ctx, cancel := context.WithCancel(ctx) // which ends a search that is no longer needed
		defer cancel()
		for _, verdicts := range []iter.Seq2[Verdicts, error]{
			Compare(ctx, generate(ctx, b.bundle, outline.Of(after), b.seeds, b.options), By(b.bundle.Bundle), By(after)),
			Compare(ctx, stream(b.usual), AsRecorded, By(after)),
		} {
			for v, err := range verdicts {
				if !yield(v, err) || err != nil {
					return
				}
			}
		}
	}
}
