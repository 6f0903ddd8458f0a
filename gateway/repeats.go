package gateway

import (
	"sync"
	"time"

	"remit/gateway/ledger"
)

// How many refusals of an engagement are stored singly in a minute. The others
// are counted, so that an agent in a loop cannot fill the disk.
const (
	storedPastRate      = 1
	storedFailures      = 10  // an evaluation that fails never gets as far as the rate
	storedModelRefusals = 600 // model calls have no rate: the budget limits those that run
)

// A tally counts refusals under the last one that was stored.
type tally struct {
	mu      sync.Mutex // held across a sync, which keeps only such refusals waiting
	since   time.Time
	stored  int
	last    ledger.ID
	repeats int64 // not yet in the ledger
}

// countRefusal stores the first few refusals of each minute. The rest get the id of the last of those.
func (g *Gateway) countRefusal(j *judgement, t *tally, few int) (Verdict, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if j.time.Sub(t.since).Abs() >= time.Minute {
		g.postRepeatsOf(t)
		t.since, t.stored = j.time, 0
	}
	if t.stored >= few {
		t.repeats++
		return j.verdict(t.last), nil
	}
	verdict, err := g.record(j, ledger.Entry{})
	if err == nil {
		t.stored, t.last = t.stored+1, verdict.ID
	}
	return verdict, err
}

func (g *Gateway) postRepeats() {
	for _, value := range g.meters.Range {
		m := value.(*meter) //nolint:errcheck // the map holds nothing else
		for _, t := range []*tally{&m.pastRate, &m.failures, &m.modelRefusals} {
			t.mu.Lock()
			g.postRepeatsOf(t)
			t.mu.Unlock()
		}
	}
}

func (g *Gateway) postRepeatsOf(t *tally) {
	if t.repeats > 0 {
		g.Ledger.Post(ledger.Entry{Record: ledger.Record{Repeats: &ledger.Repeats{Of: t.last, Time: g.Now(), Count: t.repeats}}})
		t.repeats = 0
	}
}
