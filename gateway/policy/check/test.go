package check

import (
	"cmp"
	"context"
	"slices"
	"time"

	"remit/gateway/policy"
)

// Options says how far [Test] goes. The zero value lints and runs the tests.
type Options struct {
	Tools       Catalog // if not nil, warn of tools and arguments that it lacks
	MinCoverage float64 // the percentage of rules that must fire in some test
	FailOpen    bool    // look for facts whose absence would let a call through
	Mutate      bool    // break each rule in turn, and see whether a test notices
	SiteOnly    bool    // break only the site's own rules and data
}

// TestFiles is [Test] for a bundle that may not even compile.
func TestFiles(ctx context.Context, files policy.Files, opts Options) (*Report, error) {
	b, err := policy.Load(files)
	if err != nil {
		return &Report{Revision: files.Digest(), Problems: tidy(append(lintFiles(files), problemsOf(err)...))}, nil
	}
	return Test(ctx, b, opts)
}

// Test checks a bundle. Whatever is wrong with the bundle is in the report; an
// error means that the check did not finish.
func Test(ctx context.Context, b *policy.Bundle, opts Options) (*Report, error) {
	start := time.Now()
	rules := programOf(b)
	cases, unreadable := casesOf(b.Files)
	report := &Report{Revision: b.Revision, Problems: slices.Concat(lintFiles(b.Files), rules.lint(), unreadable)}
	report.Warnings = rules.warn(opts.Tools)
	seen := newRecorder(b.Source)
	var err error
	if report.Tests, err = runRego(ctx, b, seen); err != nil {
		report.Problems = append(report.Problems, problemsOf(err)...)
	} else {
		seen.test = nil
		for _, c := range cases {
			report.Tests = append(report.Tests, c.run(ctx, b, seen))
		}
		report.Coverage = seen.coverage(b.Source.Rules, opts.MinCoverage)
	}
	if err := cmp.Or(report.probe(ctx, b, opts, seen, cases), ctx.Err()); err != nil {
		return nil, err
	}
	report.Seconds = time.Since(start).Seconds()
	return report, nil
}

// probe runs the slow checks, which mean nothing until the tests pass.
func (r *Report) probe(ctx context.Context, b *policy.Bundle, opts Options, seen *recorder, cases []Case) (err error) {
	if !opts.FailOpen && !opts.Mutate || len(r.Problems) > 0 || len(r.with(Failed)) > 0 {
		return nil
	}
	samples := distinct(seen.inputs, cases)
	b = b.WithTimeout(timeLimit)
	for i := range samples {
		samples[i].Recorded = b.DecideValue(ctx, samples[i].Input, nil)
	}
	if opts.FailOpen {
		if r.FailOpen, err = failOpen(ctx, b, samples); err != nil {
			return err
		}
	}
	if opts.Mutate {
		r.Mutation, err = suite{bundle: b, tests: seen.compiled, cases: cases, samples: samples}.mutate(ctx, opts.SiteOnly)
	}
	return err
}
