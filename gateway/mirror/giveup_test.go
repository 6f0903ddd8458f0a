package mirror_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"remit/gateway/alm"
	"remit/gateway/client"
	"remit/gateway/retention"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

const day = 24 * time.Hour

// givenUp waits for the mirror, and lists what it has given up.
func (s shop) givenUp() string {
	s.t.Helper()
	s.settle()
	var all []string
	for _, job := range s.status().GivenUp {
		all = append(all, job.What)
	}
	slices.Sort(all)
	return lines(all)
}

// keepsTrying ends the test unless whole attempts go on arriving at a path.
func (s shop) keepsTrying(path string) {
	s.t.Helper()
	arrived := func() int {
		return len(slices.DeleteFunc(s.Polarion.Requests(), func(r standin.Request) bool { return r.Path != path }))
	}
	before := arrived()
	st.Eventually(s.t, "it is tried again", func() bool { return arrived() >= before+5 })
	st.Same(s.t, "writes given up", len(s.status().GivenUp), 0)
}

func TestAWriteThatPolarionRefusesForADayIsGivenUp(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	refusedDecision := func(s shop) (item, held string) {
		item, held = s.heldChange()
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: item + "/comments", Status: http.StatusForbidden, Times: -1})
		s.deny(held, "no")
		s.stuck()
		return item, held
	}

	run(t, w, "until a setup, whatever else starts the mirror", func(t *testing.T, s shop) {
		item, held := refusedDecision(s)
		s.Advance(day - time.Second)
		s.keepsTrying("/projects/PU/workitems/" + item + "/comments")
		s.Advance(time.Second)
		what := "post the decision on held call " + held
		st.Same(t, "given up", s.givenUp(), what)
		st.Mentions(t, s.lastNote(wire.LedgerFilter{Kind: "notice", Name: "polarion.give_up"}), what, "no permission")

		s.Polarion.ClearFaults()
		s.Restart()
		s.comments(item, 0)
		s.setUp(wire.Setup{})
		s.onlyComment(item, "Denied by lead")
		st.Same(t, "given up after the setup", s.givenUp(), "")
	})

	run(t, w, "with the items that need it", func(t *testing.T, s shop) {
		s.Apply(s.Team("{id: analyst,", `{id: analyst, model: "company:small",`, "calls_per_minute:", "budget_usd: 5, calls_per_minute:") + provider)
		s.settle()
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/PU/workitems", Status: http.StatusBadRequest, Times: -1})
		task := s.Assign("analyst", "Unwelcome")
		lease := s.lease()
		st.Must(0, client.New(s.URL, lease.Token).EndRun(t.Context(), wire.RunEnd{Outcome: wire.RunFailed}))(t)
		st.Eventually(t, "every event is read", func() bool { return s.status().Unread == 0 })
		s.stuck()
		s.Advance(day)
		both := fmt.Sprintf("update the item of task %s\nwrite the item of run %s", task, lease.Run)
		st.Same(t, "given up", s.givenUp(), both)

		s.Polarion.ClearFaults()
		s.move("reader", "pause")
		st.Same(t, "given up after a change of the roster", s.givenUp(), both)
		st.Must(s.Lead.CancelTask(t.Context(), task, "Not needed"))(t)
		st.Same(t, "given up after the task has changed", s.givenUp(), "write the item of run "+lease.Run)
		s.setUp(wire.Setup{})
		st.Same(t, "the run's task", s.only("PU", alm.TypeRun, "Run of analyst: Unwelcome").Links[0].To.ID, s.Task(task).Item)
	})

	run(t, w, "for good, once its call is pruned", func(t *testing.T, s shop) {
		s.Apply("retention: {held_calls_days: 1}")
		st.Must(0, retention.Prune(t.Context(), s.Core(), 0))(t)
		item, held := refusedDecision(s)
		s.Advance(2 * day)
		st.Mentions(t, s.givenUp(), held)
		st.Must(0, retention.Prune(t.Context(), s.Core(), 2*day))(t)
		s.Polarion.ClearFaults()
		s.setUp(wire.Setup{})
		s.comments(item, 0)
		st.Mentions(t, s.lastNote(wire.LedgerFilter{Kind: "notice", Name: "polarion.comment"}), held, "pruned")
	})

	run(t, w, "but not for an outage", func(_ *testing.T, s shop) {
		item, held := s.heldChange()
		s.Polarion.Inject(standin.Fault{Path: "/workitems/" + item, Status: http.StatusUnauthorized, Times: -1})
		s.deny(held, "no")
		s.stuck()
		s.Advance(3 * day)
		s.keepsTrying("/projects/PU/workitems/" + item)
		s.Polarion.ClearFaults()
		s.onlyComment(item, "Denied by lead")
	})

	run(t, w, "and never if it takes an agent's roles", func(_ *testing.T, s shop) {
		s.Polarion.Inject(standin.Fault{Path: "/users/bot-tester", Status: http.StatusForbidden, Times: -1})
		s.move("tester", "end")
		s.stuck()
		s.Advance(3 * day)
		s.keepsTrying("/users/bot-tester")
		s.Polarion.ClearFaults()
		s.hasRoles("bot-tester", "")
	})
}
