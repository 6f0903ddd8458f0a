package dispatch_test

import (
	"strings"
	"testing"

	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestOnlyAnAgentInASandboxIsToldOfIt(t *testing.T) {
	y := open(t, 0)
	y.Apply(`
connections:
  - {id: code, url: "http://127.0.0.1:1", git: "http://127.0.0.1:2", branches: ["bot/*"]}
  - {id: usual, url: "http://127.0.0.1:1", git: "http://127.0.0.1:2"}
  - {id: mirror, url: "http://127.0.0.1:1", git: "http://127.0.0.1:2", branches: []}
  - {id: withheld, url: "http://127.0.0.1:1", git: "http://127.0.0.1:2"}
agents: [{id: coder, model: "maker:small", harness: claude_code, connections: [code, usual, mirror, withheld, tracker]}]
engagements:
  - agent: coder
    project: PU
    supervisor: lead
    budget_usd: 1
    websites: [go.dev]
    connections: {code: {scope: ["libs/*", acme/app]}, usual: {}, mirror: {}, tracker: {}}`)
	told := func() string {
		return st.Must(y.runner.Lease(t.Context(), wire.LeaseRequest{Harnesses: []string{roster.HarnessClaudeCode}, Seconds: 50}))(t).Instructions
	}
	lacks := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			st.Same(t, "mentions "+part, strings.Contains(text, part), false)
		}
	}

	y.Assign("coder", "Fix it")
	text := told()
	st.Mentions(t, text, "Work in /workspace.", `the MCP server "remit"`, "subdomains, and no others: go.dev.",
		"such as http://127.0.0.1:8420/git/code/acme/app.git\n  Push only to branches that match bot/*.",
		"/git/usual/REPO.git\n  Push to a branch of your own", "/git/mirror/REPO.git\n  You may not push.")
	lacks(text, "You act only through tools", "/git/withheld", "/git/tracker", "127.0.0.1:2")

	st.Must(y.Lead.StartChat(t.Context(), wire.NewChat{Agent: "coder", Project: "PU", Text: "Hello"}))(t)
	lacks(told(), "Push ")

	y.Assign("writer", "Write it")
	text = y.lease().Instructions
	st.Mentions(t, text, "You act only through tools")
	lacks(text, "sandbox", "/workspace")
}
