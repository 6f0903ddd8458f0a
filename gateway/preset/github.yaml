# A proposal for GitHub's MCP server, from the source of github/github-mcp-server v1.10.1.
# Review it, apply it, and then accept the server's definitions with remit connection review.
# Grant scopes as owner/name or owner/*. A tool that is not named here is not offered.

scope: ["{owner}/{repo}"]
# For an organisation's repositories, make the query org:NAME.
scope_options: {tool: search_repositories, arguments: {query: "user:@me"}, path: items.full_name}
forbid:
  # The server pastes these into addresses and queries, where "app org:other" would fit the grant acme/*.
  - {arguments: [owner, repo], matching: '.*[^\w.-].*', why: "give the bare name, in letters, digits, dots, hyphens and underscores"}
  - arguments: [path, files.path, ref, sha, tag, tree_sha, from_branch, resource_id, workflow_id]
    matching: '(.*[/\\])?(\.|%2e){2}([/\\%?#].*)?|.*%(2f|5c).*'
    why: a .. segment or an encoded slash could lead out of the repository
  - {arguments: [branch], matching: '.*[%#].*', why: "a % or # would make the server address another branch"}
tools:
  # Reading in one repository.
  actions_get: read
  actions_list: read
  get_commit: read
  get_file_blame: read
  get_file_contents: read
  get_job_logs: read
  get_label: read
  get_latest_release: read
  get_release_by_tag: read
  get_repository_tree: read
  get_tag: read
  issue_read: read
  list_branches: read
  list_commits: read
  list_issue_fields: read
  list_issue_types: read
  list_issues: read
  list_label: read
  list_pull_requests: read
  list_releases: read
  list_repository_collaborators: read
  list_tags: read
  pull_request_read: read
  find_duplicate: read
  issue_dependency_read: read
  get_code_quality_finding: read
  get_code_scanning_alert: read
  list_code_scanning_alerts: read
  get_dependabot_alert: read
  list_dependabot_alerts: read
  # Without a repo these would read the organisation's discussions, so the scope template asks for one.
  get_discussion: read
  get_discussion_comments: read
  list_discussion_categories: read
  list_discussions: read

  # These say nothing of any repository.
  get_me: {policy: read, scope: []}
  get_global_security_advisory: {policy: read, scope: []}
  list_global_security_advisories: {policy: read, scope: []}

  # A repo: qualifier overrides owner and repo, and org: or user: adds to them. Each must be in scope.
  search_issues: {policy: read, search: [query]}
  search_pull_requests: {policy: read, search: [query]}
  # These have only their qualifiers, so a query must have one.
  search_code: {policy: read, scope: [], search: [query]}
  search_commits: {policy: read, scope: [], search: [query]}
  search_repositories: {policy: read, scope: [], search: [query]}

  # Commits go to the connection's branches, and to no workflow or action.
  create_branch: {policy: approve, branch: [branch]}
  create_or_update_file: &commit
    policy: approve
    branch: [branch]
    when:
      - if: {path: '(.*/)?\.github(/.*)?|.*%.*'}
        policy: block
        why: files under .github run with the repository's secrets, and a % could hide such a path
  delete_file: *commit
  push_files:
    policy: approve
    branch: [branch]
    when:
      - {if: {files.path: '(.*/)?\.github(/.*)?'}, policy: block, why: files under .github run with the repository's secrets}

  # As a branch argument, head cannot be owner:branch, which names a fork.
  create_pull_request: {policy: approve, branch: [head]}
  update_pull_request: approve
  # It commits to the pull request's branch, whoever's that is.
  update_pull_request_branch: {policy: approve, always: false}
  # The tool takes no commit, so the gateway reads the head and the target, and reads them again on approval.
  merge_pull_request:
    policy: approve
    act: merge
    pin: &head {tool: pull_request_read, arguments: {method: get}, pass: [owner, repo, pullNumber], paths: [head.sha, base.ref]}
  pull_request_review_write:
    policy: approve
    when:
      - {if: {method: resolve_thread|unresolve_thread}, policy: block, why: "a thread's id can be of any repository, and owner and repo are ignored"}
      - &approval {if: {event: approve}, policy: approve, act: approval, pin: *head}
  add_comment_to_pending_review: approve
  add_reply_to_pull_request_comment: approve

  issue_write: approve
  add_issue_comment: approve
  label_write:
    policy: approve
    when:
      - {if: {method: delete}, policy: block, why: "it takes the label off every issue, and cannot be undone"}
  issue_dependency_write:
    policy: approve
    when:
      - &related {if: {related_owner: .+}, policy: approve, scope: ["{owner}/{repo}", "{related_owner}/{related_repo}"]}
      - {<<: *related, if: {related_repo: .+}}
  actions_run_trigger:
    policy: approve
    always: false # a run can deploy
    when:
      - {if: {method: run_workflow}, policy: approve, branch: [ref]}
      - {if: {method: delete_workflow_run_logs}, policy: block, why: logs are a record of what ran}

  # The finer tools, which the server lists in place of some above if its feature flags say so.
  create_issue: approve
  update_issue_assignees: approve
  update_issue_body: approve
  update_issue_labels: approve
  update_issue_milestone: approve
  update_issue_state: approve
  update_issue_title: approve
  update_issue_type: approve
  set_issue_fields: approve
  add_issue_reaction: approve
  add_issue_comment_reaction: approve
  update_pull_request_body: approve
  update_pull_request_draft_state: approve
  update_pull_request_state: approve
  update_pull_request_title: approve
  request_pull_request_reviewers: approve
  add_pull_request_review_comment: approve
  add_pull_request_review_comment_reaction: approve
  delete_pending_pull_request_review: approve
  create_pull_request_review: {policy: approve, when: [*approval]}
  submit_pending_pull_request_review: {policy: approve, when: [*approval]}

  # What no scope can confine.
  add_sub_issue: &by-id {policy: block, why: it takes an id that can be of any repository}
  discussion_comment_write: *by-id
  remove_sub_issue: *by-id
  reprioritize_sub_issue: *by-id
  resolve_review_thread: *by-id
  sub_issue_write: *by-id
  unresolve_review_thread: *by-id
  create_repository: &elsewhere {policy: block, why: it puts content in a place that no scope names}
  create_gist: *elsewhere
  fork_repository: *elsewhere
  update_gist: *elsewhere
  dismiss_notification: &account {policy: block, why: "it can reach across an account or an organisation"}
  get_gist: *account
  get_notification_details: *account
  get_team_members: *account
  get_teams: *account
  list_gists: *account
  list_notifications: *account
  list_org_repository_security_advisories: *account
  list_starred_repositories: *account
  manage_notification_subscription: *account
  manage_repository_notification_subscription: *account
  mark_all_notifications_read: *account
  projects_get: *account
  projects_list: *account
  projects_write: *account
  search_orgs: *account
  search_users: *account
  star_repository: *account
  unstar_repository: *account
  assign_copilot_to_issue: &copilot {policy: block, why: it sets another agent to work that the gateway does not see}
  assign_copilot_to_issue_with_intent: *copilot
  request_copilot_review: *copilot

  # What a scope would confine, and is too much all the same.
  delete_repository: {policy: block, why: it cannot be undone}
  get_secret_scanning_alert: &secrets {policy: block, why: an alert holds the leaked secret itself}
  list_secret_scanning_alerts: *secrets
  list_repository_security_advisories: {policy: block, why: it lists weaknesses that are not yet published}
  ui_get: {policy: block, why: it serves the server's own forms}
