# The demo's team. The demo puts the sample systems' own address in place of 127.0.0.1:0.
polarion: {url: "http://127.0.0.1:0/polarion", secret: polarion-service, pool: POOL}

# One script behind all four wire formats. Its prices are made up, so that there is a cost to see.
providers:
  - id: scripted-anthropic
    format: anthropic
    url: http://127.0.0.1:0/scripted-model
    models: &script
      scripted: {input_usd: 0.1, output_usd: 0.4, cache_read_usd: 0.01, context: 200000, max_output: 32000}
  - {id: scripted-openai-chat, format: openai-chat, url: "http://127.0.0.1:0/scripted-model/v1", models: *script}
  - {id: scripted-openai-responses, format: openai-responses, url: "http://127.0.0.1:0/scripted-model/v1", models: *script}
  - {id: scripted-google, format: google, url: "http://127.0.0.1:0/scripted-model", models: *script}

people:
  - {id: lead, polarion_user: lead, projects: [PU]}
  - {id: security, roles: [security]}
  - {id: auditor, roles: [auditor]}

skills:
  - id: engineering
    approved: true
    instructions: >-
      Write each requirement as one testable sentence with "shall". Link a test case to what it verifies, and a
      requirement to the risk that it mitigates. If someone else's item looks wrong, say why in a comment.
    tools: [create_work_item, comment]
  - id: screens
    approved: true
    instructions: Render the pump's display, and put the image on the item that describes it.
    tools: [add_image, set_images]
  - id: tasks
    approved: true
    instructions: Ask before you choose a figure. In your summary, name each item that you made or changed.
    tools: [ask_human, submit_for_approval]
  - id: delegating
    approved: true
    instructions: When you have changed a requirement, have tester write its test case.
    tools: [delegate]

connections:
  - id: tracker
    url: http://127.0.0.1:0/sample/mcp
    secret: tracker-token
    scope: ["{repo}"]
    scope_options: {tool: list_repos}
    tools:
      list_repos: {policy: read, scope: []}
      list_issues: read
      get_issue: read
      render_display: {policy: read, scope: []}
      create_issue: approve
      delete_repo: block

agents:
  - id: analyst
    role: Requirements engineer
    model: scripted-anthropic:scripted
    skills: [engineering, tasks, delegating]
    connections: [tracker]
    polarion: {user: bot-analyst, secret: polarion-analyst}
  - id: tester
    role: Test engineer
    model: scripted-openai-responses:scripted
    skills: [engineering, tasks]
    connections: [tracker]
    polarion: {user: bot-tester, secret: polarion-tester}
  - id: designer
    role: User interface designer
    model: scripted-google:scripted
    skills: [engineering, screens, tasks]
    connections: [tracker]
    polarion: {user: bot-designer, secret: polarion-designer}
  - id: triager
    role: Issue triager
    model: scripted-openai-chat:scripted
    skills: [tasks]
    connections: [tracker]
    polarion: {user: bot-triager, secret: polarion-triager}

engagements:
  - {agent: analyst, project: PU, supervisor: lead, budget_usd: 5, delegates_to: [tester], connections: {tracker: {scope: [pump/firmware, pump/ui]}}}
  - {agent: tester, project: PU, supervisor: lead, budget_usd: 5, connections: {tracker: {scope: [pump/firmware, pump/ui]}}}
  - {agent: designer, project: PU, supervisor: lead, budget_usd: 5, connections: {tracker: {scope: [pump/ui]}}}
  - {agent: triager, project: PU, supervisor: lead, budget_usd: 5, connections: {tracker: {}}} # locked, until lead is asked
