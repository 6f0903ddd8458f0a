package gateway_test

import (
	"fmt"
	"testing"
	"time"

	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestTheRateIsExactAndCallsPastItAreOnlyCounted(t *testing.T) {
	o := open(t)
	o.Apply(o.Team("deputies: [deputy]", "calls_per_minute: 20"))
	tokens := []*st.Agent{o.Analyst, inTask(t, o, "T-1")}
	burst := func() string {
		return fmt.Sprint(race(32, func(i int) string { return send(t, tokens[i%2], get, st.InScope).Verdict() }))
	}
	st.Same(t, "at first", burst(), "map[ran:20 refuse rate.exceeded:12]")
	o.Advance(59 * time.Second)
	st.Same(t, "within the minute", burst(), "map[refuse rate.exceeded:32]")
	o.Ran(20)

	refused := o.Ledger(wire.LedgerFilter{Rule: "rate.exceeded"})
	st.Same(t, "stored refusals", len(refused), 1)
	st.Same(t, "counted refusals", refused[0].Repeats, 43)
	st.Same(t, "the id that they get", o.Analyst.Call(get, st.InScope).Result.Meta.Decision.ID, refused[0].ID)
	o.Agent("clerk", "HR").Expect("ran", get, st.InScope)

	o.Advance(2 * time.Second)
	st.Same(t, "after the minute", burst(), "map[ran:20 refuse rate.exceeded:12]")
	o.Ran(41)
	o.Restart()
	refused = o.Ledger(wire.LedgerFilter{Rule: "rate.exceeded"})
	st.Same(t, "stored and counted", fmt.Sprint(len(refused), refused[0].Repeats, refused[1].Repeats), "2 44 11")
}

func TestAStoppedAgentInALoopIsOnlyCountedToo(t *testing.T) {
	o := open(t)
	o.Apply(o.Team("deputies: [deputy]", "calls_per_minute: 3"))
	st.Must(o.Lead.MoveEngagement(t.Context(), "analyst", "PU", "pause"))(t)
	for i := range 20 {
		o.Analyst.Call(fmt.Sprint("no_such_tool_", i), st.InScope)
	}
	st.Same(t, "stored refusals", len(o.Ledger(wire.LedgerFilter{Actor: "analyst"})), 4)
}

func TestAClockThatIsSetBackDoesNotLockAnAgentOut(t *testing.T) {
	o := open(t)
	o.Apply(o.Team("deputies: [deputy]", "calls_per_minute: 1"))
	for range 2 {
		o.Analyst.Expect("ran", get, st.InScope)
		o.Analyst.Expect("refuse rate.exceeded", get, st.InScope)
		o.Advance(-time.Hour)
	}
	o.Ran(2)
}

func TestALoopOfFailedEvaluationsIsCountedToo(t *testing.T) {
	o := open(t)
	o.Site(`refuse contains {"rule": "site.drafts", "reason": "no"} if lower(input.args.title) == "draft"`)
	for range 25 {
		o.Analyst.Expect("refuse policy.error", get, `{"repo":"acme/app","title":5}`)
	}
	stored := o.Ledger(wire.LedgerFilter{Rule: "policy.error"})
	st.Same(t, "stored", len(stored), 10)
	st.Same(t, "counted", stored[9].Repeats, 15)
	o.Ran(0)
}
