package mirror_test

import (
	"net/http"
	"testing"

	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

func (s shop) move(agent, verb string) {
	s.t.Helper()
	st.Must(s.Admin.MoveEngagement(s.t.Context(), agent, "PU", verb))(s.t)
}

// hasRoles waits for the mirror first.
func (s shop) hasRoles(user, want string) {
	s.t.Helper()
	s.settle()
	st.Same(s.t, "the roles of "+user, s.roles(user), want)
}

func TestRolesFollowTheEngagement(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	const elsewhere = "HR/project_user"
	st.Must(w.As("service").Project("HR").AddRoles(t.Context(), "bot-analyst", []string{"project_user"}))(t)

	run(t, w, "a pause leaves them", func(t *testing.T, s shop) {
		writes := s.writesTo("/users")
		s.move("analyst", "pause")
		s.hasRoles("bot-analyst", elsewhere+" "+botRoles)
		s.move("analyst", "resume")
		s.settle()
		st.Same(t, "writes", s.writesTo("/users"), writes)
	})

	run(t, w, "an end takes those of its project, and a rehire gives them back", func(t *testing.T, s shop) {
		st.Must(s.Lead.MoveEngagement(t.Context(), "analyst", "PU", "end"))(t)
		s.hasRoles("bot-analyst", elsewhere)
		s.hasRoles("bot-tester", botRoles)
		st.Mentions(t, s.lastNote(wire.LedgerFilter{Kind: "notice", Name: "polarion.remove_roles"}), "took project_assignable, project_user from bot-analyst")
		st.Same(t, "the changes of a setup", lines(s.setUp(wire.Setup{}).Changes), "")
		s.move("analyst", "rehire")
		s.hasRoles("bot-analyst", elsewhere+" "+botRoles)
	})

	run(t, w, "an outage and a restart only delay that", func(t *testing.T, s shop) {
		s.Polarion.SetOutage(standin.Down)
		s.move("tester", "end")
		job := s.stuck()
		st.Same(t, "the job", job.What+" in "+job.Project, "remove the roles of bot-tester in PU")
		st.Mentions(t, job.Problem, polarion.ErrDown.Error())
		s.Restart()
		s.stuck()
		s.Polarion.SetOutage(standin.NoOutage)
		s.hasRoles("bot-tester", "")
	})

	run(t, w, "the last move of an outage counts", func(_ *testing.T, s shop) {
		s.Polarion.SetOutage(standin.SSOPage)
		for _, verb := range []string{"rehire", "end", "rehire", "end", "rehire"} {
			s.move("tester", verb)
		}
		s.Polarion.SetOutage(standin.NoOutage)
		s.hasRoles("bot-tester", botRoles)
	})

	run(t, w, "a 404 for everything does not pass for a user who is gone", func(_ *testing.T, s shop) {
		s.Polarion.Inject(standin.Fault{Status: http.StatusNotFound, Times: -1})
		s.move("tester", "end")
		s.stuck()
		s.Polarion.ClearFaults()
		s.hasRoles("bot-tester", "")
	})

	run(t, w, "a restart does not take them again", func(t *testing.T, s shop) {
		st.Must(s.As("service").Project("PU").AddRoles(t.Context(), "bot-tester", []string{"project_user"}))(t)
		s.Restart()
		s.hasRoles("bot-tester", "PU/project_user")
		s.move("tester", "rehire")
		s.hasRoles("bot-tester", botRoles)
	})

	run(t, w, "pruning takes them, and only a setup gives them anew", func(_ *testing.T, s shop) {
		s.Prune(s.Team("  - {id: reader,", "#", "  - {agent: reader,", "#"))
		s.hasRoles("bot-reader", "")
		s.Apply(s.Team())
		s.hasRoles("bot-reader", "")
		s.setUp(wire.Setup{})
		s.hasRoles("bot-reader", botRoles)
	})

	run(t, w, "a shared user keeps them until its last agent goes", func(_ *testing.T, s shop) {
		s.Apply(s.Team("user: bot-reader", "user: bot-tester"))
		s.move("reader", "end")
		s.hasRoles("bot-tester", botRoles)
		s.move("tester", "end")
		s.hasRoles("bot-tester", "")
	})

	run(t, w, "a user who was never made leaves nothing waiting", func(t *testing.T, s shop) {
		s.Apply(s.Team("user: bot-reader", "user: bot-unmade"))
		writes := s.writesTo("/users")
		for _, verb := range []string{"rehire", "end"} {
			s.move("reader", verb)
			s.settle()
		}
		st.Same(t, "writes", s.writesTo("/users"), writes)
	})

	run(t, w, "the service account keeps its own", func(t *testing.T, s shop) {
		st.Must(s.As("service").Project("PU").AddRoles(t.Context(), "service", []string{"project_admin"}))(t)
		s.Apply(s.Team("user: bot-analyst", "user: service"))
		s.move("analyst", "end")
		s.hasRoles("service", "PU/project_admin")
	})
}
