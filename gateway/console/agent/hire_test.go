//go:build !race

package agent_test

import (
	"fmt"
	"net/http"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestHiring(t *testing.T) {
	s := startStudio(t)
	admin := ct.As(t, s.Gateway, "admin")
	terms := func(agent, project string) *ct.Page {
		return admin.Get("/hire?agent=" + agent + "&project=" + project).Submit("Continue")
	}
	revision := s.Core().Roster().Revision

	// A fault is shown beside its field, with all that was typed.
	for field, bad := range map[string]string{"budget_usd": "0", "calls_per_minute": "-1", "websites": "https://go.dev/doc"} {
		typed := map[string]string{"budget_usd": "20", field: bad}
		p := terms("tester", "PU").Submit("Review", "supervisor", "lead", "connections", "tracker", "scope.tracker", hostile,
			"budget_usd", typed["budget_usd"], "calls_per_minute", typed["calls_per_minute"], "websites", typed["websites"]).Is(http.StatusUnprocessableEntity)
		st.Same(t, "the faulty field", p.In("[aria-invalid]").Attr("name"), field)
		st.Same(t, "the scope", p.In("#scope-tracker").Text(), hostile)
		p.In("[name=connections][checked]")
	}
	terms("tester", "PU").Submit("Review", "supervisor", "lead").Is(http.StatusUnprocessableEntity).Shows("Give a budget above zero")
	terms("tester", "a+b").Is(http.StatusUnprocessableEntity).Shows("not a valid id")
	terms("writer", "PU").Is(http.StatusConflict).Shows("already works in PU")

	// A review changes nothing, and can be gone back from.
	review := terms("tester", "PU").Submit("Review", "supervisor", "lead", "budget_usd", "$20", "connections", "tracker", "scope.tracker", "acme/app\n\nacme/lib", "websites", "Go.dev")
	review.In("#widenings").Shows("tester could call tracker__", "with approval", "website go.dev", "20 USD")
	review = review.Submit("Back").Submit("Review")
	st.Same(t, "the roster", s.Core().Roster().Revision, revision)

	// What was reviewed against another roster is reviewed again.
	s.Apply("people: [{id: newcomer}]")
	second := terms("tester", "PU").Submit("Review", "supervisor", "outsider", "budget_usd", "999")
	review = review.Submit("Hire tester").Is(http.StatusConflict).Shows("review them again").Submit("Review")
	review.Submit("Hire tester").Shows("tester is hired in PU", "gives the user bot-tester its roles in PU", "Set the Polarion token")

	// Nobody hires over it.
	second.Submit("Hire tester").Is(http.StatusConflict).Shows("already works in PU")
	e, _ := s.Core().Roster().Engagement("tester", "PU")
	st.Same(t, "the terms", e.Supervisor+" "+e.Budget.String()+" "+e.Websites[0]+" "+e.Connections["tracker"].Scope[1], "lead 20 go.dev acme/lib")
	recorded := s.Ledger(wire.LedgerFilter{Name: "roster.apply", Project: "PU"})
	last := recorded[len(recorded)-1]
	st.Same(t, "the record", last.Actor+" "+last.Targets[0]+" "+last.Outcome, "admin tester/PU done")
	st.Mentions(t, string(last.Input), "acme/lib")

	// Nor does a team file take it away unasked.
	_, err := s.Admin.Apply(t.Context(), wire.Apply{}, []byte("engagements: [{agent: tester, project: PU, supervisor: outsider}]"))
	st.Same(t, "a file's other terms", st.Answer(0, err), "409")
	_, err = s.Admin.Apply(t.Context(), wire.Apply{Prune: true}, []byte("people: []"))
	st.Mentions(t, fmt.Sprint(err), "engagement tester/PU", "another route")

	// An agent with its own model needs a token.
	terms("clerk", "NEW").Submit("Review", "supervisor", "lead", "budget_usd", "1").Submit("Hire clerk").Shows("Make a token for it in NEW").In("#to-do a[href='/admin/credentials/tokens']")
	s.Agent("clerk", "NEW")
	admin.Get("/hire/NEW/clerk/done").Shows("Nothing is left to do")
}

func TestAnEngagementsLife(t *testing.T) {
	s := startStudio(t)
	admin, lead, agent := ct.As(t, s.Gateway, "admin"), ct.As(t, s.Gateway, "lead"), s.Agent("writer", "PU")
	stopped := func() { t.Helper(); agent.Expect("refuse engagement.inactive", "tracker__get_issue", st.InScope) }

	paused := lead.Get(writer).Lacks("Edit terms", "Resume").Submit("Pause").Shows("is paused in PU")
	stopped()
	paused.Submit("Resume").Submit("Let go").Shows("was let go").Lacks("Rehire")
	stopped()
	s.Ran(0)
	paused.Submit("Resume").Is(http.StatusConflict)
	admin.Get("/hire/PU/writer/terms").Is(http.StatusConflict).Shows("rehire it")
	admin.Get(writer).Submit("Rehire")
	agent.Expect("ran", "tracker__get_issue", st.InScope)

	edit := admin.Get(writer).Follow("Edit terms")
	edit.Submit("Review").Shows("These are the terms that it has now").Lacks("Save the terms")
	edit.Submit("Review", "budget_usd", "75", "scope.tracker", "acme/lib").Shows("Budget in US dollars 50 75", "Scope in tracker", "acme/lib").Submit("Save the terms").Shows("of $75.00")
	agent.Expect("refuse scope.outside", "tracker__get_issue", st.InScope)
	st.Same(t, "edits", len(s.Ledger(wire.LedgerFilter{Name: "engagement.edit", Actor: "admin"})), 1)

	// A new website is more than an edit.
	s.Site(`refuse contains {"rule": "site.frozen", "reason": "the team is frozen"} if input.operation == "roster.apply"`)
	admin.Get(writer+"/terms").Submit("Review", "websites", "example.com").Is(http.StatusForbidden).Shows("site.frozen")
	admin.Get(writer+"/terms").Submit("Review", "supervisor", "member").Submit("Save the terms").Is(http.StatusOK)
	_, status := s.Core().Roster().Engagement("writer", "PU")
	st.Same(t, "the status", status, roster.Active)
}

func TestAnEngagementThatHasEndedCanBeRemoved(t *testing.T) {
	s := startStudio(t)
	s.allowAlways(t)
	admin, agent := ct.As(t, s.Gateway, "admin"), s.Agent("writer", "PU")
	admin.Get(writer).In("#header").Lacks("Remove")
	admin.Post(writer+"/remove", nil).Is(http.StatusConflict).Shows("let the agent go")

	ct.As(t, s.Gateway, "lead").Get(writer).Submit("Let go").In("#header").Lacks("Remove")
	ended := admin.Get(writer)
	ended.Submit("Remove").Shows("The engagement of writer in PU is removed.")
	ended.Submit("Remove").Is(http.StatusNotFound)
	st.Same(t, "standing approvals", len(s.Core().Roster().Roster.Standing), 0)
	agent.Expect("refuse budget.none connection.not_granted engagement.inactive", "tracker__get_issue", st.InScope)
	admin.Get("/admin/agents/writer").Submit("Remove this agent").Shows("Removed writer.")
}

func TestRevokingHasAToolHeldAgain(t *testing.T) {
	s := startStudio(t)
	s.allowAlways(t)
	lead := ct.As(t, s.Gateway, "lead")
	ct.As(t, s.Gateway, "auditor").Get("/standing").Shows("create_issue tracker writer", "lead 4 Mar 2030").Lacks("Revoke")
	lead.Get("/agents/PU/analyst?view=standing").Shows("No standing approvals")
	table := lead.Get("/standing")
	lead.Get(writer+"?view=standing").Submit("Revoke").Shows("wait for approval again", "No standing approvals")
	table.Submit("Revoke").Is(http.StatusNotFound)
	s.Agent("writer", "PU").Hold("tracker__create_issue", st.InScope)
	s.Ran(1)
}
