package git_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/gateway/door/git/gittest"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

const listing = "/git/code/acme/app.git/info/refs?service=git-upload-pack"

func TestGitClonesFetchesAndPushes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ version, format string }{{"0", "sha1"}, {"2", "sha1"}, {"2", "sha256"}} {
		t.Run("v"+c.version+" "+c.format, func(t *testing.T) {
			r := start(t, "--object-format="+c.format)
			work, person := r.clone("--config=protocol.version="+c.version), r.person()
			theirs := person.Commit("theirs", "1")
			person.Git("push")
			work.Git("pull")
			st.Same(t, "what was fetched", work.Git("rev-parse", "HEAD"), theirs)
			st.Mentions(t, r.last("fetch").Note, "a pack of")
			st.Same(t, "whether the host was spoken to in v2", r.host.Requests()[0].Header.Get("Git-Protocol") == "version=2", c.version == "2")

			work.Commit("mine", "1")
			work.Git("push", "origin", "HEAD:agent/x")
			work.Git("commit", "--amend", "--message", "Better")
			work.Git("push", "--force", "origin", "HEAD:agent/x")
			r.at("agent/x", work.Git("rev-parse", "HEAD"))
			pushed := r.last("push")
			st.Same(t, "the record", fmt.Sprintln(pushed.Kind, pushed.Rules, pushed.Targets, pushed.Outcome, pushed.Note),
				"git [git.push] [acme/app refs/heads/agent/x] done the host answered: unpack ok; ok refs/heads/agent/x\n")
		})
	}
}

func TestShallowAndPartialClonesWork(t *testing.T) {
	r := start(t)
	r.host.Bare(app).Git("config", "uploadpack.allowFilter", "true")
	person := r.person()
	person.Commit("second", "2")
	person.Git("push")
	for _, version := range []string{"0", "2"} {
		work := r.clone("--depth=1", "--config=protocol.version="+version)
		st.Same(t, "the commits", work.Git("rev-list", "--count", "HEAD"), "1")
		for _, content := range []string{"new", "newer"} {
			mine := work.Commit("mine", content+version)
			work.Git("push", "origin", "HEAD:refs/heads/agent/v"+version)
			r.at("agent/v"+version, mine)
		}
		work.Git("fetch", "--unshallow")
		st.Same(t, "the commits", work.Git("rev-list", "--count", "HEAD"), "4")
	}
	st.Same(t, "a file that is fetched when needed", r.clone("--filter=blob:none").Git("show", "HEAD:second"), "2")
}

func TestAFetchThatGitCompressesWorks(t *testing.T) {
	r := start(t)
	var history strings.Builder
	for i := range 40 { // git compresses a request of over 1 KiB
		fmt.Fprintf(&history, "commit refs/heads/b%d\ncommitter A <a@example.com> %[1]d +0000\ndata 0\n\n", i)
	}
	r.host.Bare(app).Pipe(history.String(), "fast-import", "--quiet")
	st.Same(t, "the commits", r.clone().Git("rev-list", "--count", "--all"), "41")
}

func TestAnEmptyRepositoryIsClonedAndPushedTo(t *testing.T) {
	r := start(t)
	r.host.Bare(app).Git("update-ref", "-d", "refs/heads/main")
	work := r.clone()
	first := work.Commit("first", "1")
	work.Git("push", "origin", "HEAD:refs/heads/agent/x")
	r.at("agent/x", first)
}

func TestARepositoryOutOfScopeIsNeverAskedFor(t *testing.T) {
	r := start(t)
	r.host.Create("other/app")
	st.Mentions(t, fails(t, gittest.NewDir(t), "clone", r.remote(r.token, "other/app")),
		`remote: Remit: refused: other/app is outside your scope; stay within ["acme/*"] (scope.outside)`)
	id := r.host.Ref("other/app", "main")
	for service, body := range map[string]string{
		"git-upload-pack":  pkt("want "+id+"\n") + "0000" + pkt("done\n"),
		"git-receive-pack": command(id, strings.Repeat("1", 40), "refs/heads/agent/x"),
	} {
		_, answer := r.send("POST", "/git/code/other/app.git/"+service, body)
		st.Mentions(t, answer, "(scope.outside)")
	}
	st.Same(t, "what the host saw", len(r.host.Requests()), 0)
	st.Same(t, "the outcome", r.last("fetch").Outcome, "refused")
}

func TestOnlyAnAgentsTokenOpensTheDoor(t *testing.T) {
	r := start(t)
	for _, authorization := range []string{"", "Bearer wrong", "Bearer " + r.AdminToken(), "Bearer " + r.RunnerToken()} {
		status, _ := r.send("GET", listing, "", "Authorization", authorization)
		st.Same(t, "the status", status, http.StatusUnauthorized)
	}
	st.Same(t, "what the host saw", len(r.host.Requests()), 0)
	status, _ := r.send("GET", listing, "", "Authorization", "Bearer "+r.token)
	st.Same(t, "the status", status, http.StatusOK)
}

func TestAChatFetchesAndDoesNotPush(t *testing.T) {
	r := start(t)
	chat := st.Must(r.Admin.StartChat(t.Context(), wire.NewChat{Agent: r.agent, Project: "P", Text: "What does it do?"}))(t)
	r.token = r.Token(wire.Holder{Agent: r.agent, Project: "P", Task: chat.ID})
	r.refused(r.clone(), "chat.read_only", "origin", "HEAD:agent/x")
}

func TestAPathHasOneSpelling(t *testing.T) {
	r := start(t)
	const refs = "/info/refs?service=git-upload-pack"
	for path, want := range map[string]int{
		"acme/%2e%2e/other/app.git" + refs:                   400,
		"acme/..%2fother.git" + refs:                         400,
		"acme%2fapp.git" + refs:                              400,
		"acme/app.git.git" + refs:                            400,
		"acme/app;v=1.git" + refs:                            400,
		"acme/-app.git" + refs:                               400,
		"acme/" + strings.Repeat("a", 600) + refs:            400,
		"acme/app.git/info/refs":                             404,
		"acme/app.git/info/refs?service=git-upload-archive":  404,
		"acme/app.git/HEAD":                                  404,
		"acme/app.git/info/lfs/objects/batch":                404,
		"acme/app.git/git-receive-pack?service=receive-pack": 404,
	} {
		status, _ := r.send("GET", "/git/code/"+path, "")
		st.Same(t, path, status, want)
	}
	st.Same(t, "what the host saw", len(r.host.Requests()), 0)
}

func TestAFetchCarriesNothingElseToTheHost(t *testing.T) {
	r := start(t)
	st.Mentions(t, fails(t, gittest.NewDir(t), "ls-remote", "--server-option=x", r.remote(r.token, app)), "server doesn't support 'server-option'")
	_, answer := r.send("POST", "/git/code/acme/app.git/git-upload-pack", pkt("command=ls-refs\n")+pkt("server-option=x\n")+"0000")
	st.Mentions(t, answer, `ERR Remit: the request cannot be read: a fetch cannot have the line "server-option=x"`)
	r.send("GET", listing+"&extra=1", "", "Cookie", "a=b", "Sudo", "root", "Git-Protocol", "version=2:extra")
	for _, seen := range r.host.Requests() {
		st.Same(t, "the request", seen.Method+" "+seen.URL, "GET /acme/app.git/info/refs?service=git-upload-pack")
		st.Same(t, "its protocol", seen.Header.Get("Git-Protocol"), "version=2")
		for name := range seen.Header {
			if !slices.Contains([]string{"Accept-Encoding", "Authorization", "Git-Protocol", "User-Agent"}, name) {
				t.Errorf("the host was sent %s", name)
			}
		}
	}
}

func TestWithoutAScopeTheSupervisorIsAskedForOne(t *testing.T) {
	r := start(t)
	r.Apply("engagements: [{agent: " + r.agent + ", project: P, supervisor: admin, connections: {code: {}}}]")
	task := st.Must(r.Admin.CreateTask(t.Context(), wire.NewTask{Agent: r.agent, Project: "P", Title: "Mend it"}))(t)
	r.token = r.Token(wire.Holder{Agent: r.agent, Project: "P", Task: task.ID})
	st.Mentions(t, fails(t, gittest.NewDir(t), "clone", r.remote(r.token, app)), "your supervisor is asked for one", "(scope.locked)")
	st.Same(t, "what the host saw", len(r.host.Requests()), 0)
	question := st.Must(r.Admin.Task(t.Context(), task.ID, wire.TaskWait{}))(t).Questions[0]
	st.Must(r.Admin.Answer(t.Context(), task.ID, wire.Answer{Question: question.ID, Text: app}))(t)
	r.clone()
}
