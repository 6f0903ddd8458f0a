//go:build !race

package agent_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/dom"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func row(p *ct.Page, tool string) *ct.Page { return p.In(fmt.Sprintf("[data-tool=%q]", tool)) }

func hasMarks(t *testing.T, p *ct.Page, want map[string]string) {
	t.Helper()
	for tool, mark := range want {
		if got := row(p, tool).In(".badge").Text(); got != mark {
			t.Errorf("%s is marked %q, want %q: %s", tool, got, mark, row(p, tool).Text())
		}
	}
}

func offeredOn(p *ct.Page) (names []string) {
	for _, n := range p.All("[data-tool]") {
		names = append(names, dom.Get(n, "data-tool"))
	}
	return slices.Sorted(slices.Values(names))
}

const depends = "Depends on the target"

func TestMarksAreTheActivePolicys(t *testing.T) {
	s := startStudio(t)
	lead := ct.As(t, s.Gateway, "lead")
	p := lead.Get(writer).Is(http.StatusOK)
	hasMarks(t, p, map[string]string{
		"read_work_item": "Runs", "create_work_item": "Runs", "add_hyperlink": "Runs", "check_held_call": "Runs", "delegate": "Runs", "review_subtask": "Runs",
		"update_field": depends, "workflow_action": depends, "tracker__get_issue": "Runs", "tracker__push": "Runs", "tracker__create_issue": "Held",
	})
	row(p, "update_field").Shows("For its own item: runs", "For a person's item: held by write.persons_held")
	p.In("[data-withheld=tracker__delete_repo]").Shows("connection.block")
	p.In("[data-withheld=comment]").Shows("grant.missing") // its skill is not approved
	p.In("#system-tracker").Shows("acme/app", "acme/docs-*", "agent/*", "feature/*")
	p.In("#terms").Shows("go.dev", "$0.00 of $50.00", "member, deputy")

	s.allowAlways(t)
	hasMarks(t, lead.Get(writer), map[string]string{"tracker__create_issue": "Runs"})

	s.Site(`import future.keywords.not

hold contains {"rule": "site.reads", "reason": $"reading {input.args.repo} needs a second look"} if {
	input.kind == "tool"
	input.tool == "tracker__get_issue"
}

hold contains {"rule": "site.urgent", "reason": "urgent issues wait"} if {
	input.kind == "tool"
	input.tool in {"tracker__create_issue", "tracker__merge"}
	input.args.urgent == true
}

hold contains {"rule": "site.routine", "reason": "only routine questions go through"} if {
	input.kind == "tool"
	input.tool == "ask_human"
	not { input.args.routine == true; input.args.short == true }
}

refuse contains {"rule": "site.docs", "reason": "no pushes to the docs"} if {
	input.tool == "tracker__push"
	_in_docs
}

_in_docs if {
	some place in input.call.scope.named
	startswith(place, "acme/docs-")
}

refuse contains {"rule": "site.friday", "reason": "not on Fridays"} if {
	input.kind == "tool"
	input.tool == "create_work_item"
	time.weekday(time.parse_rfc3339_ns(input.now)) == "Friday"
}

refuse contains {"rule": "site.no_links", "reason": "never"} if {
	input.kind == "tool"
	input.tool == "add_hyperlink"
}

refuse contains {"rule": "site.hidden", "reason": "not here"} if {
	input.kind == "offer"
	input.tool == "describe_type"
}`)
	p = lead.Get(writer)
	hasMarks(t, p, map[string]string{
		"tracker__get_issue": "Held", "tracker__create_issue": depends, "tracker__merge": "Held", "tracker__push": depends,
		"ask_human": depends, "create_work_item": depends, "add_hyperlink": "Refused", "read_work_item": "Runs",
	})
	row(p, "tracker__create_issue").Shows("An ordinary call runs", "site.urgent may hold it")
	row(p, "tracker__push").Shows("site.docs may refuse it")
	p.In("[data-withheld=describe_type]").Shows("site.hidden")

	// The calls bear the marks out.
	agent := s.Agent("writer", "PU")
	agent.Hold("tracker__get_issue", st.InScope)
	agent.Hold("tracker__create_issue", `{"repo": "acme/app", "urgent": true}`)
	agent.Expect("ran", "tracker__push", `{"repo": "acme/app", "branch": "agent/x"}`)
	agent.Expect("refuse site.docs", "tracker__push", `{"repo": "acme/docs-a", "branch": "agent/x"}`)
}

func TestBrainIsWhatARunIsGiven(t *testing.T) {
	s := startStudio(t)
	s.startRunner(t)
	s.Agent("writer", "PU").Expect("ran", "propose_memory", `{"text": "Give times in seconds. `+hostile+`", "for": "team"}`)
	lead := ct.As(t, s.Gateway, "lead")
	lead.Get(writer + "?view=memories").Shows("No memories yet")
	st.Must(s.Lead.ApproveMemory(t.Context(), st.Must(s.Lead.Memories(t.Context(), wire.MemoryFilter{}))(t)[0].ID, wire.MemoryEdit{}))(t)
	lead.Get(writer+"?view=memories").Shows("Give times in seconds. "+hostile, "For the whole team", "approved by lead")

	same := func(mode string) {
		t.Helper()
		given := s.asked.Load()
		shown := dom.Text(lead.Get(writer + "?view=instructions&mode=" + mode).All("#instructions")[0])
		st.Same(t, "the instructions", shown, given.System)
		st.Mentions(t, shown, hostile, "Give times in seconds")
		st.Same(t, "the tools", fmt.Sprint(offeredOn(lead.Get(writer+"?mode="+mode))), fmt.Sprint(slices.Sorted(slices.Values(given.Tools))))
	}
	s.Reaches(s.Assign("writer", "Trace the hazards"), wire.TaskAwaitingApproval)
	same("work")
	s.Reaches(st.Must(s.Lead.StartChat(t.Context(), wire.NewChat{Agent: "writer", Project: "PU", Text: "Hello"}))(t).ID, wire.TaskWaitingInput)
	same("chat")
}

func TestPushingFromAWorkspaceIsMarkedAsItsConnectionsTool(t *testing.T) {
	s := startStudio(t)
	s.Tracker.SetToolsQuietly(st.OfficeTools(st.OfficeTool("push_files", hostile))...)
	s.Apply(fmt.Sprintf(`
connections: [{id: hub, url: %q, github_api: %[1]q, scope: ["{owner}/{repo}"], branches: ["bot/*"], tools: {push_files: {policy: approve, branch: [branch]}}}]
agents: [{id: coder, model: "maker:small", harness: claude_code, connections: [hub, tracker]}]
engagements: [{agent: coder, project: PU, supervisor: lead, budget_usd: 5, connections: {hub: {scope: [acme/app]}, tracker: {}}}]`, s.Tracker.URL), "hub")
	p := ct.As(t, s.Gateway, "lead").Get("/agents/PU/coder")
	hasMarks(t, p, map[string]string{"push_workspace": "Held", "checkout_repository": "Runs", "tracker__get_issue": "Refused"})
	row(p, "hub__push_files").Shows(hostile)
	row(p, "tracker__get_issue").Shows("scope.locked")
	p.In("#system-hub").Shows("bot/*").Lacks("agent/*")
	p.In("#to-do").Shows("Give it a scope in tracker")
}

// withTools gives the agent many a system with that many tools.
func (s *studio) withTools(n int) {
	var definitions, policies []string
	for i := range n {
		definitions = append(definitions, st.OfficeTool(fmt.Sprintf("tool_%04d", i), "Does something."))
		policies = append(policies, fmt.Sprintf("tool_%04d: read", i))
	}
	s.Tracker.SetToolsQuietly(st.OfficeTools(definitions...)...)
	s.Apply(fmt.Sprintf(`
connections: [{id: big, url: %q, scope: ["{repo}"], tools: {%s}}]
agents: [{id: many, model: "maker:small", skills: [requirements], connections: [big], polarion: {user: bot-many, secret: bot-many}}]
engagements: [{agent: many, project: PU, supervisor: lead, budget_usd: 5, connections: {big: {scope: [acme/app]}}}]`,
		s.Tracker.URL, strings.Join(policies, ", ")), "big")
}

func TestManyToolsComeInPages(t *testing.T) {
	s := startStudio(t)
	s.withTools(150)
	first := ct.As(t, s.Gateway, "lead").Get("/agents/PU/many")
	both := slices.Concat(offeredOn(first), offeredOn(first.Follow("Next")))
	st.Same(t, "tools", len(slices.DeleteFunc(both, func(name string) bool { return !strings.HasPrefix(name, "big__") })), 150)
	st.Same(t, "found", fmt.Sprint(offeredOn(first.Submit("Filter", "tool", "TOOL_0149"))), "[big__tool_0149]")
	first.Submit("Filter", "tool", hostile).Shows("No such tool")
}

func BenchmarkBrain(b *testing.B) {
	s := startStudio(b)
	s.withTools(2000)
	lead := ct.As(b, s.Gateway, "lead")
	for _, site := range []struct {
		name, rule string
		count      int
	}{
		{name: "stock"},
		{"200 rules on other tools", `hold contains {"rule": "site.r%d", "reason": "r"} if { input.tool == "other_%[1]d"; input.args.n > 1 }`, 200},
		{"20 rules on every call", `hold contains {"rule": "site.r%d", "reason": "r"} if contains(input.args.text, "word %[1]d")`, 20},
	} {
		var rules strings.Builder
		for i := range site.count {
			fmt.Fprintf(&rules, site.rule+"\n", i)
		}
		s.Site(rules.String())
		b.Run(site.name, func(b *testing.B) {
			for b.Loop() {
				lead.Get("/agents/PU/many").Is(http.StatusOK)
			}
		})
	}
}
