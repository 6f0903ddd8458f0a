//go:build !race

package team_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// openBusy starts a crew with 10,000 tasks, of which 1,000 wait for an answer, and 300 held calls.
func openBusy(b *testing.B) crew {
	c := open(b)
	all, lead := c.Core().Tasks, tasks.Speaker{Person: "lead"}
	st.Must(0, c.Core().Store.Write(func(tx *store.Tx) error {
		for i := range 10_000 {
			t := &tasks.Task{ID: store.NewID(), Mode: wire.ModeWork, Agent: "analyst", Project: "PU", Title: fmt.Sprint("Task ", i), Requester: "lead", Outside: true, Taken: true}
			if i < 9_000 {
				t.Cancel(lead, "")
			} else if err := t.Ask([]wire.Question{{Text: "After how long?", Options: []string{"2 minutes", "5 minutes"}}}); err != nil {
				return err
			}
			if err := all.Add(tx, t, lead); err != nil {
				return err
			}
		}
		return nil
	}))(b)
	for i, agent := 0, c.Agent("analyst", "PU"); i < 300; i++ {
		agent.Hold("tracker__create_issue", fmt.Sprintf(`{"repo":"acme/app","n":%d}`, i))
	}
	return c
}

// BenchmarkHoldAppears times from an agent's sending a call to the hold's showing on a busy board.
func BenchmarkHoldAppears(b *testing.B) {
	c := openBusy(b)
	browser, agent := ct.Open(b, c.Gateway, "lead", board), c.Agent("analyst", "PU")
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		id := agent.Hold("tracker__create_issue", fmt.Sprintf(`{"repo":"acme/app","new":%d}`, len(times)))
		browser.Click("#row-" + id) // once it is visible; a row itself does nothing
		times = append(times, time.Since(start))
	}
	b.ReportMetric(float64(slices.Max(times).Milliseconds()), "slowest-ms")
}
