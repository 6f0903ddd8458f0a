package mirror_test

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"remit/gateway/alm"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// A configuration is all of a project's that a setup writes to.
type configuration struct {
	types, linkRoles, hyperlinkRoles []polarion.Option
	fields                           []polarion.CustomField
}

func (s shop) configuration(project string) configuration {
	s.t.Helper()
	ctx, p := s.t.Context(), s.As("service").Project(project)
	options := func(e polarion.Enumeration) []polarion.Option { return st.Must(p.Enumeration(ctx, e))(s.t) }
	return configuration{
		options(polarion.ItemTypes), options(polarion.LinkRoles), options(polarion.HyperlinkRoles),
		st.Must(p.CustomFields(ctx, polarion.None))(s.t),
	}
}

// added returns the ids that after has beyond before, all of which it must have kept as it was.
func added(t *testing.T, before, after configuration) string {
	t.Helper()
	optionID := func(o polarion.Option) string { return o.ID }
	return strings.Join(slices.Concat(
		beyond(t, before.types, after.types, optionID),
		beyond(t, before.linkRoles, after.linkRoles, optionID),
		beyond(t, before.hyperlinkRoles, after.hyperlinkRoles, optionID),
		beyond(t, before.fields, after.fields, func(f polarion.CustomField) string { return f.ID }),
	), " ")
}

func beyond[T any](t *testing.T, before, after []T, id func(T) string) (ids []string) {
	t.Helper()
	if len(after) < len(before) || !reflect.DeepEqual(before, after[:len(before)]) {
		t.Fatalf("the configuration was\n%+v\nand is now\n%+v", before, after)
	}
	for _, one := range after[len(before):] {
		ids = append(ids, id(one))
	}
	return ids
}

// failedSetup returns the API's status and message.
func (s shop) failedSetup(request wire.Setup) string {
	s.t.Helper()
	report, err := s.Admin.SetUpPolarion(s.t.Context(), request)
	if err == nil {
		s.t.Fatalf("the setup went through: %v", report.Changes)
	}
	return st.Answer(report, err) + " " + err.Error()
}

// refusesSetup also checks that nothing was written.
func (s shop) refusesSetup(request wire.Setup, saying ...string) {
	s.t.Helper()
	writes := s.writes()
	st.Mentions(s.t, s.failedSetup(request), saying...)
	st.Same(s.t, "writes", s.writes(), writes)
}

func TestSetupOnlyAdds(t *testing.T) {
	const rest = "tracked_in implemented_in verified_by other aiGenerated screens"
	for version, linkRoles := range map[string]string{"2512": "", "2606": "ai_produced_by mitigates "} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			s := shop{st.StartBareWorkshop(t, standin.Options{Version: version}), t}
			s.Polarion.AddProject("LOG", "Transcripts", "LOG")
			s.Polarion.AddUser("bot-tester", "Made by hand", "HR/project_admin", "PU/project_approver")
			s.Apply(s.Team("pool: POOL", "pool: POOL, transcripts: LOG"))
			want := map[string]string{
				"PU":   "aiEngagement aiTask aiRun aiMemory " + linkRoles + rest,
				"POOL": "aiAgent aiSkill aiConnection aiTeam " + linkRoles + rest,
				"LOG":  "aiTranscript " + linkRoles + rest,
				"HR":   "",
			}
			before := s.configuration("PU") // as in the others: some of it inherited, and with link rules

			plan := s.setUp(wire.Setup{DryRun: true})
			st.Same(t, "writes of the dry run", s.writes(), 0)
			report := s.setUp(wire.Setup{})
			st.Same(t, "the changes", lines(report.Changes), lines(plan.Changes))
			for project, ids := range want {
				st.Same(t, "added to "+project, added(t, before, s.configuration(project)), ids)
			}
			st.Same(t, "a new user's roles", s.roles("bot-analyst"), botRoles)
			st.Same(t, "an old user's roles", s.roles("bot-tester"), "HR/project_admin PU/project_approver "+botRoles)
			st.Mentions(t, s.lastNote(wire.LedgerFilter{Name: "polarion.setup"}), "done: ", "PU: add the item types aiEngagement")

			st.Mentions(t, lines(report.ByHand), "licence", "workflows and form layouts", "test step columns")
			st.Same(t, "link roles are left to a person", strings.Contains(lines(report.ByHand), "Add to PU the link roles ai_produced_by"), linkRoles == "")
			st.Same(t, "missing tokens", len(report.Tokens), 3)

			s.settle()
			writes := s.writes()
			st.Same(t, "the changes of a second run", lines(s.setUp(wire.Setup{}).Changes), "")
			st.Same(t, "writes after a second run", s.writes(), writes)

			s.setUp(wire.Setup{DropLinkRules: true})
			st.Same(t, "added once link rules may go", added(t, before, s.configuration("PU")), "aiEngagement aiTask aiRun aiMemory ai_produced_by mitigates "+rest)
		})
	}
}

func TestSetupThatCannotFinish(t *testing.T) {
	t.Parallel()
	w := st.StartBareWorkshop(t, standin.Options{})

	run(t, w, "is for admins only", func(t *testing.T, s shop) {
		for _, person := range []string{"lead", "auditor"} {
			st.Same(t, person, st.Answer(s.Person(person).SetUpPolarion(t.Context(), wire.Setup{DryRun: true})), "403 no_permit")
		}
		st.Same(t, "requests", len(s.Polarion.Requests()), 0)
	})

	run(t, w, "refuses a pool that holds other work", func(t *testing.T, s shop) {
		st.Must(s.As("author").Project("HR").CreateItems(t.Context(), polarion.Values{"type": polarion.ValueOf("task"), "title": polarion.ValueOf("Hire")}))(t)
		defer s.Apply(s.Team())
		s.Apply(s.Team("pool: POOL", "pool: HR"))
		s.refusesSetup(wire.Setup{}, "422", "nothing was changed", "HR-1 (task)")
		s.Apply(s.Team("pool: POOL", "pool: PU"))
		s.refusesSetup(wire.Setup{}, "422", "cannot be a project that agents work in")
	})

	run(t, w, "refuses a project that is not there", func(_ *testing.T, s shop) {
		s.refusesSetup(wire.Setup{Projects: []string{"PU", "ZZ"}}, "422", "project ZZ: Polarion has no such project")
		s.refusesSetup(wire.Setup{Projects: []string{""}}, "422", "cannot be empty")
	})

	run(t, w, "refuses the service account as a bot user", func(_ *testing.T, s shop) {
		defer s.Apply(s.Team())
		s.Apply(s.Team("user: bot-reader", "user: Service"))
		s.refusesSetup(wire.Setup{}, "422", "user Service", "service account")
	})

	run(t, w, "refuses a customer's field that has the id of ours", func(t *testing.T, s shop) {
		theirs := polarion.CustomField{ID: alm.FieldScreens, Type: polarion.FieldType{Kind: polarion.KindBoolean}}
		if err := s.As("service").Project("HR").AddCustomFields(t.Context(), "risk", theirs); err != nil {
			t.Fatal(err)
		}
		s.refusesSetup(wire.Setup{Projects: []string{"HR"}}, "422", "the type risk has a field screens of the kind boolean")
	})

	run(t, w, "names an outage", func(_ *testing.T, s shop) {
		for outage, cause := range map[standin.Outage]error{
			standin.RESTOff: polarion.ErrRESTOff, standin.Down: polarion.ErrDown, standin.SSOPage: polarion.ErrSignInPage,
		} {
			s.Polarion.SetOutage(outage)
			s.refusesSetup(wire.Setup{}, "502", "nothing was changed", cause.Error())
		}
	})

	run(t, w, "does not write over a list that it cannot read", func(t *testing.T, s shop) {
		s.Polarion.Inject(standin.Fault{Method: http.MethodGet, Path: "/PU/enumerations/~/hyperlink-role/~", Status: http.StatusNotFound, Times: -1})
		plan := s.setUp(wire.Setup{DryRun: true})
		st.Same(t, "it would write the list", strings.Contains(lines(plan.Changes), "PU: add the hyperlink roles"), false)
		st.Mentions(t, lines(plan.ByHand), "Add to PU the hyperlink roles tracked_in")
	})

	run(t, w, "says what was done, and goes on from there", func(t *testing.T, s shop) {
		plan := s.setUp(wire.Setup{DryRun: true}).Changes
		user := slices.Index(plan, "create the user bot-analyst for the agent analyst")
		list := func(heading string, steps []string) string {
			return fmt.Sprintf("\n%s:\n  %s", heading, strings.Join(steps, "\n  "))
		}

		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/users", Status: http.StatusForbidden})
		st.Mentions(t, s.failedSetup(wire.Setup{}), "502", "no permission", list("Done", plan[:user])+list("Still to do", plan[user:]))
		st.Mentions(t, s.lastNote(wire.LedgerFilter{Name: "polarion.setup"}), "failed: ", plan[0])
		st.Same(t, "what is left", lines(s.setUp(wire.Setup{DryRun: true}).Changes), lines(plan[user:]))

		s.Polarion.Inject(standin.Fault{Method: http.MethodPatch, Path: "/users/bot-analyst", Drop: true, AfterApplying: true})
		st.Mentions(t, s.failedSetup(wire.Setup{}), list("Done", plan[user:user+1])+list("Perhaps done", plan[user+1:user+2])+list("Still to do", plan[user+2:]))
		st.Mentions(t, s.lastNote(wire.LedgerFilter{Name: "polarion.setup"}), "unknown: ")

		st.Same(t, "the rest", lines(s.setUp(wire.Setup{}).Changes), lines(plan[user+2:]))
	})

	run(t, w, "does not call done what Polarion no longer shows", func(t *testing.T, s shop) {
		s.Apply(s.Team("pool: POOL", "pool: POOL, roles: [project_approver]"))
		s.Polarion.Inject(standin.Fault{Method: http.MethodPatch, Path: "/users/bot-reader", Before: func() {
			if _, err := s.As("service").Project("PU").RemoveRoles(t.Context(), "bot-analyst"); err != nil {
				t.Error(err)
			}
		}})
		done, left, _ := strings.Cut(s.failedSetup(wire.Setup{}), "Still to do:")
		st.Mentions(t, done, "did not keep it", "give bot-tester")
		st.Same(t, "it is among what was done", strings.Contains(done, "bot-analyst"), false)
		st.Mentions(t, left, "give bot-analyst the roles project_approver")
	})
}

func TestSetupGrantsNoMoreThanTheTeamNeeds(t *testing.T) {
	t.Parallel()
	s := shop{st.StartBareWorkshop(t, standin.Options{}), t}
	st.Must(s.Admin.MoveAgent(t.Context(), "reader", "retire"))(t)
	st.Must(s.Admin.MoveEngagement(t.Context(), "tester", "PU", "end"))(t)
	s.settle()
	s.Apply(s.Team("pool: POOL", "pool: POOL, roles: []"))
	s.Restart()
	s.setUp(wire.Setup{})
	st.Same(t, "the roles that an empty list gives", s.roles("bot-analyst"), "")

	s.Apply(s.Team())
	report := s.setUp(wire.Setup{})
	st.Same(t, "the retired agent is named", strings.Contains(fmt.Sprint(report), "reader"), false)
	st.Same(t, "the roles of one that was let go", s.roles("bot-tester"), "")
}
