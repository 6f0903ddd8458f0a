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

# How many git requests an engagement may make in a minute.
git_per_minute: 600

# How many requests to websites an engagement may make in a minute.
web_per_minute: 6000

# Whether an agent's token that is not a run's may read websites through the gateway.
web_outside_clients: false

# The ports that websites may have, beside 443 for https and 80 for http.
web_ports: []

# The addresses that are not the public internet's.
web_closed_networks:
  - 0.0.0.0/8 # this host
  - 10.0.0.0/8 # private
  - 100.64.0.0/10 # carrier-grade NAT
  - 127.0.0.0/8 # loopback
  - 168.63.129.16/32 # a cloud's platform services
  - 169.254.0.0/16 # link-local, with the clouds' metadata services
  - 172.16.0.0/12 # private
  - 192.0.0.0/24 # protocol assignments
  - 192.168.0.0/16 # private
  - 198.18.0.0/15 # benchmarking
  - 224.0.0.0/3 # multicast, reserved and broadcast
  - "::/3" # loopback, NAT64 and IPv4 inside IPv6
  - 2001::/23 # Teredo and other protocol assignments
  - 2002::/16 # 6to4
  - 4000::/2 # reserved
  - 8000::/1 # private, link-local and multicast

# The hosts, spelt out in full, that may have such an address; and those networks that any website may be in.
web_private_hosts: []
web_private_networks: []

# Whether the company's proxy is given a site's name instead of its address. Then only that proxy checks the address.
web_proxy_resolves: false

# The hosts, spelt out in full, that may be sent anything. The limits below are for all others.
web_trusted_hosts: []

# In characters: what comes before the listed website in a host; a path with its query;
# one header other than user-agent; all headers; and credentials that the site did not give.
web_subdomain_length: 40
web_url_length: 512
web_header_length: 256
web_headers_length: 1536
web_credential_length: 16

# How many digests a request may have, and how many other characters that look encoded.
web_digests: 3
web_encoded_length: 32
web_digest_shapes:
  - '\b([0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{60}|[0-9a-f]{64}|[0-9a-f]{128})\b'
  - '\bsha(1|256|384|512)-[A-Za-z0-9+/]{27,86}='
  - '(?m)^if-(none-match|range): (W/)?"[^"]{1,80}"'

# What no URL or header may have.
web_secret_shapes:
  - '\b(AKIA|ASIA)[A-Z0-9]{16}\b'
  - '\b(gh[opsur]_|github_pat_|glpat-|AIza)[\w-]{20}'
  - '\b(sk-(ant|proj)-|[rs]k_live_|xox[abprs]-)[\w-]{16}'
  - '\bremit_\w*[A-Z2-7]{26}'
  - '\beyJ[\w-]+\.eyJ' # a JSON Web Token
  - '://[^\s/:@]+:[^\s/@]+@' # a password in a URL
  - '(?i)(password|secret|(api|access|secret)_?key)=[^\s&]{6}'
  - '(?s)([\x00-\x08\x0e-\x1f\x{FFFD}].*){4}' # binary data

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
  - backup.create
  - chat.create
  - chat.list
  - connection.accept
  - connection.authorise
  - connection.disable
  - connection.disconnect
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
  - notification.test
  - polarion.setup
  - policy.read
  - policy.rollback
  - preflight.run
  - restore.confirm
  - restore.read
  - roster.apply
  - roster.read
  - sandbox.list
  - sandbox.remove
  - sandbox.stop
  - secret.delete
  - secret.list
  - secret.rotate_key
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
  - connection.disconnect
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
  - preflight.run
  - restore.read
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
  - preflight.run
  - restore.read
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
