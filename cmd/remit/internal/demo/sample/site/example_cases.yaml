# Cases test the whole policy with no Rego. Any file named *_cases.yaml is run.

# As in a team file. Every tool counts as reviewed.
roster:
  people:
    - {id: lead}
  connections:
    - {id: tracker, url: "https://mcp.example.com", tools: {create_issue: approve}}
  agents:
    - {id: tester, connections: [tracker]}
  engagements:
    - {agent: tester, project: PU, supervisor: lead, connections: {tracker: {}}}

caller: {agent: tester, project: PU}

cases:
  - name: an issue about the firmware waits for security too
    call: {tool: tracker__create_issue, args: {repo: pump/firmware}}
    expect: {effect: hold, including: [site.firmware_issues]}
