package team_test

import (
	"strings"
	"testing"

	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

const getIssue = "tracker__get_issue"

func (c crew) scope(agent string) string {
	e, _ := c.Core().Roster().Engagement(agent, "PU")
	return strings.Join(e.Connections["tracker"].Scope, " ")
}

func TestALockedConnectionAsksTheSupervisor(t *testing.T) {
	c, ctx := open(t), t.Context()
	c.Tracker.Handle("list_repos", func(*upstreamtest.Request) string {
		return upstreamtest.Text(`{"repos":[{"name":"acme/site"},{"name":"acme/app"},{"name":"acme/*"}]}`)
	})
	manager := c.start("manager")
	tester, other := c.take(manager.delegate("tester", "")), c.start("tester")
	for _, j := range []job{tester, tester, other} {
		st.Mentions(t, j.Expect("refuse scope.locked", getIssue, `{"repo":"acme/secrets"}`).Text(), "your supervisor is asked")
	}
	task := c.Stands(tester.id, wire.TaskWaitingInput)
	st.Same(t, "questions", len(task.Questions), 1)
	lacks(t, task.Questions[0].Text+strings.Join(task.Questions[0].Options, ""), "acme/secrets")
	c.needsPerson(tester.id, true)
	st.Mentions(t, manager.Expect("error", "answer_teammate", `{"task":"`+tester.id+`","answers":[{"question":"q1","answer":"acme/app"}]}`).Text(), "for a person")

	st.Same(t, "the options", strings.Join(st.Must(c.Lead.ScopeOptions(ctx, tester.id, "tracker"))(t).Options, " "), "acme/app acme/site")
	st.Same(t, "what the system was asked", c.Tracker.Calls()[0].Args, `{"visibility":"all"}`)
	st.Same(t, "a member's answer", st.Answer(c.Person("member").Answer(ctx, tester.id, wire.Answer{Question: "q1", Text: "acme/app"})), "403 no_permit")
	for _, guess := range []string{"acme/secrets", "acme/*", "acme/app,"} {
		st.Same(t, "the answer "+guess, st.Answer(c.Lead.Answer(ctx, tester.id, wire.Answer{Question: "q1", Text: guess})), "422")
	}
	st.Must(c.Lead.Comment(ctx, tester.id, "acme/app"))(t)
	st.Same(t, "the scope so far", c.scope("tester"), "")

	c.answer(tester.id, "q1", "acme/app, acme/site")
	st.Same(t, "the scope", c.scope("tester"), "acme/app acme/site")
	st.Mentions(t, tester.news(), "is running", "You may now use tracker within: acme/app, acme/site")
	tester.do(getIssue, st.InScope)
	c.Reaches(other.id, wire.TaskRunning)
}

func TestWithoutOptionsTheSupervisorNamesTheScope(t *testing.T) {
	c := open(t)
	c.Tracker.Handle("list_repos", func(*upstreamtest.Request) string { return upstreamtest.Text("Try later.") })
	tester := c.start("tester")
	tester.Expect("refuse scope.locked", getIssue, st.InScope)
	st.Same(t, "while the system gives none", st.Answer(c.Lead.Answer(t.Context(), tester.id, wire.Answer{Question: "q1", Text: "acme/app"})), "502")
	c.Apply(c.Team("    scope_options: {tool: list_repos, arguments: {visibility: all}, path: repos.name}\n", ""))
	st.Same(t, "fetched", st.Must(c.Lead.ScopeOptions(t.Context(), tester.id, "tracker"))(t).Fetched, false)
	c.answer(tester.id, "q1", "acme/app")
	tester.do(getIssue, st.InScope)
}

func TestTheSupervisorCanLeaveAConnectionLocked(t *testing.T) {
	c := open(t)
	tester := c.start("tester")
	tester.Expect("refuse scope.locked", getIssue, st.InScope)
	st.Same(t, "a member's refusal", st.Answer(c.Person("member").Answer(t.Context(), tester.id, wire.Answer{Question: "q1", Text: "none"})), "403 no_permit")
	c.answer(tester.id, "q1", " None")
	st.Same(t, "the scope", c.scope("tester"), "")
	st.Mentions(t, tester.news(), "is running", "tracker stays locked")
}
