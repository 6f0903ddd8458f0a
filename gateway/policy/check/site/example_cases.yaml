# Cases test the whole policy with no Rego. Any file named *_cases.yaml is run.
# Stock OPA would take such files for data, so run it as: opa test --bundle DIR

# As in a team file. Every tool counts as reviewed.
roster:
  polarion: {url: "https://alm.example.com/polarion", secret: polarion-service, pool: POOL}
  people:
    - {id: lead}
  skills:
    - {id: writing, approved: true, tools: [create_work_item]}
  connections:
    - {id: example, url: "https://mcp.example.com", tools: {merge: read}}
  agents:
    - {id: builder, connections: [example], skills: [writing], polarion: {user: bot-builder, secret: builder-token}}
  engagements:
    - {agent: builder, project: EXAMPLE, supervisor: lead, connections: {example: {}}}

caller: {agent: builder, project: EXAMPLE}

# A call names a tool, an offer (is the tool listed?), a person's operation, a
# model or kind: run. Add work: {} to put it in a task, or work: {mode: chat}.
# Expect an effect: allow, hold or refuse. Add "rules" to name all the rules
# behind it, or "including" to name some.
cases:
  - name: a merge on Friday is refused
    call: {tool: example__merge, args: {pull: 7}, time: "2030-01-11T09:00:00Z"}
    expect: {effect: refuse, including: [site.no_friday_merges]}

  - name: a paused agent is not offered the tool
    state: {paused: [builder/EXAMPLE]}
    call: {offer: example__merge}
    expect: {effect: refuse, including: [engagement.inactive]}

  # A call of a Polarion tool lists its targets. One with no maker is a person's.
  - name: an agent does not rate even its own risk
    call: {tool: update_field, polarion: {targets: [{type: risk, maker: builder, fields: [Severity]}]}}
    expect: {effect: refuse, including: [site.people_rate_risks]}
