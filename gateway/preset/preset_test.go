package preset_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway/preset"
	"remit/gateway/roster"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestAPresetSurvivesAnExportAndExplainsItsBlocks(t *testing.T) {
	for _, p := range preset.All {
		c := filled(t, p)
		team := roster.Team{Connections: []roster.Connection{*c}}
		again := st.Must(roster.Parse("export", st.Must(team.YAML())(t)))(t)
		if !reflect.DeepEqual(again.Team, team) {
			t.Errorf("%s: an export changes it: %v", p.Name, roster.Diff(&team, &again.Team))
		}
		for name := range c.Tools {
			for when, terms := range c.Cases(name) {
				if terms.Policy == roster.PolicyBlock && terms.Why == "" || terms.Act != "" && terms.Pin == nil {
					t.Errorf("%s %s, case %d: a block without a reason, or an act without a pin", p.Name, name, when)
				}
			}
		}
	}
	st.Mentions(t, st.Answer(preset.Named("bitbucket")), "github, gitlab, gitea")
	st.Mentions(t, st.Answer(preset.All[0].TeamFile(roster.Connection{ID: "github", URL: "ftp://x"})), "url")
}

const (
	asks      = "hold connection.approve"
	everyTime = "hold connection.approve terms.every_time"
	thisTime  = "hold connection.approve terms.this_time"
	blocked   = "refuse connection.block"
	forbidden = "refuse terms.forbidden"
	outside   = "refuse scope.outside"
	offBranch = "refuse branch.outside"
)

var calls = []struct{ want, tool, args string }{
	{"ran", "github__get_file_contents", `"path":"docs/a..b.md"`},
	{outside, "github__get_file_contents", `{"owner":"acme","repo":"payroll"}`},
	{forbidden, "github__get_file_contents", `"path":"a/../../../payroll/contents/x"`},
	{forbidden, "github__get_commit", `"sha":"%2E%2e/x"`},
	{forbidden, "github__search_issues", `{"owner":"docs","repo":"x org:other","query":"a"}`},
	{"refuse scope.unfilled", "github__list_discussions", `{"owner":"acme"}`},
	{"ran", "github__search_issues", `"query":"crash"`},
	{"ran", "github__search_issues", `{"query":"crash repo:acme/app"}`},
	{"ran", "github__search_code", `{"query":"org:docs pump"}`},
	{outside, "github__search_issues", `"query":"repo:acme/payroll"`},
	{outside, "github__search_issues", `{"owner":"acme","repo":"payroll","query":"org:docs"}`},
	{outside, "github__search_code", `{"query":"user:acme pump"}`},
	{"refuse scope.unfilled", "github__search_issues", `{"query":"crash"}`},
	{"refuse search.doubtful", "github__search_issues", `"query":"-repo:acme/app"`},
	{"refuse search.doubtful", "github__search_code", `{"query":"repo:acme/app a OR b"}`},
	{"refuse search.doubtful", "github__search_issues", `"query":["a","b"]`},
	{"refuse search.unconfined", "github__search_code", `"query":"pump"`},
	{asks, "github__push_files", `"branch":"agent/x","files":[{"path":"a.go"},{"path":"b.github"}]`},
	{blocked, "github__push_files", `"branch":"agent/x","files":[{"path":"a.go"},{"path":"./.GitHub/workflows/ci.yml"}]`},
	{blocked, "github__create_or_update_file", `"branch":"agent/x","path":"%2egithub/workflows/ci.yml"`},
	{offBranch, "github__delete_file", `"branch":"main","path":"a.go"`},
	{offBranch, "github__create_pull_request", `"head":"other:agent/x"`},
	{offBranch, "github__actions_run_trigger", `"method":"run_workflow","ref":"main"`},
	{asks, "github__pull_request_review_write", `"method":"create","event":"COMMENT"`},
	{everyTime, "github__pull_request_review_write", `"method":"submit_pending","event":" approve"`},
	{blocked, "github__pull_request_review_write", `"method":"resolve_thread","threadId":"T"`},
	{"refuse terms.mixed", "github__pull_request_review_write", `"event":["COMMENT","APPROVE"]`},
	{outside, "github__issue_dependency_write", `"related_owner":"acme","related_repo":"payroll"`},
	{"refuse scope.unfilled", "github__issue_dependency_write", `"related_repo":"payroll"`},
	{blocked, "github__fork_repository", ``},
	{outside, "github__merge_pull_request", `{"owner":"acme","repo":"payroll","pullNumber":1}`},

	{"ran", "gitlab__get_merge_request", `"merge_request_iid":1`},
	{forbidden, "gitlab__get_merge_request", `"url":"https://gitlab.example.com/acme/payroll/-/merge_requests/1"`},
	{forbidden, "gitlab__search", `"group_id":"acme"`},
	{forbidden, "gitlab__get_project", `{"project_id":"docs/private%2Fapp"}`},
	{outside, "gitlab__get_issue", `"id":"7"`},
	{blocked, "gitlab__list_projects", `{}`},
	{"ran", "gitlab__search_labels", `{"full_path":"acme/app","is_project":true}`},
	{blocked, "gitlab__search_labels", `"full_path":"acme/app","is_project":false`},
	{asks, "gitlab__save_merge_request", `"merge_request_iid":1,"description":"See a/b.\nDone."`},
	{forbidden, "gitlab__save_merge_request", `"merge_request_iid":1,"description":"Done.\r\n/approve"`},
	{forbidden, "gitlab__save_merge_request", `"source_branch":"agent/x","target_project_id":7`},
	{forbidden, "gitlab__save_note", `"merge_request_iid":1,"body":"/\rmerge"`},
	{blocked, "gitlab__save_merge_request_review", `"method":"resolve_discussion","discussion_id":"d"`},
	{offBranch, "gitlab__save_merge_request", `"source_branch":"main"`},
	{blocked, "gitlab__add_commit", `"branch":"agent/x","actions":[{"file_path":"a"},{"file_path":"b","previous_path":".gitlab-ci.yml"}]`},
	{blocked, "gitlab__save_pipeline", `"ref":"agent/x","pipeline_id":7,"action":"retry"`},
	{"refuse terms.unpinned", "gitlab__accept_merge_request", `"sha":"main"`},
	{blocked, "gitlab__accept_merge_request", `"sha":"` + commit + `","strategy":"merge_train"`},
	{everyTime, "gitlab__accept_merge_request", `"sha":"` + commit + `"`},
	{everyTime, "gitlab__save_merge_request_review", `"method":"approve","sha":"` + commit + `"`},

	{"ran", "gitea__label_read", `"method":"list_repo_labels"`},
	{blocked, "gitea__label_read", `"method":"list_org_labels","org":"other"`},
	{blocked, "gitea__attachment_read", `"method":"download","attachment_uuid":"u"`},
	{forbidden, "gitea__actions_run_read", `"method":"get_job","output_path":"x"`},
	{outside, "gitea__search_issues", `"query":"a"`},
	{"ran", "gitea__search_issues", `{"owner":"docs","query":"a"}`},
	{"refuse branch.missing", "gitea__create_or_update_file", `"path":"a","branch_name":""`},
	{offBranch, "gitea__create_or_update_file", `"path":"a","branch_name":"agent/x","new_branch_name":"release"`},
	{asks, "gitea__create_or_update_file", `"path":"a","branch_name":"main","new_branch_name":"agent/x"`},
	{blocked, "gitea__create_or_update_file", `"path":".gitea/workflows/a.yml","branch_name":"agent/x","new_branch_name":"agent/y"`},
	{"refuse terms.unpinned", "gitea__pull_request_write", `"method":"merge"`},
	{everyTime, "gitea__pull_request_write", `"method":"MERGE","force_merge":false,"head_commit_id":"` + commit + `"`},
	{blocked, "gitea__pull_request_write", `"method":"merge","force_merge":true,"head_commit_id":"` + commit + `"`},
	{thisTime, "gitea__pull_request_write", `"method":"update_branch"`},
	{everyTime, "gitea__pull_request_review_write", `"method":"submit","state":"APPROVED"`},
}

func TestTheWaysOutOfScopeAreClosedByRegoAlone(t *testing.T) {
	s := openShop(t)
	offered := s.Analyst.Tools()
	for tool, want := range map[string]bool{
		"github__search_code": true, "gitea__label_read": true, "gitea__label_write": true, "gitlab__accept_merge_request": true,
		"github__newcomer": false, "github__get_file_blame": false, "github__create_gist": false, "gitea__list_my_repos": false,
	} {
		st.Same(t, tool+" is offered", slices.Contains(offered, tool), want)
	}

	// The stand-in declares no argument, so a forbidden one that is misspelt would look the same.
	warnings := st.Must(s.Admin.Review(t.Context(), "github"))(t).Warnings
	st.Mentions(t, fmt.Sprint(warnings), `"get_file_blame", but the server has no such tool`, "no tool has: owner, repo, path")

	verdicts := []string{"terms.no_standing"} // which takes a person, and is tested with one
	for _, c := range calls {
		before := len(s.Tracker.Calls())
		if got := s.Analyst.Call(c.tool, inApp(c.tool, c.args)); got.Verdict() != c.want {
			t.Errorf("%s %s:\n got %s (%s)\nwant %s", c.tool, c.args, got.Verdict(), got.Text(), c.want)
		}
		reached := len(s.Tracker.Calls()) > before
		st.Same(t, c.tool+" "+c.args+" reached the server", reached, c.want == "ran" || c.want == everyTime) // for its pin
		verdicts = append(verdicts, c.want)
	}
	st.CoversRefusals(t, "preset", verdicts...)

	s.Enforce(st.AllowEverything)
	for _, c := range calls {
		s.Analyst.Expect("ran", c.tool, inApp(c.tool, c.args))
	}
}

func TestMergesAndApprovingReviews(t *testing.T) {
	s := openShop(t)
	const merge, review, read = "github__merge_pull_request", "github__pull_request_review_write", "pull_request_read"
	hold := func(tool string, number int, more string) string {
		return s.Analyst.Hold(tool, inApp(tool, strings.TrimSuffix(fmt.Sprintf(`"pullNumber":%d,%s`, number, more), ",")))
	}

	t.Run("what the supervisor saw is what is merged", func(t *testing.T) {
		id := hold(merge, 9007199254740993, "")
		st.Same(t, "the read", s.Tracker.Calls()[0].Args, `{"method":"get","owner":"acme","pullNumber":9007199254740993,"repo":"app"}`)
		st.Same(t, "shown", fmt.Sprint(pins(s.Show(id))), "[acme/app head.sha "+commit+" acme/app base.ref main]")
		st.Same(t, "the hold", st.Must(s.Approve(s.Lead, id))(t).Status, "done")
		st.Same(t, "merges", s.sent("merge_pull_request"), 1)
	})

	t.Run("a new head or target makes it stale", func(t *testing.T) {
		for _, moved := range []pull{{nextCommit, "main"}, {commit, "release"}} {
			id := hold(merge, 2, "")
			s.pull.Store(&moved)
			st.Same(t, "the hold", st.Must(s.Approve(s.Lead, id))(t).Status, "stale")
			s.pull.Store(&pull{commit, "main"})
		}
		st.Same(t, "merges", s.sent("merge_pull_request"), 1)
	})

	t.Run("asking again after a push takes the place of the first", func(t *testing.T) {
		first := hold(merge, 3, "")
		s.pull.Store(&pull{nextCommit, "main"})
		st.Mentions(t, fmt.Sprint(pins(s.Show(hold(merge, 3, "")))), nextCommit)
		st.Same(t, "the first", s.Show(first).Status, "stale")
	})

	t.Run("nothing is held or merged while the head cannot be read", func(t *testing.T) {
		id, known := hold(merge, 4, ""), s.pull.Swap(nil)
		st.Same(t, "approving", st.Answer(s.Approve(s.Lead, id)), "502")
		st.Mentions(t, s.Analyst.Expect("error", merge, inApp(merge, `"pullNumber":5`)).Text(), "nothing was sent", "the host is down")
		st.Same(t, "merges", s.sent("merge_pull_request"), 1)
		s.pull.Store(known)
		st.Same(t, "later", st.Must(s.Approve(s.Lead, id))(t).Status, "done")
	})

	t.Run("a standing approval for comments is none for approvals", func(t *testing.T) {
		st.Must(s.Always(s.Lead, hold(review, 1, `"event":"COMMENT"`)))(t)
		s.Analyst.Expect("ran", review, inApp(review, `"event":"COMMENT"`))
		st.Same(t, "an approval", st.Answer(s.Always(s.Lead, hold(review, 1, `"event":"APPROVE"`))), "403 terms.no_standing")
		st.Same(t, "a merge", st.Answer(s.Always(s.Lead, hold(merge, 6, ""))), "403 held.no_standing terms.no_standing")
		st.Same(t, "reviews", s.sent("pull_request_review_write"), 2)
	})

	t.Run("a comment that is reworded as an approval does not run", func(t *testing.T) {
		const tool = "github__create_pull_request_review"
		id := hold(tool, 1, `"event":"COMMENT"`)
		_, err := s.Lead.EditHeld(t.Context(), id, wire.HeldEdit{Digest: s.Show(id).Digest, Wording: wire.Wording{"/event": "APPROVE"}})
		st.Mentions(t, fmt.Sprint(err), "the edit was not made")
		st.Same(t, "reviews", s.sent("create_pull_request_review"), 0)
	})

	t.Run("the head is not read for a call that was denied", func(t *testing.T) {
		st.Must(s.Lead.Deny(t.Context(), hold(merge, 8, ""), "not this one"))(t)
		before := s.sent(read)
		st.Mentions(t, s.Analyst.Call(merge, inApp(merge, `"pullNumber":8`)).Verdict(), "refuse", "denied")
		st.Same(t, "reads", s.sent(read), before)
	})

	t.Run("nor past the rate, which counts failed reads and spares an approval", func(t *testing.T) {
		s.Advance(2 * time.Minute)
		s.Apply(shopTeam + "    calls_per_minute: 2\n")
		defer s.Apply(shopTeam + "    calls_per_minute: 600\n")
		id, known := hold(merge, 10, ""), s.pull.Swap(nil)
		s.Analyst.Expect("error", merge, inApp(merge, `"pullNumber":11`))
		s.pull.Store(known)
		before := s.sent(read)
		s.Analyst.Expect("refuse rate.exceeded", merge, inApp(merge, `"pullNumber":11`))
		st.Same(t, "reads", s.sent(read), before)
		st.Same(t, "the hold", st.Must(s.Approve(s.Lead, id))(t).Status, "done")
	})

	t.Run("each read is in the ledger", func(t *testing.T) {
		notices := s.Ledger(wire.LedgerFilter{Kind: "notice", Name: "pin.read"})
		st.Same(t, "notices", len(notices), s.sent(read))
		st.Mentions(t, fmt.Sprint(notices[0].Targets, notices[0].Note), "acme/app", read, "coder")
	})

	t.Run("only Rego rules a standing approval out", func(t *testing.T) {
		id := hold(merge, 7, "")
		s.Enforce(st.AllowEverything)
		st.Same(t, "always", st.Answer(s.Always(s.Lead, id)), "ok")
	})
}
