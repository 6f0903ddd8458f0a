# A proposal for the MCP server that is part of GitLab, at /api/v4/mcp, from GitLab's source after 19.4.
# Review it, apply it, and then accept the server's definitions with remit connection review.
# Grant scopes as group/project, group/* or group/**. Agents must name a project by that path, and not by its number.
# A tool that is not named here is not offered.

scope: ["{project_id}"]
scope_options: {tool: list_projects, path: nodes.fullPath}
forbid:
  # Most tools take a url, and then ignore project_id.
  - {arguments: [url], matching: .+, why: "leave it out, and name the project by its path in project_id"}
  - {arguments: [group_id], matching: .+, why: "leave it out, since a scope is granted by project"}
  # The server decodes these, so that acme/sub%2Fapp would fit the grant acme/*.
  - {arguments: [project_id, id, full_path], matching: '.*[^\w./-].*', why: "give the project's path as it is, without encoding"}
  - {arguments: [target_project_id, start_project, epic_id, parent_id, todo_id], matching: .+, why: "leave it out, since it can name something in another project"}
  # The server's own check leaves out some descriptions, and GitLab drops carriage returns after it.
  - arguments: [description, body, summary, verdict, comments.body, comments.suggestion]
    matching: '(.*[\r\n])?\s*/\r*\w.*'
    why: a line that starts with / is a quick action, which can merge, approve or move
tools:
  get_mcp_server_version: {policy: read, scope: []}
  list_projects:
    policy: read # for scope_options
    scope: []
    when:
      - {policy: block, why: it lists projects outside the scope}

  # Reading in one project.
  get_project: read
  get_repository_file: read
  list_repository_tree: read
  get_commit: read
  list_commits: read
  list_tags: read
  list_releases: read
  list_project_members: read
  list_wiki_pages: read
  get_merge_request: read
  get_merge_request_conflicts: read
  get_merge_request_notes: read
  list_merge_requests: read
  get_work_item: read
  get_workitem_notes: read
  list_work_items: read
  # Without project_id it would search the whole instance, so the scope template asks for one.
  search: read
  semantic_code_search: read
  # These call the project id.
  get_issue: &read-by-id {policy: read, scope: ["{id}"]}
  get_job: *read-by-id
  get_merge_request_commits: *read-by-id
  get_merge_request_diffs: *read-by-id
  get_merge_request_pipelines: *read-by-id
  get_pipeline: *read-by-id
  get_pipeline_jobs: *read-by-id
  list_pipelines: *read-by-id
  search_labels:
    policy: block
    why: a group's labels are those of all its projects; set is_project
    when:
      - {if: {is_project: "true"}, policy: read, scope: ["{full_path}"]}

  # Commits go to the connection's branches, and not to the pipeline's definition.
  add_branch: {policy: approve, branch: [branch]}
  add_commit:
    policy: approve
    branch: [branch]
    when:
      - &pipeline
        if: {actions.file_path: &pipeline-files '(.*/)?(\.gitlab-ci\.yml|\.gitlab(/.*)?)'}
        policy: block
        why: the pipeline's files run with the project's variables
      - {<<: *pipeline, if: {actions.previous_path: *pipeline-files}}

  save_merge_request:
    policy: approve
    branch: [source_branch]
    when:
      - {if: {merge_request_iid: .+}, policy: approve, branch: []} # an update, which has no source branch
  # The server refuses a sha that is no longer the head. The gateway sees to the target.
  accept_merge_request:
    policy: approve
    act: merge
    pin: &head {argument: sha, tool: get_merge_request, pass: [project_id, merge_request_iid], paths: [targetBranch]}
    when:
      - {if: {strategy: .+}, policy: block, why: "it would merge later, when nobody is looking; leave strategy out"}
  save_merge_request_review:
    policy: approve
    when:
      - {if: {method: approve}, policy: approve, act: approval, pin: *head}
      - {if: {method: resolve_discussion}, policy: block, why: "a discussion's id can be of any project, and project_id is ignored"}
      - {if: {method: post_duo_review}, policy: block, why: it sets another agent to work that the gateway does not see}

  create_issue: {policy: approve, scope: ["{id}"]}
  save_work_item: approve
  save_note: approve
  # What save_note was called before.
  create_merge_request_note: approve
  create_workitem_note: approve
  save_pipeline:
    policy: approve
    branch: [ref]
    always: false # a pipeline can deploy
    when:
      - {if: {pipeline_id: .+}, policy: block, why: "a pipeline's id can be of any project, and project_id is ignored"}

  # What no scope can confine.
  attach_scan_profile: &by-id {policy: block, why: it takes an id that can be of any project}
  get_saved_view_work_items: *by-id
  link_work_items: *by-id
  get_user: &account {policy: block, why: "it works on an account or a group, and not on one project"}
  list_duo_sessions: *account
  list_groups: *account

  # What a scope would confine, and is too much all the same.
  manage_pipeline: {policy: block, why: given only an id it deletes the pipeline}
  get_artifact_file: {policy: block, why: artifacts often hold credentials}
