# Lists and limits. A key in site/data.yaml replaces the one here, and a key
# under projects.<project> there replaces both, for that project.

# For an engagement that sets no rate of its own.
calls_per_minute: 600

# For a connection that sets no branch patterns of its own.
branches: ["agent/*", "feature/*"]

# How long a held call waits for a decision, and how long a denial lasts.
hold_hours: 72

# What each role may do, in every project.
admin_operations:
  - agent.restore
  - agent.retire
  - connection.accept
  - connection.disable
  - connection.enable
  - connection.review
  - engagement.edit
  - engagement.end
  - engagement.pause
  - engagement.rehire
  - engagement.resume
  - held.read
  - ledger.export
  - ledger.read
  - ledger.verify
  - policy.read
  - policy.rollback
  - roster.apply
  - roster.read
  - secret.delete
  - secret.list
  - secret.set
  - standing.revoke
  - team.read
  - token.create
  - token.list
  - token.revoke
security_operations:
  - agent.retire
  - connection.accept
  - connection.disable
  - connection.review
  - engagement.pause
  - held.read
  - ledger.export
  - ledger.read
  - ledger.verify
  - policy.read
  - policy.rollback
  - roster.read
  - secret.list
  - standing.revoke
  - team.read
  - token.list
  - token.revoke
auditor_operations:
  - held.read
  - ledger.export
  - ledger.read
  - ledger.verify
  - policy.read
  - roster.read
  - secret.list
  - team.read
  - token.list

# What a supervisor or deputy may do with their own engagement.
supervisor_operations:
  - engagement.end
  - engagement.pause
  - engagement.resume
  - standing.revoke

# What anyone may do in a project that they belong to or supervise in.
member_operations:
  - held.read
  - ledger.read
  - team.read
