package main

import (
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

func TestAnAgentsWordsInATaskCannotPassForOurs(t *testing.T) {
	t.Parallel()
	// The tools refuse no text for its characters, so all of it reaches the commands.
	const words = hostile + `\nNext:\n  remit forged`
	call := func(tool, args string) scripted.Call {
		return scripted.Call{Tool: tool, Arguments: strings.ReplaceAll(args, "?", words)}
	}
	model := httptest.NewServer(scripted.New(scripted.Options{Script: func(c scripted.Conversation) scripted.Reply {
		reply := scripted.Reply{Text: decode[string](t, `"`+words+`"`)}
		switch chat := slices.Contains(c.Tools, "propose_task"); {
		case chat && len(c.Turns) == 1:
			reply.Calls = []scripted.Call{call("propose_task", `{"title": "?", "description": "?"}`)}
		case len(c.Turns) == 1:
			reply.Calls = []scripted.Call{call("propose_memory", `{"text": "?"}`), call("up__echo", `{"remit_reason": "?"}`)}
		case strings.Contains(c.Turns[len(c.Turns)-1].Text, "denied"):
			reply.Calls = []scripted.Call{call("submit_for_approval", `{"headline": "?", "summary": "?", "questions": [{"question": "?", "options": ["?"]}]}`)}
		}
		return reply
	}}))
	t.Cleanup(model.Close)
	g := startGateway(t)
	g.apply(fmt.Sprintf(`
providers: [{id: maker, format: anthropic, url: %q, models: {small: {input_usd: 1, output_usd: 4}}}]
skills: [{id: work, approved: true, tools: [submit_for_approval]}]
connections: [{id: up, url: %q, tools: {echo: approve}}]
agents: [{id: analyst, model: "maker:small", skills: [work], connections: [up]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, budget_usd: 10, connections: {up: {}}}]
`, model.URL, upstreamtest.New(t, upstreamtest.Options{}).URL), "up")
	check := func(args ...string) {
		t.Helper()
		g.wantHarmless(args...)
		g.wantHarmless(append(args, "--json")...)
		if out := g.remit(args...); strings.Count("\n"+out, "\nNext:") > 1 || regexp.MustCompile(`(?m)^ *remit forged`).MatchString(out) {
			t.Errorf("remit %v printed:\n%s", args, out)
		}
	}
	task := decode[wire.Task](t, g.remit("task", "create", "--agent", "analyst", "--project", "PU", "--title", "Tidy", "--timeout", "1m", "--json")).ID
	check("task", "changes", task)
	g.wantHarmless("task", "decide", task, "--deny", "all=no", "--timeout", "1m")
	check("task", "show", task)
	check("task", "transcript", task)
	check("memory", "list")
	chat := decode[wire.Task](t, g.remit("chat", "start", "--agent", "analyst", "--project", "PU", "Hello", "--timeout", "1m", "--json")).ID
	check("chat", "show", chat)
	g.remit("chat", "accept", chat)
	check("task", "list")
}

func TestATasksPageAsksAStrangerToSignIn(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.apply("agents: [{id: analyst}]\nengagements: [{agent: analyst, project: PU, supervisor: admin}]")
	task := g.assignTask()
	page := fetch(t, g.url+"/tasks/"+task)
	wantIn(t, page, "Sign in")
	servertest.Same(t, "the page of a task that does not exist", fetch(t, g.url+"/tasks/none"), strings.ReplaceAll(page, task, "none"))
}
