package check_test

import (
	"strings"
	"testing"

	"remit/gateway/policy/check"
)

// coders is the start of a file of cases, whose first case is then on line 15.
const coders = `roster:
  providers: [{id: company, format: anthropic, url: "https://llm.example.com", models: {small: {input_usd: 1, output_usd: 4}}}]
  people: [{id: lead}]
  connections:
    - {id: forge, git: "https://git.example.com"}
    - {id: hub, url: "https://mcp.example.com", github_api: "https://api.example.com", branches: ["bot/*"], tools: {push_files: approve}}
  agents:
    - {id: coder, model: "company:small", harness: claude_code, connections: [forge, hub]}
    - {id: writer, model: "company:small", connections: [hub]}
  engagements:
    - {agent: coder, project: PU, supervisor: lead, budget_usd: 1, websites: [example.com], connections: {forge: {scope: [acme/app]}, hub: {}}}
    - {agent: writer, project: PU, supervisor: lead, budget_usd: 1, connections: {hub: {}}}
caller: {agent: coder, project: PU}
cases:
`

func TestCasesDescribeGitWebsitesAndWorkspaces(t *testing.T) {
	const (
		push     = "call: {git: {repository: acme/app, refs: "
		page     = `call: {web: {url: "https://example.com/", `
		pushFrom = "call: {tool: push_workspace, args: {connection: hub, repository: acme/app, branch: "
	)
	decidedBy(t, coders, map[string]string{
		`call: {git: {repository: acme/app.git}}`:       "git.fetch",
		`call: {git: {repository: acme/other}}`:         "scope.outside",
		push + `[agent/x]}}`:                            "git.push",
		push + `[{name: agent/x, discards: own}]}}`:     "git.push",
		push + `[agent/x, main]}}`:                      "git.branch",
		push + `[refs/tags/v1]}}`:                       "git.namespace",
		push + `[{name: agent/x, change: delete}]}}`:    "git.delete",
		push + `[{name: agent/x, discards: unknown}]}}`: "git.discards",

		`call: {web: "https://Docs.Example.com./x"}`:        "web.read",
		`call: {web: "https://example.org"}`:                "web.unlisted",
		`call: {web: "https://example.com:8443"}`:           "web.port",
		`call: {web: "https://example.com/?eyJa%2EeyJa"}`:   "web.secret",
		`call: {web: "https://me:let-me-come@example.com"}`: "web.credential",
		page + `method: POST}}`:                             "web.read_only",
		page + `body: true}}`:                               "web.read_only",
		page + `headers: {upgrade: websocket}}}`:            "web.read_only",
		page + `addresses: ["::ffff:10.0.0.1"]}}`:           "web.private_address",
		page + `lookup: proxy}}`:                            "web.unresolved",
		page + `recent: 6000}}`:                             "web.rate",

		`call: {offer: checkout_repository}`:                                      "workspace.repository",
		`call: {tool: checkout_repository, args: {connection: forge}}`:            "workspace.no_connection",
		`call: {offer: push_workspace, workspace: {sandboxed: false}}`:            "workspace.no_sandbox",
		`caller: {agent: writer, project: PU}, call: {tool: checkout_repository}`: "workspace.no_sandbox",
		pushFrom + `bot/x}}`:   "workspace.repository",
		pushFrom + `agent/x}}`: "workspace.branch",
		pushFrom + `bot/x}, workspace: {default_branch: bot/x}}`: "workspace.main",
	})
}

func TestExplainShowsTheRefThatAFindingIsAbout(t *testing.T) {
	cases, err := oneCase(coders, "call: {git: {repository: acme/app, refs: [agent/x, main, {name: agent/y, change: delete}]}}")
	if err != nil {
		t.Fatal(err)
	}
	got := text(t, check.Explain(t.Context(), stock(t), cases[0].Input).WriteText)
	contains(t, got, `input.git.refs[1] = {"change":"update"`, `input.git.refs[2] = {"change":"delete"`)
	equal(t, strings.Count(got, "input.git.refs"), 2)
}

func TestSlipsInCasesOfGitWebsitesAndWorkspacesAreReported(t *testing.T) {
	const (
		app  = "call: {git: {repository: acme/app, "
		page = `call: {web: {url: "https://example.com/", `
	)
	reported(t, coders, map[string]string{
		`call: {kind: git}`: `needs the repository's path on its host`,
		`call: {git: {repository: "https://git.example.com/acme/app"}}`: `needs the repository's path on its host`,
		`call: {git: {repository: acme/app}, connection: hub}`:          `"hub" is not a connection with git`,
		`call: {git: {repository: acme/app}, tool: check_task}`:         `a git call takes no tool`,
		app + `operation: push}}`:                                       `with refs the operation is push`,
		app + `refs: [{change: delete}]}}`:                              `the ref needs a name`,
		app + `refs: [{name: x, change: delte}]}}`:                      `change is never "delte"; did you mean "delete"?`,
		app + `refs: [{name: x, discard: own}]}}`:                       `unknown key "discard"; did you mean "discards"?`,

		`call: {web: example.com}`:                                `does not start with http:// or https://`,
		`call: {web: {url: "https://192.0.2.1", lookup: failed}}`: `there is nothing to look up`,
		page + `metod: POST}}`:                                    `unknown key "metod"; did you mean "method"?`,
		page + `addresses: [10.0.0.0/8]}}`:                        `"10.0.0.0/8" is not an IP address`,
		page + `addresses: [10.0.0.1], lookup: proxy}}`:           `a host has addresses if its lookup is done`,

		`call: {tool: check_task, workspace: {}}`:                 `only attach_file, checkout_repository and push_workspace`,
		`call: {tool: checkout_repository}`:                       `needs args: {connection: …}, as one of forge, hub`,
		`call: {tool: push_workspace, args: {connection: hub}}`:   `needs args: {repository: …, branch: …}`,
		`call: {tool: attach_file, workspace: {file: {type: x}}}`: `type is never "x"`,
	})
}
