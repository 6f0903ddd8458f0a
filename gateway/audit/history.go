package audit

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"

	"remit/gateway/ledger"
	"remit/gateway/store"
)

var revisionNote = regexp.MustCompile(`^(roster revision \d+, [0-9a-f]{64}$|bundle [0-9a-f]{64} from )`)

// checkHistory reports where the lists of rosters and bundles, which a report
// is written from, disagree with the ledger. Only the ledger is tamper-evident.
func (r *report) checkHistory(ctx context.Context) (problems []string, _ error) {
	// A change commits to both at once, so the ledger lies between two readings of the lists.
	before, err := r.listed()
	if err != nil {
		return nil, err
	}
	recorded := map[string]int{}
	for _, kind := range []string{ledger.KindNotice, "person"} {
		for row, err := range r.g.Ledger.Read(ctx, ledger.Filter{Kind: kind}) {
			if err != nil {
				return nil, err
			}
			if note, by := noteOf(row); revisionNote.MatchString(note) {
				recorded[note+", by "+by]++
			}
		}
	}
	after, err := r.listed()
	changes := slices.AppendSeq(slices.Collect(maps.Keys(recorded)), maps.Keys(before))
	slices.Sort(changes)
	for _, change := range slices.Compact(changes) {
		if recorded[change] < before[change] || recorded[change] > after[change] {
			problems = append(problems, "the stored history and the ledger DISAGREE about "+change)
		}
	}
	return problems, err
}

// listed counts the changes in the lists of bundles and rosters.
func (r *report) listed() (map[string]int, error) {
	bundles, errBundles := store.Activations.All(r.g.Store)
	rosters, errRosters := store.Rosters.All(r.g.Store)
	counts := map[string]int{}
	for _, revision := range slices.Concat(bundles, rosters) {
		counts[revision.Note()+", by "+revision.By]++
	}
	return counts, errors.Join(errBundles, errRosters)
}

// noteOf returns what the gateway noted of a change, and who made it.
func noteOf(row *ledger.Row) (note, by string) {
	switch {
	case row.Notice != nil:
		return row.Notice.Note, row.Notice.Actor
	case row.Outcome != nil && row.Decision.Name != "held.deny" && row.Decision.Name != "held.acknowledge": // those notes are a person's own
		return row.Outcome.Note, row.Decision.Actor
	default:
		return "", ""
	}
}
