package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"remit/gateway/holds"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

const holdTime = 72 * time.Hour

func TestAHeldCallSaysWhereItIsDecided(t *testing.T) {
	o := open(t)
	reply := o.Analyst.Expect("hold connection.approve", create, st.InScope)
	d := reply.Result.Meta.Decision
	link := o.URL + "/held/" + d.HeldID
	st.Same(t, "isError", reply.Result.IsError, true)
	st.Mentions(t, reply.Text(), "has not run", "need a person's approval", link, check)
	st.Same(t, "the bundle", d.Bundle, o.Core().Bundle().Revision)

	entry := st.Must(o.Admin.Entry(t.Context(), d.ID))(t)
	st.Same(t, "the ledger", entry.Effect+" "+entry.Outcome+" "+entry.HeldID, "hold held "+d.HeldID)
	st.Same(t, "the hold's decision", o.Show(d.HeldID).Decision, d.ID)

	page, err := http.Get(link)
	if err != nil {
		t.Fatal(err)
	}
	defer page.Body.Close()
	st.Same(t, "where a stranger is sent", page.Request.URL.RequestURI(), "/signin?next=%2Fheld%2F"+d.HeldID)
	o.Ran(0)
}

func TestWhatWasShownIsWhatRuns(t *testing.T) {
	o := open(t)
	const exact = `{"z":9007199254740993,"repo":"acme/app","n":1.50e1,"s":"\u0041<b>\u202e é"}`
	id := o.Analyst.Hold(create, `{"remit_reason":"it is broken",`+exact[1:])
	o.Restart()
	shown := o.Show(id)
	st.Same(t, "shown", string(shown.Args), exact)
	st.Same(t, "the reason", shown.Reason, "it is broken")

	done := st.Must(o.Approve(o.Lead, id))(t)
	st.Same(t, "the hold", done.Status+" "+done.DecidedBy, "done lead")
	o.Ran(1)
	st.Same(t, "sent", o.Tracker.Calls()[0].Args, exact)
	st.Same(t, "the agent's result", o.Analyst.Expect("ran", check, about(id)).Text(), exact)

	ran := o.Ledger(wire.LedgerFilter{HeldID: id, Name: create, Effect: "allow"})
	st.Same(t, "allowed", len(ran), 1)
	st.Same(t, "the ledger", ran[0].Actor+" "+ran[0].DecidedBy+" "+ran[0].Outcome, "analyst lead done")
	st.Mentions(t, string(ran[0].Input), exact)

	st.Same(t, "approving again", st.Answer(o.Approve(o.Lead, id)), "409")
	if o.Analyst.Hold(create, exact) == id {
		t.Error("one approval covered the next call too")
	}
	o.Ran(1)
}

func TestTheSameCallIsTheSameHold(t *testing.T) {
	o := open(t)
	const args = `{"repo":"acme/app","n":9007199254740992}`
	ids := race(16, func(int) string {
		if d := send(t, o.Analyst, create, args).Result.Meta.Decision; d != nil {
			return d.HeldID
		}
		return "not held"
	})
	id := o.Analyst.Hold(create, args)
	st.Same(t, "racing calls with that hold", ids[id], 16)
	st.Same(t, "in another order", o.Analyst.Hold(create, `{ "n":9007199254740992, "repo":"acme/app" }`), id)
	st.Same(t, "with a reason", o.Analyst.Hold(create, `{"remit_reason":"again",`+args[1:]), id)
	st.Same(t, "with another token", o.Agent("analyst", "PU").Hold(create, args), id)

	o.Analyst.Hold(create, `{"repo":"acme/app","n":9007199254740993}`) // the same number, as a float
	o.Analyst.Hold(merge, args)
	o.Agent("clerk", "HR").Hold(create, args)
	inTask(t, o, "T-1").Hold(create, args)
	st.Same(t, "holds", len(st.Must(o.Admin.HeldCalls(t.Context(), wire.HeldFilter{}))(t)), 5)
	o.Ran(0)
}

func inTask(t *testing.T, o *st.Office, task string) *st.Agent {
	return st.NewAgent(t, o.URL, o.Token(wire.Holder{Agent: "analyst", Project: "PU", Task: task}))
}

func TestADeniedCallIsRefusedWithTheNote(t *testing.T) {
	o := open(t)
	worker := inTask(t, o, "T-1")
	id, taskID := o.Analyst.Hold(create, st.InScope), worker.Hold(create, st.InScope)
	st.Same(t, "without a note", st.Answer(o.Lead.Deny(t.Context(), id, " \n")), "422")
	o.Advance(time.Hour)
	for _, id := range []string{id, taskID} {
		denied := st.Must(o.Lead.Deny(t.Context(), id, "use the old issue"))(t)
		st.Same(t, "the hold", denied.Status+" "+denied.DecidedBy, "denied lead")
	}
	st.Same(t, "approving it", st.Answer(o.Approve(o.Lead, id)), "409")
	st.Mentions(t, o.Analyst.Expect("refuse call.denied", create, st.InScope).Text(), "lead", "use the old issue")
	st.Mentions(t, o.Analyst.Call(check, about(id)).Text(), "denied by lead", "use the old issue")

	o.Advance(holdTime - time.Second)
	o.Restart()
	o.Analyst.Expect("refuse call.denied", create, `{"remit_reason":"please","repo":"acme/app"}`)
	o.Analyst.Hold(create, titled("another"))
	inTask(t, o, "T-2").Hold(create, st.InScope)

	o.Advance(time.Second)
	o.Analyst.Hold(create, st.InScope)
	st.Mentions(t, worker.Expect("refuse call.denied", create, st.InScope).Text(), "use the old issue")
	o.Ran(0)
}

func TestRepeatingACallAsItIsDeniedDoesNotHoldItAgain(t *testing.T) {
	o := open(t)
	for round := range 8 {
		id := o.Analyst.Hold(create, titled(round))
		race(6, func(i int) string {
			if i == 0 {
				return st.Answer(o.Lead.Deny(t.Context(), id, "no"))
			}
			for range 5 {
				send(t, o.Analyst, create, titled(round))
			}
			return ""
		})
	}
	st.Same(t, "pending", len(st.Must(o.Admin.HeldCalls(t.Context(), wire.HeldFilter{Status: "pending"}))(t)), 0)
	o.Ran(0)
}

func TestAHoldExpiresOnTheDot(t *testing.T) {
	o := open(t)
	early, late, unseen := o.Analyst.Hold(create, titled(1)), o.Analyst.Hold(create, titled(2)), o.Analyst.Hold(create, titled(3))
	ofTask, digest := inTask(t, o, "T-1").Hold(create, st.InScope), o.Show(late).Digest

	o.Advance(holdTime - time.Nanosecond)
	st.Same(t, "just before", st.Must(o.Approve(o.Lead, early))(t).Status, "done")
	o.Advance(time.Nanosecond)
	_, err := o.Lead.Approve(t.Context(), late, wire.Approve{Digest: digest})
	st.Mentions(t, fmt.Sprint(err), "is expired")
	st.Mentions(t, o.Analyst.Call(check, about(late)).Text(), "expired, and has not run")
	if o.Analyst.Hold(create, titled(3)) == unseen {
		t.Error("a call joined a hold whose time was up")
	}
	st.Same(t, "notices", len(o.Ledger(wire.LedgerFilter{Kind: "notice", Name: "held.expire"})), 2)
	st.Same(t, "a task's hold", o.Show(ofTask).Status, "pending")
	o.Ran(1)
}

func TestAnAgentChecksWaitsAndWithdraws(t *testing.T) {
	o := open(t)
	id := o.Analyst.Hold(create, st.InScope)
	st.Mentions(t, o.Analyst.Expect("error", check, fmt.Sprintf(`{"id":%q,"wait":0.01}`, id)).Text(), "still pending", "/held/"+id)

	waited := make(chan string, 1)
	go func() { waited <- send(t, o.Analyst, check, fmt.Sprintf(`{"id":%q,"wait":50}`, id)).Text() }()
	st.Eventually(t, "the agent waits", func() bool { return len(o.Ledger(wire.LedgerFilter{Name: check})) == 2 })
	st.Must(o.Approve(o.Lead, id))(t)
	st.Same(t, "after waiting", <-waited, st.InScope)
	st.Same(t, "withdrawing too late", o.Analyst.Expect("ran", check, withdrawing(id)).Text(), st.InScope)

	id = o.Analyst.Hold(create, titled("second"))
	clerk := o.Agent("clerk", "HR")
	st.Same(t, "another's hold and none at all",
		clerk.Expect("refuse held.not_yours", check, withdrawing(id)).Text(), clerk.Expect("refuse held.not_yours", check, about("none")).Text())
	st.Same(t, "after another's try", o.Show(id).Status, "pending")
	st.Mentions(t, o.Analyst.Expect("ran", check, withdrawing(id)).Text(), "withdrawn")
	st.Same(t, "approving it", st.Answer(o.Approve(o.Lead, id)), "409")
	o.Ran(1)
}

func TestPendingHoldsAreLimitedForEachEngagement(t *testing.T) {
	for name, filling := range map[string]struct{ count, size int }{
		"in number": {holds.MaxPending - 1, 1},
		"in size":   {1, holds.MaxPendingBytes - len(titled(1))},
	} {
		t.Run(name, func(t *testing.T) {
			o := open(t)
			err := o.Core().Store.Write(func(tx *store.Tx) error {
				_, err := tx.SQL.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
					INSERT INTO holds (id, status, agent, project, digest, size) SELECT i, 'pending', 'analyst', 'PU', i, ? FROM n`, filling.count, filling.size)
				return err
			})
			st.Same(t, "filling up", err, nil)
			last := o.Analyst.Hold(create, titled(1))
			st.Mentions(t, o.Analyst.Expect("error", create, titled(2)).Text(), "at most 1000", "256 MiB")
			st.Same(t, "the same call", o.Analyst.Hold(create, titled(1)), last)
			o.Agent("clerk", "HR").Hold(create, titled(2))
			o.Analyst.Expect("ran", check, withdrawing(last))
			o.Analyst.Hold(create, titled(2))
			o.Ran(0)
		})
	}
}

func TestAHoldEditedInTheDatabaseDoesNotRun(t *testing.T) {
	o := open(t)
	other := st.Must(o.Core().Held(o.Analyst.Hold(create, titled("other"))))(t)
	for path, value := range map[string]string{"$.args": other.Args, "$.tool": "merge", "$.caller.task": "T-9", "$.digest": other.Digest} {
		id := o.Analyst.Hold(create, titled(path))
		seen := o.Show(id).Digest
		err := o.Core().Store.Write(func(tx *store.Tx) error {
			_, err := tx.SQL.Exec("UPDATE holds SET hold = json_set(hold, ?, ?) WHERE id = ?", path, value, id)
			return err
		})
		st.Same(t, "editing "+path, err, nil)
		_, err = o.Lead.Approve(t.Context(), id, wire.Approve{Digest: seen})
		st.Mentions(t, fmt.Sprint(err), "digest")
	}
	o.Ran(0)
}

func TestAHoldThatWasRunningAtACrashIsUnknown(t *testing.T) {
	o := open(t)
	h := st.Must(o.Core().Held(o.Analyst.Hold(create, st.InScope)))(t)
	h.Status = holds.Running
	st.Same(t, "claiming it", o.Core().Store.Write(func(tx *store.Tx) error { return o.Core().Holds.Save(tx, h) }), nil)
	o.Restart()
	st.Same(t, "the hold", o.Show(h.ID).Status, "unknown")
	st.Same(t, "approving it", st.Answer(o.Approve(o.Lead, h.ID)), "409")
	st.Same(t, "notices", len(o.Ledger(wire.LedgerFilter{Kind: "notice", Name: "held.recover", HeldID: h.ID})), 1)
	o.Ran(0)
}

func TestAnApprovedCallEndsAsTheServerLeftIt(t *testing.T) {
	o := open(t)
	o.Tracker.Handle("create_issue", func(r *upstreamtest.Request) string {
		switch {
		case strings.Contains(r.Args, "result"):
			return `{"content":[{"type":"text","text":"no such label"}],"isError":true}`
		case strings.Contains(r.Args, "protocol"):
			return r.Fail(-32602, "no such field")
		}
		go o.Tracker.Close()
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	})
	for i, c := range []struct{ title, status, told string }{
		{"result", "failed", "no such label"},
		{"protocol", "failed", "no such field"},
		{"silence", "unknown", "It may have run"},
	} {
		id := o.Analyst.Hold(create, titled(c.title))
		st.Same(t, c.title, st.Must(o.Approve(o.Lead, id))(t).Status, c.status)
		st.Mentions(t, o.Analyst.Expect("error", check, about(id)).Text(), c.told)
		st.Same(t, "the ledger", o.Ledger(wire.LedgerFilter{HeldID: id, Name: create, Effect: "allow"})[0].Outcome, c.status)
		st.Same(t, "approving it again", st.Answer(o.Approve(o.Lead, id)), "409")
		o.Ran(i + 1)
	}
}

func TestAHeldCallThatIsRepeatedUnderANewStandingApprovalRunsOnce(t *testing.T) {
	o := open(t)
	first, second := o.Analyst.Hold(create, titled(1)), o.Analyst.Hold(create, titled(2))
	repeats := make(chan string, 1)
	o.Tracker.Handle("create_issue", func(r *upstreamtest.Request) string {
		if r.Args == titled(1) {
			if reply, err := o.Analyst.Send(r.Context(), st.CallMessage(create, titled(1))); err == nil {
				repeats <- reply.Verdict() + " " + reply.Result.Meta.Decision.HeldID
			}
		}
		return upstreamtest.Echo(r)
	})
	st.Must(o.Always(o.Lead, first))(t)
	st.Same(t, "a repeat while it runs", <-repeats, "hold call.running "+first)

	o.Restart()
	o.Analyst.Expect("ran", create, titled(2))
	st.Same(t, "the hold that was pending", o.Show(second).Status, "withdrawn")
	st.Same(t, "approving it", st.Answer(o.Approve(o.Lead, second)), "409")
	o.Ran(2)
}
