package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
)

// Diff is [diff.Bundles], with the inputs of both bundles' tests among the calls.
func Diff(ctx context.Context, before, after *policy.Bundle, opts diff.Options) (*diff.Report, error) {
	var samples [2][]diff.Sample
	var sides errgroup.Group // running the tests is most of a usual diff
	sides.SetLimit(cmp.Or(opts.Workers, len(samples)))
	for i, b := range slices.Compact([]*policy.Bundle{before, after}) {
		sides.Go(func() (err error) {
			if samples[i], err = Samples(ctx, b); err != nil {
				return fmt.Errorf("the tests of bundle %.12s: %w", b.Revision, err)
			}
			return nil
		})
	}
	if err := sides.Wait(); err != nil {
		return nil, err
	}
	opts.Tests = slices.Concat(opts.Tests, samples[0], samples[1])
	return diff.Bundles(ctx, before, after, opts)
}

// Samples returns every distinct input that a bundle's Rego tests and cases
// use, whether or not they pass. Each is named after the first test to use it.
func Samples(ctx context.Context, b *policy.Bundle) ([]diff.Sample, error) {
	cases, problems := casesOf(b.Files)
	if len(problems) > 0 {
		return nil, Problems(problems)
	}
	seen := newRecorder(b.Source)
	if _, err := runRego(ctx, b, seen); err != nil {
		return nil, err
	}
	return distinct(seen.inputs, cases), ctx.Err()
}

func distinct(samples []diff.Sample, cases []Case) []diff.Sample {
	for _, c := range cases {
		samples = append(samples, diff.Sample{Origin: origin(c.File, c.Name), Input: c.Input})
	}
	slices.SortStableFunc(samples, func(a, b diff.Sample) int { return cmp.Compare(a.Origin, b.Origin) })
	taken := map[string]bool{}
	return slices.DeleteFunc(samples, func(s diff.Sample) bool {
		text := s.Input.String()
		repeat := taken[text]
		taken[text] = true
		return repeat
	})
}
