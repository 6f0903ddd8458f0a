package ledger_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
)

type chain struct {
	*ledger.Ledger
	store *store.Store
	t     testing.TB
}

func openChain(t testing.TB, opts store.Options) chain {
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	s := servertest.Must(store.Open(opts))(t)
	l := servertest.Must(ledger.Open(s, ledger.Options{Timeout: time.Minute}))(t)
	t.Cleanup(func() { _, _ = l.Close(), s.Close() }) // a test may have closed them, or broken them
	return chain{l, s, t}
}

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func decision(n int) ledger.Entry {
	args, _ := input.ParseArgs([]byte(numbered(n)))
	return ledger.Entry{Input: &input.Input{Args: args}, Record: ledger.Record{Decision: &ledger.Decision{
		Time: noon.Add(time.Duration(n) * time.Second), Kind: "tool", Actor: fmt.Sprint("agent", n%2), Project: "PU", Name: "up__read",
		Effect: policy.Allow, Findings: []policy.Finding{{Rule: fmt.Sprint("rule", n%5), Reason: "because"}},
	}}}
}

// fill appends the decisions 1 to n.
func (c chain) fill(n int) {
	for i := 1; i <= n; i++ {
		servertest.Must(c.Append(decision(i)))(c.t)
	}
}

func (c chain) exec(statements string) {
	c.t.Helper()
	err := c.store.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec(statements)
		return err
	})
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c chain) checkpoint() string {
	_, note, err := c.Checkpoint()
	return servertest.Must(note, err)(c.t)
}

func (c chain) problems(saved ...string) string {
	return strings.Join(servertest.Must(c.Verify(c.t.Context(), saved...))(c.t).Problems, "; ")
}

func (c chain) ids(f ledger.Filter) (ids []ledger.ID) {
	for row, err := range c.Read(c.t.Context(), f) {
		ids = append(ids, servertest.Must(row, err)(c.t).ID)
	}
	return ids
}

func TestVerifyFindsEveryKindOfTampering(t *testing.T) {
	t.Parallel()
	const swap = `UPDATE ledger SET id = -id WHERE id IN (3, 4); UPDATE ledger SET id = 7 + id WHERE id < 0`
	for name, c := range map[string]struct{ sql, want string }{
		"nothing":              {`SELECT 1`, ""},
		"an edited record":     {`UPDATE ledger SET record = replace(record, 'allow', 'refuse') WHERE id = 3`, "record 3 does not match its hash"},
		"an edited hash":       {`UPDATE ledger SET hash = zeroblob(32) WHERE id = 3`, "record 3 does not match its hash"},
		"a removed row":        {`DELETE FROM ledger WHERE id = 3`, "records 3 to 3 were removed"},
		"a removed first row":  {`DELETE FROM ledger WHERE id = 1`, "records 1 to 1 were removed"},
		"a gap closed up":      {`DELETE FROM ledger WHERE id = 5; UPDATE ledger SET id = 5 WHERE id = 6`, "record 5 does not match its hash"},
		"reordered rows":       {swap, "record 3 does not match its hash: it was edited or moved"},
		"a row hidden":         {`UPDATE ledger SET kind = NULL WHERE id = 3`, "the columns by which record 3 is found were edited"},
		"a column retyped":     {`UPDATE ledger SET actor = CAST(actor AS BLOB) WHERE id = 3`, "the columns by which record 3 is found were edited"},
		"an edited input":      {`UPDATE inputs SET body = replace(body, '"n":3', '"n":9') WHERE id = 3`, "the input of record 3 does not match"},
		"a large input moved":  {`UPDATE inputs SET start = 0 WHERE id = 5`, "the input of record 5 does not match"},
		"a path for a segment": {`UPDATE inputs SET segment = '../secrets.key' WHERE id = 5`, "the input of record 5 cannot be read"},
		"the end cut off":      {`DELETE FROM ledger WHERE id > 4`, "ends at record 4, but a checkpoint signed record 6"},
		"a forged checkpoint":  {`UPDATE checkpoints SET note = replace(note, char(10) || '6', char(10) || '4')`, "stored checkpoint 1 is not a checkpoint"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := openChain(t, store.Options{})
			l.fill(6)
			l.checkpoint()
			l.exec(c.sql)
			if got := l.problems(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Fatalf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlyASavedCheckpointShowsATruncationThatTookTheStoredOnes(t *testing.T) {
	t.Parallel()
	l := openChain(t, store.Options{})
	l.fill(6)
	saved := l.checkpoint()
	if err := errors.Join(l.Close(), l.store.Close()); err != nil {
		t.Fatal(err)
	}
	cut := openChain(t, store.Options{Dir: l.store.Dir()})
	cut.exec(`DELETE FROM ledger WHERE id > 4; DELETE FROM checkpoints`)
	if got := cut.problems(); got != "" {
		t.Fatalf("without the saved checkpoint: %s", got)
	}
	if got := cut.problems(saved); !strings.Contains(got, "its end was cut off") {
		t.Fatalf("with the saved checkpoint: %q", got)
	}

	// The gateway goes on from the false end, and the chain grows past the checkpoint again.
	if err := errors.Join(cut.Close(), cut.store.Close()); err != nil {
		t.Fatal(err)
	}
	regrown := openChain(t, store.Options{Dir: l.store.Dir()})
	regrown.fill(4)
	if got := regrown.problems(saved); !strings.Contains(got, "record 6 is not the one that a checkpoint signed") {
		t.Fatalf("once it has grown again: %q", got)
	}
	if got := openChain(t, store.Options{}).problems(saved); !strings.Contains(got, "not a checkpoint that this ledger signed") {
		t.Fatalf("on another ledger: %q", got)
	}
}

func TestOnlyARecordedPruningMayRemoveInputs(t *testing.T) {
	t.Parallel()
	l := openChain(t, store.Options{})
	l.fill(6)
	l.exec(`DELETE FROM inputs WHERE id = 2`)
	servertest.Mentions(t, l.problems(), "no record of a pruning: 1 in all, the first that of record 2")
	if err := l.PruneInputs("tester", noon, "", ledger.Pruning{{1, 2}}); err != nil {
		t.Fatal(err)
	}
	if v := servertest.Must(l.Verify(t.Context()))(t); len(v.Problems) > 0 || v.Pruned != 2 || v.Decisions != 6 {
		t.Fatalf("got %+v, want 2 of 6 pruned and no problem", v)
	}
	if row := servertest.Must(l.Get(t.Context(), 2))(t); row.Input != nil {
		t.Fatal("a removed input came back")
	}
	if err := os.RemoveAll(filepath.Join(l.store.Dir(), "inputs")); err != nil {
		t.Fatal(err)
	}
	if got := l.problems(); !strings.Contains(got, "the input of record 5 cannot be read") {
		t.Fatalf("with a file of inputs lost: %q", got)
	}
}

func TestCallersShareSyncsAndOneFailingChangeSpoilsNoOther(t *testing.T) {
	t.Parallel()
	const callers = 40
	var commits, joined atomic.Int64
	l := openChain(t, store.Options{Commit: func(commit func() error) error {
		servertest.Eventually(t, "every caller has started", func() bool { return joined.Load() == callers })
		commits.Add(1)
		return commit()
	}})
	errRejected := errors.New("rejected")
	var told atomic.Int64
	var wg sync.WaitGroup
	for n := range callers {
		wg.Go(func() {
			e := decision(n)
			e.With = func(tx *store.Tx, id ledger.ID) error {
				tx.OnCommit(func() { told.Add(1) })
				if err := tx.Emit(store.Event{Subject: id.String()}); err != nil || n%4 > 0 {
					return err
				}
				return errRejected
			}
			joined.Add(1)
			if _, err := l.Append(e); errors.Is(err, errRejected) != (n%4 == 0) {
				t.Errorf("caller %d got %v", n, err)
			}
		})
	}
	wg.Wait()
	const kept = callers * 3 / 4
	events := servertest.Must(l.store.LastEvent())(t)
	if rows := len(l.ids(ledger.Filter{})); rows != kept || events != kept || told.Load() != kept || l.problems() != "" {
		t.Errorf("%d rows, %d events and %d told, want %d of each; problems: %q", rows, events, told.Load(), kept, l.problems())
	}
	if commits.Load() >= callers {
		t.Errorf("%d callers took %d commits", callers, commits.Load())
	}
}

func TestABatchThatFailsPartWayLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	const calls = 20
	l := openChain(t, store.Options{})
	l.fill(calls)
	l.exec("CREATE TRIGGER full BEFORE INSERT ON ledger WHEN new.about = 1 BEGIN SELECT RAISE(ROLLBACK, 'full'); END")
	var before atomic.Int64
	for n := range ledger.ID(calls) {
		l.Post(ledger.Entry{Record: ledger.Record{Outcome: &ledger.Outcome{Of: n + 1, Status: ledger.Done}}})
		l.Post(decision(calls + int(n)))
	}
	last := decision(0)
	last.With = func(tx *store.Tx, _ ledger.ID) error {
		var rows int64
		defer func() { before.Store(rows) }()
		return tx.NewQuery("SELECT count(*) FROM ledger").Row(&rows)
	}
	if _, err := l.Append(last); !errors.Is(err, ledger.ErrUnavailable) || errors.Is(err, ledger.ErrUncertain) {
		t.Fatalf("got %v, want a batch that is certainly lost", err)
	}
	l.exec("DROP TRIGGER full")
	if id := servertest.Must(l.Append(last))(t); id != 3*calls+1 || before.Load() != 3*calls || l.problems() != "" {
		t.Errorf("record %d saw %d before it; problems: %q", id, before.Load(), l.problems())
	}
}

func TestAnOutcomeOutlivesAFailedCommit(t *testing.T) {
	t.Parallel()
	var f fault
	l := openChain(t, f.options().Store)
	l.fill(1)
	f.set(lost)
	l.Post(ledger.Entry{Record: ledger.Record{Outcome: &ledger.Outcome{Of: 1, Status: ledger.Done, Note: "not UTF-8: \xff"}}})
	if err := l.Flush(); !errors.Is(err, ledger.ErrUnavailable) {
		t.Fatalf("got %v, want the ledger unavailable", err)
	}
	if row := servertest.Must(l.Get(t.Context(), 1))(t); row.Status != ledger.Running {
		t.Fatalf("the call is %s, want running", row.Status)
	}
	f.clear()
	servertest.Eventually(t, "the outcome is stored", func() bool { return servertest.Must(l.Get(t.Context(), 1))(t).Status == ledger.Done })
}

func TestReadFiltersAndPages(t *testing.T) {
	t.Parallel()
	const total = 700 // several pages
	l := openChain(t, store.Options{})
	for n := 1; n <= total; n++ {
		l.Post(decision(n))
	}
	if err := l.Flush(); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		filter ledger.Filter
		wanted func(n int) bool
	}{
		"all":         {ledger.Filter{Inputs: true}, func(int) bool { return true }},
		"an actor":    {ledger.Filter{Actor: "agent1"}, func(n int) bool { return n%2 == 1 }},
		"a rule":      {ledger.Filter{Rule: "rule3"}, func(n int) bool { return n%5 == 3 }},
		"ids":         {ledger.Filter{After: 10, Until: 300}, func(n int) bool { return n > 10 && n <= 300 }},
		"times":       {ledger.Filter{From: noon.Add(5 * time.Second), To: noon.Add(9 * time.Second)}, func(n int) bool { return n >= 5 && n < 9 }},
		"projects":    {ledger.Filter{Projects: []string{"X", "PU"}}, func(int) bool { return true }},
		"no projects": {ledger.Filter{Projects: []string{}}, func(int) bool { return false }},
		"refusals":    {ledger.Filter{Effect: policy.Refuse}, func(int) bool { return false }},
		"SQL as text": {ledger.Filter{Actor: "' OR 1=1 --", Rule: "%"}, func(int) bool { return false }},
	} {
		var want []ledger.ID
		for n := 1; n <= total; n++ {
			if c.wanted(n) {
				want = append(want, ledger.ID(n))
			}
		}
		oldest := l.ids(c.filter)
		c.filter.Newest = true
		newest := l.ids(c.filter)
		if slices.Reverse(newest); !slices.Equal(oldest, want) || !slices.Equal(newest, want) {
			t.Errorf("%s: got %d rows oldest first and %d newest first, want %d", name, len(oldest), len(newest), len(want))
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	for name, n := range map[string]int{"small": 1, "20KB": 2} {
		b.Run(name, func(b *testing.B) {
			l := openChain(b, store.Options{})
			sample := decision(n)
			b.ReportAllocs()
			b.SetParallelism(16)
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					id, err := l.Append(ledger.Entry{Input: sample.Input, Record: ledger.Record{Decision: new(*sample.Decision)}})
					if err != nil {
						b.Error(err)
					}
					l.Post(ledger.Entry{Record: ledger.Record{Outcome: &ledger.Outcome{Of: id, Status: ledger.Done}}})
				}
			})
		})
	}
}

func BenchmarkVerify(b *testing.B) {
	const rows = 20_000
	l := openChain(b, store.Options{})
	for n := range rows {
		l.Post(decision(3 * n))
	}
	l.checkpoint()
	for b.Loop() {
		if problems := l.problems(); problems != "" {
			b.Fatal(problems)
		}
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "decisions/s")
}
