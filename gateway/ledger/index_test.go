//go:build !race

package ledger_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"remit/gateway/ledger"
	"remit/gateway/policy"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
)

// skewed returns a name whose later numbers are ever rarer.
func skewed(r *rand.Rand, name string) string { return fmt.Sprint(name, int(r.ExpFloat64())) }

// fillMixed adds records of every sort, an hour for each hundred, with a clock that sometimes jumps.
func (c chain) fillMixed(r *rand.Rand, records int) {
	for n := c.Head().ID; records > 0; n, records = n+1, records-1 {
		at := noon.Add(time.Duration(n) * 36 * time.Second)
		record := ledger.Record{Decision: &ledger.Decision{
			Time: at, Kind: []string{"tool", "tool", "model", "person"}[r.IntN(4)], Name: skewed(r, "name"),
			Actor: skewed(r, "actor"), Project: skewed(r, "P"), Task: skewed(r, "task"), Effect: []policy.Effect{policy.Allow, policy.Allow, policy.Hold, policy.Refuse}[r.IntN(4)],
			Findings: []policy.Finding{{Rule: skewed(r, "rule")}, {Rule: skewed(r, "rule")}},
		}}
		switch dice := r.IntN(1000); {
		case dice < 2:
			record.Decision.Time = at.AddDate(0, 0, -3)
		case dice < 50:
			record.Decision.Project = ""
		case dice < 100:
			record = ledger.Record{Notice: &ledger.Notice{Time: at, Actor: "actor0", Name: "name0"}}
		case dice < 600:
			record = ledger.Record{Outcome: &ledger.Outcome{Of: n, Status: ledger.Done}}
		}
		c.Post(ledger.Entry{Record: record})
	}
	st.Must(0, c.Flush())(c.t)
}

func anyFilter(r *rand.Rand) (f ledger.Filter) {
	narrow := []func(){
		func() { f.Actor = skewed(r, "actor") },
		func() { f.Task = skewed(r, "task") },
		func() { f.Name = skewed(r, "name") },
		func() { f.Rule = fmt.Sprint("rule", r.IntN(9)) },
		func() { f.Kind = []string{"tool", "person", ledger.KindNotice}[r.IntN(3)] },
		func() { f.Effect = policy.Refuse },
		func() { f.Projects = []string{skewed(r, "P"), "P3"} },
		func() { f.Except = []string{"P0", "P1"} },
		func() { f.From = noon.Add(time.Duration(r.IntN(100)) * time.Hour) },
		func() { f.To = noon.Add(time.Duration(r.IntN(100)) * time.Hour) },
		func() { f.After = ledger.ID(4095 + r.IntN(3)) },
		func() { f.Until = ledger.ID(8191 + r.IntN(3)) },
	}
	for range 3 {
		narrow[r.IntN(len(narrow))]()
	}
	f.Newest = r.IntN(2) == 0
	return f
}

func (c chain) found(f ledger.Filter) (ids []ledger.ID) {
	for row, err := range c.Search(c.t.Context(), f) {
		ids = append(ids, st.Must(row, err)(c.t).ID)
	}
	return ids
}

// agrees compares what the index finds and counts with a scan of the chain.
func (c chain) agrees(r *rand.Rand, when string) {
	c.t.Helper()
	for range 15 {
		if f := anyFilter(r); !slices.Equal(c.found(f), c.ids(f)) {
			c.t.Fatalf("%s, %+v finds %d records, and a scan %d", when, f, len(c.found(f)), len(c.ids(f)))
		}
	}
	want, got := map[ledger.Subject]int64{}, map[ledger.Subject]int64{}
	for row, err := range c.Read(c.t.Context(), ledger.Filter{}) {
		d := st.Must(row, err)(c.t).Decision
		for _, rule := range slices.Compact(policy.Rules(d.Findings)) {
			want[ledger.Subject{Measure: ledger.Rules, Day: ledger.DayOf(d.Time), Project: d.Project, Label: rule}]++
		}
	}
	for _, tally := range st.Must(c.Tallies(c.t.Context(), ledger.Rules, 0, math.MaxInt64))(c.t) {
		got[tally.Subject] = tally.Count
	}
	st.Same(c.t, when+", the tallies are those of a scan", maps.Equal(got, want), true)
}

// storeBlocks runs the follower until so many blocks are stored.
func (c chain) storeBlocks(want int) {
	ctx, stop := context.WithCancel(c.t.Context())
	var follower sync.WaitGroup
	follower.Go(func() { c.KeepIndex(ctx, slog.Default()) })
	st.Eventually(c.t, "the blocks are stored", func() bool {
		var stored int
		return c.store.Reader().NewQuery("SELECT count(*) FROM index_blocks").Row(&stored) == nil && stored == want
	})
	stop()
	follower.Wait()
}

func (c chain) reopened() chain {
	_, _ = c.Close(), c.store.Close()
	return openChain(c.t, store.Options{Dir: c.store.Dir()})
}

func TestTheIndexFindsAndCountsWhatAScanDoes(t *testing.T) {
	t.Parallel()
	l, r := openChain(t, store.Options{}), rand.New(rand.NewPCG(1, 2))
	l.fillMixed(r, 3000)
	l.agrees(r, "within the first block")
	l.fillMixed(r, 6000)
	l.agrees(r, "with nothing stored")
	l.storeBlocks(2)
	l.agrees(r, "with two blocks stored")
	l = l.reopened()
	l.agrees(r, "after a restart")
	st.Same(t, "the problems", l.problems(), "")

	_ = l.Close()
	l.exec("DELETE FROM ledger WHERE id > 8000; DELETE FROM checkpoints")
	l = l.reopened()
	l.fillMixed(r, 300)
	l.agrees(r, "after the chain was cut and went on")
}

// Verification makes each block again from the stored records, and counts waits over all of it.
func TestABlockMadeWhileItsRecordsWereWrittenIsThatOfTheChain(t *testing.T) {
	t.Parallel()
	l, r := openChain(t, store.Options{}), rand.New(rand.NewPCG(3, 4))
	word := func() ledger.ID {
		d := &ledger.Decision{Time: noon, Kind: "person", Actor: "lead", Project: "P0", HeldID: "h1", DecidedBy: []string{"lead"}}
		return st.Must(l.Append(ledger.Entry{Record: ledger.Record{Decision: d}}))(t)
	}
	end := func(of ledger.ID) {
		l.Post(ledger.Entry{Record: ledger.Record{Outcome: &ledger.Outcome{Of: of, Status: ledger.Done}}})
	}
	calls := func(n int) {
		for range n {
			l.Post(ledger.Entry{Record: ledger.Record{Decision: &ledger.Decision{Time: noon, Kind: "tool", Actor: skewed(r, "actor")}}})
		}
	}
	early := word()
	calls(1000)
	end(word()) // within one block
	calls(4000)
	end(early) // in the next
	calls(4000)
	st.Must(0, l.Flush())(t)
	l.storeBlocks(2)
	waits := st.Must(l.Tallies(t.Context(), ledger.Waits, 0, math.MaxInt64))(t)
	st.Same(t, "the waits", len(waits) == 1 && waits[0].Count == 2, true)
	l.agrees(r, "with two blocks stored")
	st.Same(t, "the problems", l.problems(), "")
}

func TestAnEditedIndexIsReportedAndMadeAgain(t *testing.T) {
	t.Parallel()
	l, r := openChain(t, store.Options{}), rand.New(rand.NewPCG(3, 4))
	l.fillMixed(r, 4200)
	refusals := ledger.Filter{Effect: policy.Refuse}
	for _, edit := range []string{
		"DELETE FROM index_terms WHERE term = 'effect=refuse'",
		`UPDATE index_blocks SET summary = replace(summary, '"refuse"', '"allow"')`,
	} {
		l.storeBlocks(1)
		l.exec(edit)
		st.Mentions(t, l.problems(), "the index by which records 1 to 4096 are listed and counted was edited")
		st.Same(t, "it finds the refusals again", slices.Equal(l.found(refusals), l.ids(refusals)), true)
		st.Same(t, "the problems after that", l.problems(), "")
	}
}

func TestASearchReportsADamagedRecord(t *testing.T) {
	t.Parallel()
	l := openChain(t, store.Options{})
	l.fill(2)
	l.exec("UPDATE ledger SET record = '{' WHERE id = 1")
	var errs []error
	for _, err := range l.Search(t.Context(), ledger.Filter{Actor: "agent1"}) {
		errs = append(errs, err)
	}
	st.Mentions(t, fmt.Sprint(errs), "record 1 is damaged")
}

// BenchmarkIndex measures what the follower spends, off the call path, on each decision with its outcome.
func BenchmarkIndex(b *testing.B) {
	const blocks, decisions = 10, 10 * 4096 / 2
	l := openChain(b, store.Options{})
	for n := range decisions {
		l.Post(decision(3 * n))
		l.Post(ledger.Entry{Record: ledger.Record{Outcome: &ledger.Outcome{Of: ledger.ID(2*n + 1), Status: ledger.Done}}})
	}
	for b.Loop() {
		b.StopTimer()
		l.exec("DELETE FROM index_blocks")
		l = l.reopened()
		b.StartTimer()
		l.storeBlocks(blocks)
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*decisions), "µs/decision")
}
