package git_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/gateway/door/git/gittest"
	"remit/gateway/input"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

const shared = "refs/heads/feature/shared"

// force pushes a commit over the shared branch, and checks what the policy was told and what it made of it.
func (r *rig) force(d *gittest.Dir, commit string, want input.Discards) {
	r.t.Helper()
	if want == input.DiscardsNothing || want == input.DiscardsOwn {
		d.Git("push", "--force", "origin", commit+":"+shared)
		r.at(shared, d.Git("rev-parse", commit))
	} else {
		r.refused(d, "git.discards", "--force", "origin", commit+":"+shared)
	}
	st.Same(r.t, "what it discards", r.discarded(), want)
}

// theirs has a person add a commit to a branch, which starts from main if it is new.
func (r *rig) theirs(branch string) string {
	r.t.Helper()
	bare, parent := r.host.Bare(app), r.host.Ref(app, branch)
	if parent == "" {
		parent = "main"
	}
	id := bare.Git("commit-tree", "-p", parent, "-m", "A person's, on "+branch, "main^{tree}")
	bare.Git("update-ref", branch, id)
	return id
}

// hook has the host run a script before it takes a push.
func (r *rig) hook(name, script string) {
	r.t.Helper()
	if err := os.WriteFile(filepath.Join(r.host.Bare(app).Path, "hooks", name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil { //nolint:gosec // it must run
		r.t.Fatal(err)
	}
}

func TestAnAgentRewritesItsOwnCommits(t *testing.T) {
	t.Parallel()
	r := rigOn(t, st.Start(t, server.Options{}))
	work := r.clone()
	r.force(work, work.Commit("a", "1"), input.DiscardsNothing)
	r.force(work, work.Commit("b", "1"), input.DiscardsNothing)
	r.Restart()
	r.theirs("refs/heads/main")
	work.Git("pull", "--rebase", "origin", "main")
	r.force(work, "HEAD", input.DiscardsOwn)
	r.force(work, "HEAD~", input.DiscardsOwn)
	r.force(work, "origin/main", input.DiscardsOwn)
	r.force(work, "origin/main~", input.DiscardsOthers)
}

func TestAPersonsCommitStaysWhereverItIsOnTheBranch(t *testing.T) {
	r := start(t)
	work := r.clone()
	first := work.Commit("a", "1")
	r.force(work, first, input.DiscardsNothing)
	theirs := r.theirs(shared)
	r.force(work, work.Commit("b", "1"), input.DiscardsOthers) // on top, and never fetched

	work.Git("pull", "--no-rebase", "--no-edit", "origin", shared)
	r.force(work, "HEAD", input.DiscardsNothing)
	r.force(work, "HEAD^1", input.DiscardsOthers) // behind a merge
	r.force(work, theirs, input.DiscardsOwn)

	work.Git("reset", "--hard", theirs)
	r.force(work, work.Commit("c", "1"), input.DiscardsNothing)
	r.force(work, first, input.DiscardsOthers) // beneath the agent's own
}

func TestABranchMayMoveForwardToWhatTheHostHas(t *testing.T) {
	r := start(t)
	r.host.Bare(app).Git("branch", "feature/shared", "main")
	r.theirs("refs/heads/main")
	r.theirs("refs/heads/main")
	r.force(r.clone("--depth=1"), "HEAD", input.DiscardsNothing)
}

func TestAnotherAgentsCommitsAreNotItsOwn(t *testing.T) {
	r := start(t)
	colleague := gittest.Clone(t, r.remote(r.Token(wire.Holder{Agent: "colleague", Project: "P"}), app))
	colleague.Git("push", "origin", colleague.Commit("a", "1")+":"+shared)
	r.force(r.clone(), "HEAD", input.DiscardsOthers)
}

func TestSendingAPersonsCommitAgainDoesNotMakeItTheAgents(t *testing.T) {
	r := start(t)
	theirs := r.theirs(shared)
	work := r.clone()
	st.Mentions(t, r.post(command(zeros, theirs, "refs/heads/agent/copy")+packOf(work, theirs)), "ok refs/heads/agent/copy")
	r.force(work, "HEAD", input.DiscardsOthers)
}

func TestACommitIsTheAgentsOnlyIfTheHostTookItOnARef(t *testing.T) {
	r := start(t)
	work := r.clone()
	main, stowaway := work.Git("rev-parse", "HEAD"), work.Commit("a", "1")
	declined := work.Commit("b", "1")
	r.hook("pre-receive", "! grep -q declined")
	fails(t, work, "push", "origin", "HEAD:agent/declined")
	st.Mentions(t, r.post(command(zeros, main, "refs/heads/agent/x")+packOf(work, stowaway)), "ok refs/heads/agent/x")

	work.Git("push", r.host.Bare(app).Path, declined+":"+shared) // as a person
	r.force(work, stowaway, input.DiscardsOthers)
	r.host.Bare(app).Git("update-ref", shared, stowaway)
	r.force(work, main, input.DiscardsOthers)
}

func TestLyingAboutWhereABranchStandsMovesNothing(t *testing.T) {
	r := start(t)
	work := r.clone()
	main, mine, theirs := work.Git("rev-parse", "HEAD"), work.Commit("a", "1"), r.theirs(shared)
	for _, old := range []string{zeros, main, mine} {
		st.Mentions(t, r.post(command(old, mine, shared)+packOf(work, mine)), "ng "+shared)
		r.at(shared, theirs)
		st.Same(t, "the outcome", r.last("push").Outcome, "failed")
	}
}

func TestWhatTheHostWillNotTellIsRefused(t *testing.T) {
	r := start(t)
	r.theirs(shared)
	work := r.clone()
	r.host.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.Contains(req.URL.String(), "git-upload-pack") {
			http.Error(w, "busy", http.StatusServiceUnavailable)
		} else {
			next.ServeHTTP(w, req)
		}
	})
	r.force(work, "HEAD", input.DiscardsUnknown)
}

// Git stores commits that are much alike as deltas.
func TestALongHistoryIsReadFromThePack(t *testing.T) {
	r := start(t)
	work := r.clone()
	message, history := strings.Repeat("Much the same words. ", 20), "reset refs/heads/long\nfrom refs/heads/main\n"
	for i := range 300 {
		history += fmt.Sprintf("commit refs/heads/long\ncommitter A <a@example.com> %d +0000\ndata %d\n%s\n", i, len(message), message)
	}
	work.Pipe(history, "fast-import", "--quiet")
	r.force(work, "long~150", input.DiscardsNothing)
	r.force(work, "long", input.DiscardsNothing)
	r.force(work, "main", input.DiscardsOwn)
}

func TestPastTheCommitsThatAreReadNothingIsAssumed(t *testing.T) {
	r := start(t)
	r.host.Bare(app).Git("branch", "feature/shared", "main")
	work := r.clone()
	commit := "commit refs/heads/long\ncommitter A <a@example.com> 1 +0000\ndata 0\n\n"
	work.Pipe("reset refs/heads/long\nfrom refs/heads/main\n"+strings.Repeat(commit, 10_001), "fast-import", "--quiet")
	work.Git("config", "pack.window", "0")
	r.force(work, "long", input.DiscardsUnknown)
	r.force(work, "long~", input.DiscardsNothing)
}
