package main

import (
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// limitMemory has the collector keep below the cgroup's limit, unless GOMEMLIMIT
// is set. The rest is for SQLite, whose memory is not Go's, and for the programs that connections run.
func limitMemory(log *slog.Logger) {
	limit, err := memlimit.Set(memlimit.WithRatio(0.8))
	log.Debug("memory", "limit", limit, "error", err) // it fails wherever there are no cgroups
}

// paceCollector lets the heap reach a floor between collections, unless GOGC is set. The
// live heap is mostly so small that, under load, the collector would hardly stop.
func paceCollector() {
	const (
		floor       = 56 << 20
		leastGrowth = 60 // percent, for a heap that is near the floor or past it
	)
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastGrowth, int(100*floor/max(live[0].Value.Uint64(), floor/5))-100))
	runtime.AddCleanup(new(*int), func(again func()) { again() }, paceCollector) // after the next collection
}
