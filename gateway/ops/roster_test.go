package ops_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

const (
	get    = "tracker__get_issue"
	create = "tracker__create_issue"
)

var open = st.ParallelOffice

func revision(o *st.Office) int64 { return o.Core().Roster().Revision }

func TestApplyIsAllOrNothing(t *testing.T) {
	o := open(t)
	before := revision(o)
	for want, edit := range map[string][2]string{
		"ours.yaml:23":     {"supervisor: outsider", "supervisor: nobody"},
		"ours.yaml:20":     {"{id: clerk, connections", "{id: clerk, conections"},
		"--allow-commands": {"url: URL", "command: [program]"},
	} {
		file := o.Team("delete_repo: block", "delete_repo: read", edit[0], edit[1])
		_, err := o.Admin.Apply(t.Context(), wire.Apply{Name: "ours.yaml"}, []byte(file))
		st.Same(t, want, st.Answer(0, err), "422")
		st.Mentions(t, err.Error(), want)
		st.Same(t, "told to an auditor", st.Answer(o.Person("auditor").Apply(t.Context(), wire.Apply{}, []byte(file))), "403 no_permit")
	}
	o.Apply(o.Team())
	st.Same(t, "the revision", revision(o), before)
	o.Analyst.Expect("refuse connection.block", "tracker__delete_repo", st.InScope)
	o.Ran(0)
}

func TestADryRunShowsWhatWidensAndChangesNothing(t *testing.T) {
	o := open(t)
	before, head := revision(o), o.Core().Ledger.Head()
	file := []byte(o.Team("create_issue: approve", "create_issue: read", "  - {id: member, projects: [PU]}\n", ""))
	dry := st.Must(o.Admin.Apply(t.Context(), wire.Apply{DryRun: true, Prune: true}, file))(t)
	st.Mentions(t, fmt.Sprint(dry.Changes), "create_issue", "approve → read", "- person member")
	st.Mentions(t, fmt.Sprint(dry.Widenings), "could call tracker__create_issue", "without approval")
	st.Same(t, "the revision", revision(o), before)
	st.Same(t, "the ledger's end", o.Core().Ledger.Head(), head)
	o.Analyst.Hold(create, st.InScope)
	o.Ran(0)

	applied := st.Must(o.Admin.Apply(t.Context(), wire.Apply{Prune: true}, file))(t)
	st.Same(t, "the changes", fmt.Sprint(applied.Changes), fmt.Sprint(dry.Changes))
	o.Analyst.Expect("ran", create, st.InScope)
}

func TestApplyLeavesPausesStandingApprovalsAndReviews(t *testing.T) {
	o := open(t)
	st.Must(o.Always(o.Lead, o.Analyst.Hold(create, st.InScope)))(t)
	st.Must(o.Admin.MoveEngagement(t.Context(), "clerk", "HR", "pause"))(t)
	o.Prune(o.Team("deputies: [deputy]", "deputies: []", "supervisor: outsider", "supervisor: lead", "delete_repo: block", "delete_repo: approve"))
	o.Agent("clerk", "HR").Expect("refuse engagement.inactive", get, st.InScope)
	o.Analyst.Expect("ran", create, st.InScope)
	o.Ran(2)
}

func TestApplyStopsAtAFieldThatWasChangedThroughTheAPI(t *testing.T) {
	o := open(t)
	edit := func(e wire.EngagementEdit) string {
		return st.Answer(o.Admin.EditEngagement(t.Context(), "analyst", "PU", e))
	}
	st.Same(t, "an unknown supervisor", edit(wire.EngagementEdit{Supervisor: new("nobody")}), "422")
	st.Same(t, "a scope without a grant", edit(wire.EngagementEdit{Scope: map[string][]string{"other": {"a"}}}), "422")
	st.Same(t, "narrowing", edit(wire.EngagementEdit{Scope: map[string][]string{"tracker": {"acme/docs"}}}), "ok")
	o.Analyst.Expect("refuse scope.outside", get, st.InScope)

	_, err := o.Admin.Apply(t.Context(), wire.Apply{}, []byte(o.Team()))
	st.Same(t, "applying", st.Answer(0, err), "409")
	st.Mentions(t, err.Error(), "team.yaml:22", "acme/docs", "acme/app", "--force")
	o.Analyst.Expect("refuse scope.outside", get, st.InScope)
	o.Ran(0)

	st.Must(o.Admin.Apply(t.Context(), wire.Apply{Force: true}, []byte(o.Team())))(t)
	o.Analyst.Expect("ran", get, st.InScope)
}

func TestTheRosterAndItsRevisionsSurviveARestartAndAnExport(t *testing.T) {
	o := open(t)
	o.Apply(o.Team("scope: [\"{repo}\"]", "scope: [\"{repo}\"]\n    branches: []", "get_issue: read", "get_issue: {policy: read, scope: []}",
		"deputies: [deputy]", "budget_usd: 0.25"))
	first := revision(o)
	o.Advance(time.Hour)
	st.Must(o.Lead.MoveEngagement(t.Context(), "analyst", "PU", "pause"))(t)
	before := o.Core().Roster()
	o.Restart()

	exported := st.Must(o.Admin.Roster(t.Context(), wire.Active))(t)
	st.Same(t, "differences", fmt.Sprint(roster.DiffRosters(before.Roster, exported.Roster)), "[]")
	applied := st.Must(o.Admin.Apply(t.Context(), wire.Apply{Prune: true}, st.Must(exported.Roster.Team.YAML())(t)))(t)
	st.Same(t, "applying the export", fmt.Sprint(applied.ID, applied.Changes), fmt.Sprint(first+1)+"[]")

	for _, ref := range []string{fmt.Sprint(first), "2030-03-04T09:30"} {
		earlier := st.Must(o.Admin.Roster(t.Context(), ref))(t)
		st.Same(t, "since "+ref, fmt.Sprint(roster.DiffRosters(earlier.Roster, exported.Roster)), "[~ engagement analyst/PU status: active → paused]")
	}
	history := st.Must(o.Admin.History(t.Context()))(t)
	last := history[len(history)-1]
	st.Same(t, "the last revision", last.By+" "+last.Issuer+" "+last.Route, "lead admin engagement.pause")
	st.Same(t, "a later revision", st.Answer(o.Admin.Roster(t.Context(), "99")), "404")
	st.Same(t, "no revision", st.Answer(o.Admin.Roster(t.Context(), "soon")), "422")
}

func TestEachStopIsInForceOnTheVeryNextCall(t *testing.T) {
	o := open(t)
	engagement := func(verb string) string {
		return st.Answer(o.Admin.MoveEngagement(t.Context(), "analyst", "PU", verb))
	}
	agent := func(verb string) string { return st.Answer(o.Admin.MoveAgent(t.Context(), "analyst", verb)) }
	connection := func(verb string) string { return st.Answer(o.Admin.MoveConnection(t.Context(), "tracker", verb)) }
	for i, c := range []struct {
		move             func(verb string) string
		stop, undo, rule string
	}{
		{engagement, "pause", "resume", "engagement.inactive"},
		{engagement, "end", "rehire", "engagement.inactive"},
		{agent, "retire", "restore", "agent.inactive"},
		{connection, "disable", "enable", "connection.inactive"},
	} {
		st.Same(t, c.stop, c.move(c.stop), "ok")
		refusal := o.Analyst.Expect("refuse "+c.rule, get, st.InScope).Result.Meta.Decision
		st.Same(t, "the revision that it names", st.Must(o.Admin.Entry(t.Context(), refusal.ID))(t).Roster, revision(o))
		o.Ran(i)
		st.Same(t, c.undo, c.move(c.undo), "ok")
		o.Analyst.Expect("ran", get, st.InScope)
	}
	engagement("end")
	st.Same(t, "undoing an end by pausing and resuming", engagement("pause")+" "+engagement("resume"), "409 409")
}

func TestRacingEditsAreAllKept(t *testing.T) {
	o := open(t)
	before := revision(o)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			if _, err := o.Admin.Apply(t.Context(), wire.Apply{}, fmt.Appendf(nil, "agents: [{id: agent-%d}]", i)); err != nil {
				t.Error(err)
			}
		})
	}
	st.Must(o.Lead.MoveEngagement(t.Context(), "analyst", "PU", "pause"))(t)
	all.Wait()
	st.Same(t, "revisions", revision(o)-before, 9)
	st.Same(t, "agents", len(st.Must(o.Admin.Agents(t.Context()))(t)), 10)
	o.Analyst.Expect("refuse engagement.inactive", get, st.InScope)
	o.Ran(0)
}

func TestOnlyAPruneRemovesAndItsTokensStayDead(t *testing.T) {
	o := open(t)
	member, clerk := o.Person("member"), o.Agent("clerk", "HR")
	smaller := o.Team("  - {id: member, projects: [PU]}\n", "", "  - {id: clerk, connections: [tracker]}\n", "")
	smaller, _, _ = strings.Cut(smaller, "  - {agent: clerk")
	o.Apply(smaller)
	st.Same(t, "without prune", st.Answer(member.Engagements(t.Context(), "")), "ok")
	clerk.Expect("ran", get, st.InScope)

	o.Prune(smaller)
	o.Apply(o.Team())
	o.Restart()
	st.Same(t, "the person's token", st.Answer(member.Engagements(t.Context(), "")), "401")
	clerk.Expect("error: the token was revoked", get, st.InScope)
	o.Ran(1)
	o.Analyst.Expect("ran", get, st.InScope)
}

func TestATokenMadeDuringAPruneIsDeadToo(t *testing.T) {
	o := open(t)
	for range 6 {
		o.Apply("people: [{id: passing, roles: [auditor]}]")
		tokens := make([]wire.Token, 6)
		var all sync.WaitGroup
		for i := range tokens {
			all.Go(func() {
				tokens[i], _ = o.Admin.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Person: "passing"}})
			})
		}
		o.Prune(o.Team())
		all.Wait()
		for _, token := range tokens {
			st.Same(t, "the token", st.Answer(client.New(o.URL, token.Token).Agents(t.Context())), "401")
		}
	}
}
