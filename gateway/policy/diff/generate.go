package diff

import (
	"context"
	"iter"

	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/policy/diff/internal/search"
)

// generate yields inputs that put each fact on either side of what the two
// bundles' rules compare it with. They are distinct, fit the input's schema and
// are the same every time. Those for the rules that changed come early, so a
// caller that wants one difference can stop there.
//
// It needs no seeds, but starts from them too, so that examples use real names.
// It prefers inputs that the gateway could build, and also tries others on the
// rules that changed.
func generate(ctx context.Context, before, after *outline.Outline, seeds []Sample, opts search.Options) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		opts := opts
		for _, seed := range seeds {
			if err := seed.parse(); err != nil {
				yield(Sample{}, err)
				return
			}
			if seed.Input != nil {
				opts.Seeds = append(opts.Seeds, seed.Input)
			}
		}
		for in, err := range search.Inputs(ctx, before, after, opts) {
			if !yield(Sample{Origin: "made for " + in.Rule, Input: in.Value}, err) {
				return
			}
		}
	}
}

// spread returns at most n of some samples, evenly spaced, since neighbours come from the same tests.
func spread(samples []Sample, n int) []Sample {
	some := make([]Sample, min(n, len(samples)))
	for i := range some {
		some[i] = samples[i*len(samples)/len(some)]
	}
	return some
}
