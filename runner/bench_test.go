package runner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/runner/scripted"
)

// BenchmarkResume times from sending a person's answer until the provider has read the next request.
func BenchmarkResume(b *testing.B) {
	for _, calls := range []int{1, 100} {
		b.Run(fmt.Sprint(calls*4, "KB"), func(b *testing.B) {
			resumed := make(chan time.Time, 1)
			d := newDesk(b, setup{script: func(c scripted.Conversation) scripted.Reply {
				if len(c.Turns) > 3 {
					resumed <- time.Now()
				}
				return byTurn(call(slices.Repeat([]string{"tracker__read", ""}, calls)...), ask)(c)
			}})
			d.tracker.Handle("read", func(*upstreamtest.Request) string { return upstreamtest.Text(strings.Repeat("word ", 800)) })
			d.start("one", runner.Options{})
			var took []time.Duration
			for b.Loop() {
				task := d.await(d.assign(), wire.TaskWaitingInput)
				start := time.Now()
				d.answer(task, "That one")
				took = append(took, (<-resumed).Sub(start))
				servertest.Same(b, "the submissions", d.await(task.ID, wire.TaskAwaitingApproval).Submission.Number, 1)
			}
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(last(took).Seconds()*1000, "worst-ms")
		})
	}
}
