# The demo's team. The demo puts the sample systems' own address in place of 127.0.0.1:0.
polarion: {url: "http://127.0.0.1:0/polarion", secret: polarion-service, pool: POOL}

people:
  - {id: lead, polarion_user: lead, projects: [PU]}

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

connections:
  - id: tracker
    url: http://127.0.0.1:0/sample/mcp
    secret: tracker-token
    scope: ["{repo}"]
    tools:
      list_issues: read
      get_issue: read
      render_display: {policy: read, scope: []}
      create_issue: approve
      delete_repo: block

agents:
  - id: analyst
    role: Requirements engineer
    skills: [engineering]
    connections: [tracker]
    polarion: {user: bot-analyst, secret: polarion-analyst}
  - id: tester
    role: Test engineer
    skills: [engineering]
    connections: [tracker]
    polarion: {user: bot-tester, secret: polarion-tester}
  - id: designer
    role: User interface designer
    skills: [engineering, screens]
    connections: [tracker]
    polarion: {user: bot-designer, secret: polarion-designer}

engagements:
  - {agent: analyst, project: PU, supervisor: lead, connections: {tracker: {scope: [pump/firmware, pump/ui]}}}
  - {agent: tester, project: PU, supervisor: lead, connections: {tracker: {scope: [pump/firmware, pump/ui]}}}
  - {agent: designer, project: PU, supervisor: lead, connections: {tracker: {scope: [pump/ui]}}}
