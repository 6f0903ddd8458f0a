package diff

import (
	"context"
	"iter"

	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/affected"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/policy/diff/internal/search"
	"remit/gateway/roster"
)

// MaxRosterCalls limits the calls that are judged to compare two rosters. They
// are shared out between the changed entries, and [Coverage] names those that
// had more.
const MaxRosterCalls = 10_000

// Rosters reports what differs between two rosters, and what one bundle decides
// differently because of it. It judges only calls that a change can affect.
//
// A tool that neither roster has a review of counts as reviewed, since a team
// file has none. Calls carry only the arguments that scope templates and branch
// lists name, so a site rule that refuses for lack of another can hide a change.
func Rosters(ctx context.Context, b *policy.Bundle, before, after *roster.Snapshot) (*Report, error) {
	return newComparison(b, b).ofRosters(ctx, before, after)
}

// RostersInBrief is [Rosters] for a caller that shows only sentences. Its examples
// have no [Example.Facts], which for a large new team take longer than all the rest.
func RostersInBrief(ctx context.Context, b *policy.Bundle, before, after *roster.Snapshot) (*Report, error) {
	c := newComparison(b, b)
	c.brief = true
	return c.ofRosters(ctx, before, after)
}

func (c *comparison) ofRosters(ctx context.Context, before, after *roster.Snapshot) (*Report, error) {
	if err := c.rosters(ctx, before, after); err != nil {
		return nil, err
	}
	return c.finish(ctx)
}

func (c *comparison) rosters(ctx context.Context, before, after *roster.Snapshot) error {
	c.Old.Roster, c.New.Roster = before.Revision, after.Revision
	c.Roster, c.Grants = affected.Changes(before, after), grants(before, after)
	pair := affected.NewPair(c.before, c.after, before, after)
	var cutShort []string
	err := c.judge(ctx, FromRoster, shareOut(pair, pair.Entries(ctx, c.Roster), &cutShort), nil)
	if err == nil { // the stream has ended, so nothing writes to cutShort any more
		c.Coverage.CutShort = cutShort
	}
	return err
}

// However many entries there are, each that is reached gets this many calls.
const minShare = 4

// shareOut yields each entry's calls, up to an equal share of what is left of
// MaxRosterCalls. Entries that needed less leave more for a second round.
func shareOut(pair *affected.Pair, entries []affected.Entry, cutShort *[]string) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		defer pair.Close()
		left := MaxRosterCalls
		for len(entries) > 0 && left > 0 {
			var unfinished []affected.Entry
			for i, entry := range entries {
				calls, more := pair.Take(entry, min(left, max(left/(len(entries)-i), minShare)))
				if left -= len(calls); more {
					unfinished = append(unfinished, entry)
				}
				for _, call := range calls {
					if !yield(Sample{Origin: entry.Name, Input: policy.Value(call.New), earlier: policy.Value(call.Old)}, nil) {
						return
					}
				}
			}
			entries = unfinished
		}
		for _, entry := range entries {
			*cutShort = append(*cutShort, entry.Name)
		}
	}
}

// rosterSeeds returns calls with a roster's own names in them. The roster may be nil.
func rosterSeeds(b *outline.Outline, s *roster.Snapshot) []Sample {
	if s == nil {
		return nil
	}
	var seeds []Sample
	for _, in := range affected.NewPair(b, b, s, s).Typical(search.MaxSeeds * 3 / 4) {
		seeds = append(seeds, Sample{Origin: "made from the roster", Input: policy.Value(in)})
	}
	return seeds
}
