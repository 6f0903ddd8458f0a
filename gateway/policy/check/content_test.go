package check_test

import "testing"

const readers = `roster:
  connections:
    - {id: docs, url: "https://docs.example.com"}
    - {id: hub, url: "https://mcp.example.com", scope: ["{repo}"]}
  agents: [{id: analyst, connections: [docs, hub]}]
  engagements:
    - {agent: analyst, project: PU, supervisor: admin, calls_per_minute: 5, connections: {
        docs: {resources: ["file:///specs/**"]}, hub: {scope: [acme/app], resources: ["repo://**"], prompts: ["review_*"]}}}
caller: {agent: analyst, project: PU}
cases:
`

func TestCasesDescribeResourcesAndPrompts(t *testing.T) {
	const docs = "call: {connection: docs, "
	decidedBy(t, readers, map[string]string{
		docs + `resource: "file:///specs/a.md"}`:                                "content.granted",
		docs + `resource: "file:///specs/a.md", recent: 5}`:                     "content.rate",
		docs + `resource: "file:///specs/../a.md"}`:                             "content.ambiguous",
		docs + `resource: "file:///a.md", content: {operation: subscribe}}`:     "content.not_granted",
		docs + `content: {operation: complete, template: "file:///specs/{a}"}}`: "content.granted",
		docs + `content: {operation: list}}`:                                    "content.granted",
		docs + `kind: prompt, content: {operation: list}}`:                      "content.not_granted",
		`call: {connection: hub, resource: "repo://other/app"}`:                 "content.resource_scope",
		`call: {prompt: hub__review_code}`:                                      "content.granted",
		`call: {prompt: hub__review_code, args: {repo: other/app}}`:             "content.prompt_scope",
	})
}
