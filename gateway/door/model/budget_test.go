package model_test

import (
	"io"
	"net/http"
	"sync"
	"testing"

	"remit/gateway/input"
	st "remit/gateway/server/servertest"
	"remit/runner/scripted"
)

// exhaust has 32 callers call until each is refused for the budget.
func (r *rig) exhaust(budget int64) {
	var all sync.WaitGroup
	for i := range 32 {
		all.Go(func() {
			for {
				got := r.send(ask{stream: i%2 == 0, prompt: []string{`"short"`, `"long"`, `"endless"`}[i%3]})
				if billed := costOf(r.model.Total()); billed > budget {
					r.t.Errorf("the provider has billed %d of %d", billed, budget)
					return
				}
				if got.status != http.StatusOK {
					if got.status != http.StatusPaymentRequired {
						r.t.Errorf("got %+v", got)
					}
					return
				}
			}
		})
	}
	all.Wait()
	billed := costOf(r.model.Total())
	st.Same(r.t, "the spend", r.spend(), input.Spend{Spent: billed})
	if r.t.Logf("%s: %d of %d spent", r.format, billed, budget); billed < budget*9/10 {
		r.t.Error("that is less than 90%")
	}
}

func TestManyCallersSpendNearlyAllOfABudgetAndNoMore(t *testing.T) {
	g := st.Lease(t)
	for _, a := range apis {
		r := newRig(t, g, a, scripting(map[string]scripted.Reply{"short": {OutputTokens: 200}, "long": {OutputTokens: 700}, "endless": {OutputTokens: 1e6}}))
		r.setBudget(250_000) // too little for all to reserve at once
		r.exhaust(250_000)
		if a == anthropic {
			r.setBudget(400_000)
			r.exhaust(400_000)
		}
	}
}

func TestTheLastCallGetsWhatIsLeft(t *testing.T) {
	r := newRig(t, st.Lease(t), anthropic, scripting(nil))
	r.g.Apply("providers: [{id: " + r.id + ", format: anthropic, url: " + r.provider.URL + ", secret: " + r.id + ", models: {small: {input_usd: 0, output_usd: 1}}}]")
	thinking := ask{more: `,"thinking":{"type":"enabled","budget_tokens":31999}`}
	r.setBudget(1024)
	r.expect(thinking, http.StatusPaymentRequired)
	r.setBudget(1500)
	r.expect(thinking, http.StatusOK) // the provider would refuse a thinking budget above the cap
	r.setBudget(1_000_000)
	r.expect(thinking, http.StatusOK)
	requests := r.model.Requests()
	st.Same(t, "the caps", [2]int{requests[0].MaxOutput, requests[1].MaxOutput}, [2]int{1500, 128_000})
}

func TestAWaitingCallIsJudgedWhenItsTurnComes(t *testing.T) {
	finish := make(chan struct{})
	r := newRig(t, st.Lease(t), chat, scripting(map[string]scripted.Reply{"slow": {Wait: finish}}))
	r.setBudget(20_000) // room for one
	rest := r.open(t.Context(), ask{prompt: `"slow"`}, "Hello")
	waiting := make(chan answer)
	go func() { waiting <- r.send(ask{}) }()
	r.g.Apply("agents: [{id: " + r.id + ", model: '" + r.id + ":large'}]")
	close(finish)
	st.Must(io.ReadAll(rest))(t)
	st.Mentions(t, (<-waiting).body, "model.other")
	st.Same(t, "requests", len(r.model.Requests()), 1)
}
