package diff

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/search"
	"remit/gateway/roster"
)

// Options adds sources of calls to the generator. The zero value is valid.
type Options struct {
	Tests []Sample // from both bundles' tests

	// Ledger is read once, in constant memory. Progress is called after each of
	// its samples with the number so far.
	Ledger   iter.Seq2[Sample, error]
	Progress func(done int)

	// Roster's tools, engagements and people seed the generator. With OldRoster,
	// the old bundle under that is also compared with the new bundle under Roster.
	Roster, OldRoster *roster.Snapshot

	Workers int // how many calls are judged at once; by default, one for each core
}

// Bundles reports what differs between two bundles, above all in what they decide.
//
// Beside what [generate] yields, it tries facts of the wrong type where a rule
// that was edited tests their type, since a lost guard shows on no other input.
func Bundles(ctx context.Context, before, after *policy.Bundle, opts Options) (*Report, error) {
	c := newComparison(before, after)
	c.workers = opts.Workers
	seeds := rosterSeeds(c.after, opts.Roster)
	if opts.Roster != nil && opts.OldRoster != nil {
		if err := c.rosters(ctx, opts.OldRoster, opts.Roster); err != nil {
			return nil, err
		}
	}
	for _, source := range []struct {
		name     Source
		samples  iter.Seq2[Sample, error]
		progress func(int)
	}{
		{FromRoster, stream(seeds), nil},
		{FromTests, stream(opts.Tests), nil},
		{FromGenerator, generate(ctx, c.before, c.after, slices.Concat(seeds, spread(opts.Tests, search.MaxSeeds-len(seeds))), search.Options{Malformed: true}), nil},
		{FromLedger, opts.Ledger, opts.Progress},
	} {
		if err := c.judge(ctx, source.name, source.samples, source.progress); err != nil {
			return nil, err
		}
	}
	c.Rules, c.Data = ruleChanges(c.before, c.after), dataChanges(c.before, c.after)
	c.Files, c.Coverage.Unreached = FileChanges(before.Files, after.Files), c.unreached()
	return c.finish(ctx)
}

// stream returns nil for no samples, so that their source is not listed as tried.
func stream(samples []Sample) iter.Seq2[Sample, error] {
	if len(samples) == 0 {
		return nil
	}
	return func(yield func(Sample, error) bool) {
		for _, s := range samples {
			if !yield(s, nil) {
				return
			}
		}
	}
}

func (s Side) String() string {
	if s.Roster == 0 {
		return fmt.Sprintf("%.12s", s.Bundle)
	}
	return fmt.Sprintf("%.12s+%d", s.Bundle, s.Roster)
}
