package diff_test

import (
	"slices"
	"strings"
	"testing"

	"remit/gateway/policy/diff"
)

const codeTeam = `
providers: [{id: company, format: anthropic, url: "https://llm.example.com", models: {small: {input_usd: 1, output_usd: 4}}}]
people: [{id: lead}]
connections:
  - {id: forge, git: "https://git.example.com", branches: ["agent/*"]}
  - {id: hub, url: "https://mcp.example.com", tools: {push_files: block}}
  - {id: docs, url: "https://mcp.example.org", tools: {push_files: approve}}
agents:
  - {id: coder, model: "company:small", harness: claude_code, connections: [forge, hub]}
  - {id: writer, model: "company:small", connections: [docs]}
engagements:
  - {agent: coder, project: PU, supervisor: lead, budget_usd: 5, websites: [go.dev], connections: {forge: {scope: [acme/app]}, hub: {}}}
  - {agent: writer, project: PU, supervisor: lead, budget_usd: 5, connections: {docs: {}}}
`

func TestWhatARosterOpensOfRepositoriesAndWebsitesIsJudged(t *testing.T) {
	stock, before := bundle(t, nil), snapshot(t, 1, codeTeam)
	for _, c := range []struct{ from, to, want, grant string }{
		{"[go.dev]", "[go.dev, pypi.example]", "engagement coder/PU: coder could read https://pypi.example/ in PU", "website pypi.example"},
		{"[acme/app]", "[acme/app, acme/infra]", "engagement coder/PU: coder could fetch acme/infra in PU", ""},
		{`["agent/*"]`, `["agent/*", "release/*"]`, "connection forge: coder could push to the branch release/x of acme/app in PU", ""},
		{"push_files: block", "push_files: approve", "tool hub__push_files: coder could call push_workspace in PU, to push to the branch agent/x", ""},
		{"{id: hub,", `{id: hub, github_api: "https://api.example.com",`, "connection hub: coder could call checkout_repository in PU", "GitHub API https://api.example.com"},
		{"{id: writer,", "{id: writer, harness: claude_code,", "agent writer: writer could call push_workspace in PU", "harness claude_code, with a shell, in place of builtin"},
	} {
		t.Run(c.to, func(t *testing.T) {
			after := snapshot(t, 2, strings.Replace(codeTeam, c.from, c.to, 1))
			r := must(diff.Rosters(t.Context(), stock, before, after))
			var grants []string
			for _, g := range r.Grants {
				grants = append(grants, g.What+" "+g.Value)
			}
			if !says(r, c.want) || len(r.Narrowings) > 0 || strings.Join(grants, "; ") != c.grant {
				t.Errorf("want %q among %q, the grant %q and no narrowing:\n%s", c.want, sentences(r), c.grant, text(r))
			}
			if slices.ContainsFunc(r.Widenings, func(g diff.Group) bool { return g.Example.Implausible }) {
				t.Errorf("the gateway could not build an example:\n%s", text(r))
			}
			checkExamples(t, r, stock, stock)
			if back := must(diff.Rosters(t.Context(), stock, after, before)); back.Widens() || len(back.Narrowings) == 0 {
				t.Errorf("the way back should only narrow:\n%s", text(back))
			}
		})
	}
}
