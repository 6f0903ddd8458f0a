# The three rules, with the settings that data.yaml gives the project SAMPLE.
roster:
  polarion: {url: "https://alm.example.com/polarion", secret: polarion-service, pool: POOL}
  people: [{id: lead}, {id: deputy}]
  skills: [{id: writing, approved: true, tools: [create_work_item]}]
  connections:
    - {id: tracker, url: "https://tracker.example.com", git: "https://tracker.example.com", tools: {get_issue: read, comment: approve}}
    - {id: search, url: "https://search.example.com", tools: {find: read}}
    - id: code
      url: https://code.example.com
      git: https://code.example.com
      tools: {comment: approve, merge: {policy: approve, act: merge}}
  agents:
    - {id: builder, connections: [tracker, search, code], skills: [writing], polarion: {user: bot-builder, secret: builder-token}}
  engagements:
    - agent: builder
      project: SAMPLE
      supervisor: lead
      deputies: [deputy]
      connections: {tracker: {scope: [acme/app]}, search: {}, code: {scope: [acme/app]}}
state:
  standing: {builder/SAMPLE: [tracker__comment, code__comment]}
caller: {agent: builder, project: SAMPLE}

cases:
  # A case that states no past has an empty one.
  - name: a write runs while the task has read no web page
    call: {tool: tracker__comment, past: {read: {connections: [tracker], git: true}}}
    expect: {effect: allow}
  - name: after one it waits, despite its standing approval
    call: {tool: tracker__comment, past: {websites: {hosts: [docs.example.com, forum.example.net]}}}
    expect: {effect: hold, rules: [site.write_after_web]}
  - name: so it does after a search
    call: {tool: tracker__comment, past: {read: {connections: [search]}}}
    expect: {effect: hold, rules: [site.write_after_web]}
  - name: and after more websites than can be listed
    call: {tool: tracker__comment, past: {websites: {hosts: [docs.example.com], more: true}}}
    expect: {effect: hold, rules: [site.write_after_web]}
  - name: and so does a write in Polarion
    call: {tool: create_work_item, past: {read: {web: true}}}
    expect: {effect: hold, rules: [site.write_after_web]}
  - name: a push cannot wait
    call: {connection: tracker, git: {repository: acme/app, refs: [agent/fix]}, past: {read: {web: true}}}
    expect: {effect: refuse, rules: [site.write_after_web]}
  - name: a trusted host holds nothing
    call: {tool: tracker__comment, past: {websites: {hosts: [docs.example.com]}}}
    expect: {effect: allow}
  - name: reads go on after the web
    call: {tool: tracker__get_issue, past: {read: {web: true}}}
    expect: {effect: allow}
  - name: and writes to other systems
    call: {tool: code__comment, past: {read: {web: true}}}
    expect: {effect: allow}

  - name: nothing is written at the weekend
    call: {tool: tracker__comment, time: "2030-01-11T16:00:00+01:00"}
    expect: {effect: refuse, rules: [site.freeze]}
  - name: though agents go on reading
    call: {tool: tracker__get_issue, time: "2030-01-11T16:00:00+01:00"}
    expect: {effect: allow}
  - name: no push disturbs the nightly build
    call: {connection: code, git: {repository: acme/app, refs: [agent/fix]}, time: "2030-01-09T01:00:00-05:00"}
    expect: {effect: refuse, rules: [site.freeze]}
  - name: which leaves other systems alone
    call: {tool: tracker__comment, time: "2030-01-09T01:00:00-05:00"}
    expect: {effect: allow}
  - name: Polarion stands still for the audit
    call: {tool: create_work_item, time: "2030-02-06T23:59:00+09:00"}
    expect: {effect: refuse, rules: [site.freeze]}

  - name: a merge waits
    call: {tool: code__merge}
    expect: {effect: hold, including: [site.second_approver]}
  - name: one approval is not enough
    call:
      tool: code__merge
      approval: {rules: [connection.approve, terms.every_time, site.second_approver], approvers: [{id: lead}]}
    expect: {effect: hold, rules: [site.second_approver]}
  - name: two are
    call:
      tool: code__merge
      approval: {rules: [connection.approve, terms.every_time, site.second_approver], approvers: [{id: lead}, {id: deputy}]}
    expect: {effect: allow}
