# Lists and limits. A key in site/data.yaml replaces the one here, and a key
# under projects.<project> there replaces both, for that project.

# For an engagement that sets no rate of its own.
calls_per_minute: 600

# For a connection that sets no branch patterns of its own.
branches: ["agent/*", "feature/*"]

# How long a held call waits for a decision, and how long a denial lasts.
hold_hours: 72

# What a request to a model may have although the gateway does not know it, such
# as a company gateway's own fields. List nothing that fetches or adds to the cost.
model_fields: []

# The built-in tools that need no skill.
everyones_tools:
  - add_hyperlink
  - describe_type
  - list_documents
  - propose_memory
  - query_work_items
  - read_document
  - read_work_item

# A skill that lists one of these tools also grants those under it.
bundled_tools:
  create_work_item:
    - attach_file
    - comment_document
    - create_document
    - edit_document_text
    - extend_document
    - link_work_items
    - move_to_document
    - record_test_run
    - remove_document_part
    - request_review
    - set_test_steps
    - update_field
    - update_fields
    - workflow_action
  delegate:
    - answer_teammate
    - review_subtask

# The built-in tools that change nothing, and so work in a chat and after a submission.
reading_tools:
  - check_held_call
  - check_task
  - describe_type
  - list_documents
  - query_work_items
  - read_document
  - read_work_item

# The built-in tools that make sense only within a task.
task_tools: [answer_teammate, ask_human, check_task, delegate, review_subtask, submit_for_approval]

# How many levels of sub-tasks there can be below a person's task.
delegation_depth: 2

# How many sub-tasks one task can have, and how many of those after a first result has come back.
subtasks: 12
follow_ups: 3

# How often an agent may send one sub-task back, and how often it may answer its questions.
send_backs: 2
answer_rounds: 5

# How many of an engagement's memories may await a decision.
proposed_memories: 20

# The built-in tools that act in Polarion, and so need a bot user.
polarion_tools:
  - add_hyperlink
  - add_image
  - attach_file
  - comment
  - comment_document
  - create_document
  - create_work_item
  - describe_type
  - edit_document_text
  - extend_document
  - link_work_items
  - list_documents
  - move_to_document
  - query_work_items
  - read_document
  - read_work_item
  - record_test_run
  - remove_document_part
  - request_review
  - set_images
  - set_test_steps
  - update_field
  - update_fields
  - workflow_action

# In the next five lists, letter case and blanks round a name do not count.

# The item types and link roles in which Remit keeps its own records.
remit_types: [aiAgent, aiConnection, aiEngagement, aiMemory, aiRun, aiSkill, aiTask, aiTeam, aiTranscript]
remit_link_roles: [ai_produced_by]

# The fields that agents never write.
reserved_fields: [aiGenerated, author, resolution, status]

# A workflow action may lead only to an open status. One that is in both lists is closed.
open_statuses: [draft, in_progress, in_review, inprogress, inreview, new, open, proposed, reopened]
closed_statuses: [accepted, approved, closed, done, obsolete, rejected, released, verified]

# What each role may do, in every project.
admin_operations:
  - agent.restore
  - agent.retire
  - chat.create
  - chat.list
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
  - memory.read
  - polarion.setup
  - policy.read
  - policy.rollback
  - roster.apply
  - roster.read
  - sandbox.list
  - sandbox.remove
  - sandbox.stop
  - secret.delete
  - secret.list
  - secret.set
  - standing.revoke
  - task.cancel
  - task.create
  - task.read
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
  - memory.read
  - memory.reject
  - policy.read
  - policy.rollback
  - roster.read
  - sandbox.list
  - sandbox.stop
  - secret.list
  - standing.revoke
  - task.cancel
  - task.read
  - team.read
  - token.list
  - token.revoke
auditor_operations:
  - held.read
  - ledger.export
  - ledger.read
  - ledger.verify
  - memory.read
  - policy.read
  - roster.read
  - secret.list
  - task.read
  - team.read
  - token.list
  - transcript.read

# What a supervisor or deputy may do with their own engagement.
supervisor_operations:
  - chat.cancel
  - engagement.end
  - engagement.pause
  - engagement.resume
  - memory.approve
  - memory.reject
  - scope.answer
  - scope.options
  - standing.revoke
  - task.answer
  - task.approve
  - task.cancel
  - task.send_back
  - transcript.read

# What anyone may do in a project that they belong to or supervise in.
member_operations:
  - chat.create
  - chat.list
  - held.read
  - ledger.read
  - memory.read
  - task.comment
  - task.create
  - task.read
  - team.read

# What a person may do with a task or a chat that they asked for.
requester_operations:
  - chat.cancel
  - chat.comment
  - chat.read
  - task.cancel
  - task.comment
