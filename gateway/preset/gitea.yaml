# A proposal for Gitea's MCP server, gitea-mcp, in the versions whose tools take a method.
# Review it, apply it, and then accept the server's definitions with remit connection review.
# Grant scopes as owner/name or owner/*. A tool that is not named here is not offered.

scope: ["{owner}/{repo}"]
scope_options: {tool: list_my_repos, path: full_name}
forbid:
  - {arguments: [owner, repo], matching: '.*[^\w.-].*', why: "give the bare name, in letters, digits, dots, hyphens and underscores"}
  - arguments: [path, ref, sha, tree_sha, tag_name, old_branch, pageName, workflow_id]
    matching: '(.*[/\\])?(\.|%2e){2}([/\\%?#].*)?|.*%(2f|5c).*'
    why: a .. segment or an encoded slash could lead out of the repository
  - {arguments: [output_path], matching: .+, why: it writes a file on the server's own machine}
tools:
  get_gitea_mcp_server_version: {policy: read, scope: []}
  get_me: {policy: read, scope: []}
  list_my_repos:
    policy: read # for scope_options
    scope: []
    when:
      - {policy: block, why: it lists repositories outside the scope}

  # Reading in one repository.
  get_commit: read
  get_dir_contents: read
  get_file_contents: read
  get_latest_release: read
  get_release: read
  get_repository_tree: read
  get_tag: read
  issue_read: read
  list_branches: read
  list_commits: read
  list_issues: read
  list_pull_requests: read
  list_releases: read
  list_tags: read
  milestone_read: read
  pull_request_read: read
  wiki_read: read
  # It searches all of an owner's repositories, so it takes the grant owner/*.
  search_issues: {policy: read, scope: ["{owner}/*"]}
  label_read:
    policy: block
    why: an organisation's labels are not a repository's, and owner and repo are ignored
    when:
      - {if: {method: list_repo_labels|get_repo_label}, policy: read}
  actions_run_read:
    policy: read
    when:
      - {if: {method: download_.+}, policy: block, why: it writes a file on the server's own machine}
  attachment_read:
    policy: block
    why: a download takes an id that can be of any repository, and writes a file on the server's own machine
    when:
      - {if: {method: list|get}, policy: read}

  # Commits go to the connection's branches, and to no workflow. With a blank branch the server would take the default one.
  create_branch: {policy: approve, branch: [branch]}
  delete_branch: {policy: approve, branch: [branch], always: false}
  rename_branch: {policy: approve, branch: [branch, new_name]}
  create_or_update_file:
    policy: approve
    branch: [branch_name]
    when:
      - &workflows {if: {path: '(.*[/\\])?\.git(ea|hub)([/\\].*)?|.*%.*'}, policy: block, why: "files under .gitea and .github run with the repository's secrets, and a % could hide such a path"}
      # The commit then goes there, and branch_name is only where it starts.
      - {if: {new_branch_name: .+}, policy: approve, branch: [new_branch_name]}
  delete_file: {policy: approve, branch: [branch_name], when: [*workflows]}

  pull_request_write:
    policy: approve
    when:
      - {if: {force_merge: "true"}, policy: block, why: it overrides the branch's protection}
      - {if: {merge_when_checks_succeed: "true"}, policy: block, why: "it would merge later, whatever the head is by then"}
      # The server refuses a head_commit_id that is no longer the head. The gateway sees to the target.
      - if: {method: merge}
        policy: approve
        act: merge
        pin: {argument: head_commit_id, tool: pull_request_read, arguments: {method: get}, pass: [owner, repo, pull_number], paths: [base.ref]}
      # As a branch argument, head cannot be owner:branch, which names a fork.
      - {if: {method: create}, policy: approve, branch: [head]}
      # It commits to the pull request's branch, whoever's that is.
      - {if: {method: update_branch}, policy: approve, always: false}
  pull_request_review_write:
    policy: approve
    when:
      - {if: {method: dismiss|delete}, policy: block, why: it can take away a person's review}
      - if: {state: "approved?"}
        policy: approve
        act: approval
        pin: {tool: pull_request_read, arguments: {method: get}, pass: [owner, repo, pull_number], paths: [head.sha, base.ref]}

  issue_write:
    policy: approve
    when:
      - {if: {method: edit_comment}, policy: approve, always: false} # the comment may be a person's
  label_write:
    policy: block
    why: it deletes a label, or works on an organisation's and ignores owner and repo
    when:
      - {if: {method: (create|edit)_repo_label}, policy: approve}
  milestone_write: &no-deleting
    policy: approve
    when:
      - {if: {method: delete}, policy: block, why: agents delete nothing here}
  wiki_write: *no-deleting
  # A tag, a release or a run can set off a deployment.
  create_tag: {policy: approve, always: false}
  create_release: {policy: approve, always: false}
  actions_run_write:
    policy: approve
    always: false
    when:
      - {if: {method: dispatch_workflow}, policy: approve, branch: [ref]}

  # What no scope can confine.
  create_repo: &elsewhere {policy: block, why: it puts content in a place that no scope names}
  fork_repo: *elsewhere
  get_user_orgs: &account {policy: block, why: "it can reach across an account or an organisation"}
  list_org_repos: *account
  notification_read: *account
  notification_write: *account
  package_read: *account
  package_write: *account
  search_org_teams: *account
  search_repos: *account
  search_users: *account
  timetracking_read: *account
  timetracking_write: *account

  # What a scope would confine, and is too much all the same.
  actions_config_read: &secrets {policy: block, why: it works on the secrets and variables of workflows}
  actions_config_write: *secrets
  delete_release: &final {policy: block, why: it cannot be undone}
  delete_tag: *final
