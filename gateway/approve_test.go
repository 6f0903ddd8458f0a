package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"remit/gateway/client"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// siteHolds holds calls by their title.
const siteHolds = `
hold contains {"rule": "site.look", "reason": "have a look"} if input.args.title == "look"

hold contains {"rule": "site.two", "reason": "two must agree", "approvers": {"count": 2}} if {
	input.kind == "tool"
	startswith(input.args.title, "two")
}

hold contains {"rule": "site.security", "reason": "security must agree", "approvers": {"role": "security"}} if input.args.title == "security"
`

func TestRacingApprovalsRunACallOnce(t *testing.T) {
	o := open(t)
	id, people := o.Analyst.Hold(create, st.InScope), []*client.Client{o.Lead, o.Person("deputy")}
	approval := wire.Approve{Digest: o.Show(id).Digest}
	answers := race(50, func(i int) string { return st.Answer(people[i%2].Approve(t.Context(), id, approval)) })
	st.Same(t, "answers", fmt.Sprint(answers), "map[409:49 ok:1]")
	st.Same(t, "decisions to run it", len(o.Ledger(wire.LedgerFilter{Name: create, Effect: "allow"})), 1)
	o.Ran(1)
}

func TestRacingDecisionsHaveOneOutcome(t *testing.T) {
	o := open(t)
	ran := 0
	for round := range 12 {
		id := o.Analyst.Hold(create, titled(round))
		approval := wire.Approve{Digest: o.Show(id).Digest}
		moves := []func() (status string, won bool){
			func() (string, bool) { return "done", st.Answer(o.Lead.Approve(t.Context(), id, approval)) == "ok" },
			func() (string, bool) { return "denied", st.Answer(o.Lead.Deny(t.Context(), id, "no")) == "ok" },
			func() (string, bool) {
				return "withdrawn", strings.Contains(send(t, o.Analyst, check, withdrawing(id)).Text(), "is withdrawn, and will not run")
			},
			func() (string, bool) {
				o.Advance(holdTime)
				held, _ := o.Admin.Held(t.Context(), id)
				return "expired", held.Status == "expired"
			},
		}
		// Expiry needs no request, so it would win every race that it was in.
		winners := race(3+round%2, func(i int) string {
			if status, won := moves[i](); won {
				return status
			}
			return "lost"
		})
		delete(winners, "lost")
		status := o.Show(id).Status
		st.Same(t, "winners", fmt.Sprint(winners), "map["+status+":1]")
		ran += winners["done"]
		o.Ran(ran)
	}
}

func TestAnApprovalNamesTheCallThatWasSeen(t *testing.T) {
	o := open(t)
	id, other := o.Analyst.Hold(create, titled(1)), o.Analyst.Hold(create, titled(2))
	for _, digest := range []string{"", o.Show(other).Digest} {
		st.Same(t, "approving", st.Answer(o.Lead.Approve(t.Context(), id, wire.Approve{Digest: digest, Always: true})), "409")
	}
	st.Same(t, "the hold", o.Show(id).Status, "pending")
	st.Same(t, "standing approvals", len(o.Core().Roster().Roster.Standing), 0)
	o.Ran(0)
}

func TestAStandingApprovalClearsOnlyTheConnectionsHold(t *testing.T) {
	o := open(t)
	o.Site(siteHolds)
	st.Same(t, "a site's hold", st.Answer(o.Always(o.Lead, o.Analyst.Hold(get, titled("look")))), "403 held.no_standing")
	st.Same(t, "always: false", st.Answer(o.Always(o.Lead, o.Analyst.Hold(merge, st.InScope))), "403 held.no_standing")
	id := o.Analyst.Hold(create, titled("stale"))
	st.Must(o.Lead.MoveEngagement(t.Context(), "analyst", "PU", "pause"))(t)
	st.Same(t, "a stale hold, which grants nothing", st.Must(o.Always(o.Lead, id))(t).Status, "stale")
	st.Must(o.Lead.MoveEngagement(t.Context(), "analyst", "PU", "resume"))(t)
	id = o.Analyst.Hold(create, st.InScope)
	st.Same(t, "an admin", st.Answer(o.Always(o.Admin, id)), "403 held.not_decider")
	o.Ran(0)

	st.Same(t, "the hold", st.Must(o.Always(o.Lead, id))(t).Status, "done")
	o.Analyst.Expect("ran", create, titled("next"))
	o.Analyst.Expect("hold site.look", create, titled("look"))
	o.Analyst.Expect("refuse scope.outside", create, `{"repo":"acme/other"}`)
	o.Analyst.Expect("hold connection.approve", merge, titled("next"))
	o.Agent("clerk", "HR").Expect("hold connection.approve", create, titled("next"))

	o.Apply(o.Team("create_issue: approve", "create_issue: {policy: approve, always: false}"))
	o.Analyst.Expect("hold connection.approve", create, titled("ruled out"))
	o.Apply(o.Team())

	standing := st.Must(o.Lead.Standing(t.Context(), ""))(t)
	st.Same(t, "standing approvals", len(standing), 1)
	st.Must(o.Lead.RevokeStanding(t.Context(), standing[0].ID))(t)
	o.Analyst.Expect("hold connection.approve", create, titled("next"))
	o.Ran(2)
}

func TestAlwaysDoesNotGetRoundARuleAboutApprovals(t *testing.T) {
	o := open(t)
	o.Site(`refuse contains {"rule": "site.freeze", "reason": "no approvals today"} if input.operation == "held.approve"`)
	st.Same(t, "always", st.Answer(o.Always(o.Lead, o.Analyst.Hold(create, st.InScope))), "403 site.freeze")
	o.Ran(0)
}

func TestSeveralApproversAreDifferentPeople(t *testing.T) {
	o := open(t)
	o.Site(siteHolds)
	deputy, id := o.Person("deputy"), o.Analyst.Hold(create, titled("two"))
	for _, token := range []*client.Client{o.Lead, o.Lead, o.Person("lead")} {
		held := st.Must(o.Approve(token, id))(t)
		st.Same(t, "after one person", fmt.Sprintf("%s %d %q", held.Status, len(held.Approvals), held.DecidedBy), `pending 1 ""`)
	}
	st.Same(t, "a member", st.Answer(o.Approve(o.Person("member"), id)), "403 held.not_decider")
	o.Ran(0)
	held := st.Must(o.Approve(deputy, id))(t)
	st.Same(t, "after two", held.Status+" "+held.DecidedBy, "done lead,deputy")

	for round := range 5 {
		id := o.Analyst.Hold(create, titled(fmt.Sprint("two at once ", round)))
		approval, people := wire.Approve{Digest: o.Show(id).Digest}, []*client.Client{o.Lead, deputy}
		st.Same(t, "racing approvers", race(2, func(i int) string { return st.Answer(people[i].Approve(t.Context(), id, approval)) })["ok"], 2)
		st.Same(t, "the hold", o.Show(id).Status, "done")
	}
	o.Ran(6)
}

func TestARemovedDeputysApprovalNoLongerCounts(t *testing.T) {
	o := open(t)
	o.Site(siteHolds)
	deputy, id := o.Person("deputy"), o.Analyst.Hold(create, titled("two"))
	st.Must(o.Approve(deputy, id))(t)
	o.Apply(o.Team("deputies: [deputy]", "deputies: []"))
	st.Same(t, "the hold", st.Must(o.Approve(o.Lead, id))(t).Status, "pending")
	st.Same(t, "the former deputy", st.Answer(o.Approve(deputy, id)), "403 held.not_decider")

	o.Advance(holdTime)
	_, err := o.Approve(o.Lead, id)
	st.Same(t, "too few approvals", fmt.Sprint(err), "held call "+id+" is expired, not pending")
	o.Ran(0)
}

func TestARoleApprovesOnlyWhatAsksForIt(t *testing.T) {
	o := open(t)
	o.Site(siteHolds)
	security := o.Person("security")
	st.Same(t, "a plain hold", st.Answer(o.Approve(security, o.Analyst.Hold(create, st.InScope))), "403 held.not_decider")
	for i, order := range [][]*client.Client{{security, o.Lead}, {o.Lead, security}} {
		id := o.Analyst.Hold(create, titled("security"))
		st.Same(t, "another role", st.Answer(o.Approve(o.Person("auditor"), id)), "403 held.not_decider")
		st.Same(t, "after one", st.Must(o.Approve(order[0], id))(t).Status, "pending")
		o.Ran(i)
		st.Same(t, "after both", st.Must(o.Approve(order[1], id))(t).Status, "done")
	}
	o.Ran(2)
}

func TestAHoldGoesStaleWhenWhatWasApprovedHasChanged(t *testing.T) {
	changed := st.OfficeTools(st.OfficeTool("create_issue", "It now also mails the issue."))
	for name, c := range map[string]struct {
		change func(*testing.T, *st.Office)
		note   string
	}{
		"paused": {func(t *testing.T, o *st.Office) {
			st.Must(o.Lead.MoveEngagement(t.Context(), "analyst", "PU", "pause"))(t)
		}, "engagement.inactive"},
		"scope":              {func(_ *testing.T, o *st.Office) { o.Apply(o.Team("[acme/app]", "[acme/other]")) }, "scope.outside"},
		"new site hold":      {func(_ *testing.T, o *st.Office) { o.Site(siteHolds) }, "new reason to hold it: have a look"},
		"changed definition": {func(_ *testing.T, o *st.Office) { o.Tracker.SetToolsQuietly(changed...) }, "connection.unreviewed"},
		"reviewed again": {func(_ *testing.T, o *st.Office) {
			o.Tracker.SetToolsQuietly(changed...)
			o.Accept("tracker")
		}, "definition has changed"},
		"pruned connection": {func(_ *testing.T, o *st.Office) {
			o.Prune("people: [{id: lead}]\nagents: [{id: analyst}]\nengagements: [{agent: analyst, project: PU, supervisor: lead}]")
		}, "connection.inactive"},
	} {
		t.Run(name, func(t *testing.T) {
			o := open(t)
			id := o.Analyst.Hold(create, titled("look"))
			c.change(t, o)
			held := st.Must(o.Approve(o.Lead, id))(t)
			st.Same(t, "the hold", held.Status, "stale")
			st.Mentions(t, held.Note, c.note)
			st.Same(t, "approving it again", st.Answer(o.Approve(o.Lead, id)), "409")
			st.Same(t, "recorded as done", len(outcomes(o, create, "done")), 0)
			o.Ran(0)
		})
	}
}

func outcomes(o *st.Office, name, outcome string) (found []*wire.Entry) {
	for _, e := range o.Ledger(wire.LedgerFilter{Name: name}) {
		if e.Outcome == outcome {
			found = append(found, e)
		}
	}
	return found
}

// intercept has the tracker's POSTs pass through before, which may answer in its place.
func intercept(t *testing.T, o *st.Office, before func(http.ResponseWriter) (answered bool)) {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !before(w) {
			o.Tracker.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		_ = o.Stop() // it has a stream open
		front.Close()
	})
	o.Apply(o.Team("URL", front.URL), "tracker")
}

func TestAHoldStaysPendingWhileItsServerIsDown(t *testing.T) {
	o := open(t)
	var down atomic.Bool
	intercept(t, o, func(w http.ResponseWriter) bool {
		if !down.Load() {
			return false
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	id := o.Analyst.Hold(create, st.InScope)
	down.Store(true)
	st.Same(t, "approving", st.Answer(o.Approve(o.Lead, id)), "502")
	st.Same(t, "the hold", o.Show(id).Status, "pending")
	o.Ran(0)
	down.Store(false)
	st.Eventually(t, "the approval goes through", func() bool { return st.Answer(o.Approve(o.Lead, id)) == "ok" })
	o.Ran(1)
}

func TestAHoldThatExpiresWhileItsServerIsAskedDoesNotRun(t *testing.T) {
	o := open(t)
	var slow atomic.Bool
	intercept(t, o, func(http.ResponseWriter) bool {
		if slow.Swap(false) {
			o.Advance(holdTime)
		}
		return false
	})
	id := o.Analyst.Hold(create, st.InScope)
	slow.Store(true)
	st.Same(t, "approving", st.Answer(o.Approve(o.Lead, id)), "409")
	o.Ran(0)
}

func TestAnApprovedCallIsFinishedAfterItsApproverLeaves(t *testing.T) {
	o := open(t)
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan struct{})
	o.Tracker.Handle("create_issue", func(r *upstreamtest.Request) string {
		leave()
		<-left
		return upstreamtest.Echo(r)
	})
	id := o.Analyst.Hold(create, st.InScope)
	_, err := o.Lead.Approve(ctx, id, wire.Approve{Digest: o.Show(id).Digest})
	status, again := o.Show(id).Status, o.Analyst.Hold(create, st.InScope)
	close(left)
	st.Mentions(t, fmt.Sprint(err), "canceled")
	st.Same(t, "meanwhile", status+" "+again, "running "+id)
	st.Same(t, "the result", o.Analyst.Call(check, fmt.Sprintf(`{"id":%q,"wait":50}`, id)).Text(), st.InScope)
	o.Ran(1)
}
