package replay_test

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/replay"
	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// run replays the tool calls as remit ledger replay does.
func run(t testing.TB, o *servertest.Office) (*replay.Report, error) {
	export := servertest.Must(o.Admin.Export(t.Context(), wire.LedgerFilter{Kind: "tool"}, false))(t)
	defer export.Close()
	return replay.Run(t.Context(), replay.Samples(client.ReadEntries(export)), o.Admin)
}

// entry returns the true record of a call, for a test to falsify.
func entry(t testing.TB, o *servertest.Office, tool, args string) ledger.Entry {
	g := o.Core()
	in := input.Build(g.Roster(), input.Caller{Agent: "analyst", Project: "PU"}, input.Facts{
		Kind: input.KindTool, Origin: input.FromConnection, Connection: "tracker", Tool: tool, Args: servertest.Must(input.ParseArgs([]byte(args)))(t),
	}, g.Now())
	d := g.Bundle().Decide(t.Context(), in)
	return ledger.Entry{Input: in, Record: ledger.Record{Decision: &ledger.Decision{
		Time: g.Now(), Kind: "tool", Actor: "analyst", Project: "PU", Name: in.Tool, Targets: in.Call.Scope.Named,
		Effect: d.Effect, Findings: d.Findings, Bundle: g.Bundle().Revision, Roster: g.Roster().Revision, OPA: policy.OPAVersion,
	}}}
}

func TestEachDecisionReplaysUnderItsOwnBundle(t *testing.T) {
	t.Parallel()
	o := servertest.StartOffice(t, server.Options{})
	o.Analyst.Expect("ran", "tracker__get_issue", servertest.InScope)
	servertest.Must(o.Approve(o.Lead, o.Analyst.Hold("tracker__create_issue", servertest.InScope)))(t)
	o.Site(`hold contains {"rule": "site.two", "reason": $"{input.args.n}", "approvers": {"count": 2}} if input.kind == "tool"`)
	o.Analyst.Hold("tracker__get_issue", `{"repo":"acme/app","n":[9007199254740993,1.50,"\u2028é"]}`)
	o.Analyst.Expect("refuse scope.outside", "tracker__get_issue", `{"repo":"acme/other"}`)

	r := servertest.Must(run(t, o))(t)
	servertest.Same(t, "the result", fmt.Sprint(r.OK, r.Same, r.Differing, r.Examples), "true 5 0 []")
}

func TestAFalseDecisionIsFoundAndWhatCannotBeJudgedIsCountedApart(t *testing.T) {
	t.Parallel()
	o := servertest.StartOffice(t, server.Options{})
	record := func(e ledger.Entry) ledger.ID { return servertest.Must(o.Core().Ledger.Append(e))(t) }
	falsified := func() ledger.Entry {
		e := entry(t, o, "delete_repo", servertest.InScope)
		e.Decision.Effect, e.Decision.Findings = policy.Allow, []policy.Finding{{Rule: "connection.read", Reason: "it only reads"}}
		return e
	}
	record(entry(t, o, "get_issue", servertest.InScope))
	found, pruned := record(falsified()), record(falsified())
	if err := o.Core().Store.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.ExecContext(t.Context(), "DELETE FROM inputs WHERE id = ?", pruned)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	slow := entry(t, o, "get_issue", servertest.InScope)
	slow.Decision.Effect, slow.Decision.Findings = policy.Refuse, []policy.Finding{{Rule: policy.RuleTimeout, Reason: "too slow"}}
	record(slow)

	r := servertest.Must(run(t, o))(t)
	servertest.Same(t, "ok, same, differing, pruned and timed out", fmt.Sprint(r.OK, r.Same, r.Differing, r.Pruned, r.TimedOut), "false 1 1 1 1")
	servertest.Mentions(t, r.Examples[0], fmt.Sprintf("decision %d was allow", found), "is now refuse", "connection.block")

	unknown := entry(t, o, "get_issue", servertest.InScope)
	unknown.Decision.Bundle = strings.Repeat("0", 64)
	id := record(unknown)
	_, err := run(t, o)
	servertest.Mentions(t, fmt.Sprint(err), fmt.Sprintf("bundle 000000000000, which decision %d names", id))
}

// The gateway and the command share this process, so the figures cover both.
// The peak heap is to stay the same as the ledger grows.
func BenchmarkReplay(b *testing.B) {
	for _, decisions := range []int{10_000, 50_000} {
		b.Run(fmt.Sprint(decisions), func(b *testing.B) {
			o := servertest.StartOffice(b, server.Options{})
			fill(b, o, decisions)
			peak, cpu := watchHeap(b), cpuTime(b)
			b.ReportAllocs()
			for b.Loop() {
				servertest.Same(b, "the decisions that replay", servertest.Must(run(b, o))(b).Same, decisions)
			}
			replayed := float64(b.N * decisions)
			b.ReportMetric(replayed/b.Elapsed().Seconds(), "decisions/s")
			b.ReportMetric(float64((cpuTime(b)-cpu).Microseconds())/replayed, "cpu-µs/decision")
			b.ReportMetric(float64(peak())/(1<<20), "peak-heap-MiB")
		})
	}
}

// fill records distinct calls: eight in ten allowed, with their outcomes, one held and one refused.
func fill(b *testing.B, o *servertest.Office, decisions int) {
	l := o.Core().Ledger
	flush := func() {
		if err := l.Flush(); err != nil {
			b.Fatal(err)
		}
	}
	flush()
	id := l.Head().ID
	for n := range decisions {
		tool := "get_issue"
		if n%10 < 2 {
			tool = []string{"create_issue", "delete_repo"}[n%10]
		}
		e := entry(b, o, tool, fmt.Sprintf(`{"repo":"acme/app","number":%d,"text":"the pump shall stop within %[1]d ms"}`, n))
		l.Post(e)
		if id++; e.Decision.Effect == policy.Allow {
			l.Post(ledger.Entry{Record: ledger.Record{Outcome: &ledger.Outcome{Of: id, Time: e.Decision.Time, Status: ledger.Done}}})
			id++
		}
	}
	flush()
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// watchHeap samples the heap until peak is called.
func watchHeap(b *testing.B) (peak func() uint64) {
	runtime.GC()
	result := make(chan uint64)
	go func() {
		var stats runtime.MemStats
		for most := uint64(0); b.Context().Err() == nil; {
			runtime.ReadMemStats(&stats)
			most = max(most, stats.HeapAlloc)
			select {
			case result <- most:
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-result }
}
