package servertest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"
	"time"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
)

// Latencies times one call after another for as long as a benchmark loops, and reports their spread.
func Latencies(b *testing.B, call func()) {
	var took []time.Duration
	for b.Loop() {
		started := time.Now()
		call()
		took = append(took, time.Since(started))
	}
	slices.Sort(took)
	for unit, rank := range map[string]int{"p50-µs": len(took) / 2, "p99-µs": len(took) * 99 / 100, "max-µs": len(took) - 1} {
		b.ReportMetric(float64(took[rank].Microseconds()), unit)
	}
}

// FillLedger appends allowed calls made at a time, each with arguments of about that size.
func (g *Gateway) FillLedger(calls, size int, at time.Time) {
	g.t.Helper()
	for n := range calls {
		noise := make([]byte, size/2)
		rand.Read(noise)
		args := Must(input.ParseArgs(fmt.Appendf(nil, `{"filler":"%x"}`, noise)))(g.t)
		g.Gateway.Ledger.Post(ledger.Entry{Input: &input.Input{Args: args}, Record: ledger.Record{Decision: &ledger.Decision{
			Time: at, Kind: "tool", Actor: "filler", Project: "PU", Name: "tracker__get_issue", Effect: policy.Allow,
		}}})
		if n%1000 == 999 || n == calls-1 {
			Must(0, g.Gateway.Flush())(g.t)
		}
	}
}
