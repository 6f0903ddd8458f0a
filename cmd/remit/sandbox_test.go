package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"remit/gateway/client"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/runner/scripted"
	"remit/sandbox/sandboxtest"
)

// employCoder makes the analyst an agent with Claude Code.
func (g *served) employCoder(script scripted.Script) {
	model := httptest.NewServer(scripted.New(scripted.Options{Script: script}))
	g.t.Cleanup(func() { model.CloseClientConnections(); model.Close() })
	g.apply(fmt.Sprintf(`
providers: [{id: maker, format: anthropic, url: %q, models: {claude-sonnet-4-5: {input_usd: 1, output_usd: 4, context: 200000, max_output: 32000}}}]
skills: [{id: work, approved: true, tools: [submit_for_approval]}]
agents: [{id: analyst, model: "maker:claude-sonnet-4-5", harness: claude_code, skills: [work]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, budget_usd: 1000}]`, model.URL))
}

func (g *served) awaitTask(id string, want wire.TaskStatus) (task wire.Task) {
	st.Eventually(g.t, "the task is "+string(want), func() bool {
		task = st.Must(client.New(g.url, g.token).Task(g.t.Context(), id, wire.TaskWait{After: task.Version, Seconds: 1}))(g.t)
		return task.Status == want
	})
	return task
}

func TestAWorkspaceOutlivesAStopAndARestartButNotItsTask(t *testing.T) {
	sandboxtest.Need(t, "bwrap", "claude")
	t.Parallel()
	g := startGateway(t)
	g.employCoder(func(c scripted.Conversation) scripted.Reply {
		call := scripted.Call{Tool: "Bash", Arguments: `{"command":"echo kept-$((6*7)) > note; tail -f /dev/null"}`}
		if said := fmt.Sprint(c.Turns); strings.Contains(said, "kept-42") {
			call = scripted.Call{Tool: "mcp__remit__submit_for_approval", Arguments: `{"headline":"Done","summary":"The note is there."}`}
		} else if strings.Contains(said, "Read your note") {
			call.Arguments = `{"command":"cat /workspace/note"}`
		}
		return scripted.Reply{Calls: []scripted.Call{call}}
	})
	task := g.assignTask()
	folder := filepath.Join(g.data, "sandboxes", task)
	st.Eventually(t, "the agent is at work", func() bool {
		note, _ := os.ReadFile(folder + "/workspace/note")
		return len(note) > 0
	})
	wantIn(t, strings.Join(strings.Fields(g.remit("sandbox", "list")), " "), "TASK AGENT PROJECT RUNNER DRIVER STATUS LAST_USED", task+" analyst PU (gateway) bubblewrap running 20")
	wantIn(t, g.remit("sandbox", "stop", task), "Its files are kept")
	wantIn(t, g.awaitTask(task, wire.TaskWaitingInput).Questions[0].Text, "admin stopped its sandbox")
	st.Same(t, "its status", decode[[]wire.Sandbox](t, g.remit("sandbox", "list", "--json"))[0].Status, wire.SandboxIdle)

	g.signal(syscall.SIGKILL)
	<-g.ended
	g.restart()
	g.remit("task", "answer", task, "Read your note.")
	st.Same(t, "the runs", g.awaitSubmission(task), "failed ended")
	g.remit("task", "approve", task)
	st.Eventually(t, "the sandbox is removed", func() bool { return g.remit("sandbox", "list", "--json") == "[]" })
	_, err := os.Stat(folder)
	st.Same(t, "its folder is gone", os.IsNotExist(err), true)
	wantIn(t, g.remit("ledger", "list", "--task", task), "sandbox.stop")
	st.Eventually(t, "the removal is recorded", func() bool {
		return strings.Contains(g.remit("ledger", "list", "--kind", "notice", "--json"), "its task is done")
	})
	g.checkLedger()
}

func TestAnAdminStopsASandboxAndThenRemovesIt(t *testing.T) {
	sandboxtest.Need(t, "bwrap", "claude")
	t.Parallel()
	g := startGateway(t)
	g.employCoder(func(scripted.Conversation) scripted.Reply {
		return scripted.Reply{Calls: []scripted.Call{{Tool: "Bash", Arguments: `{"command":"touch note; tail -f /dev/null"}`}}}
	})
	task := g.assignTask()
	hasNote := func() bool {
		_, err := os.Stat(filepath.Join(g.data, "sandboxes", task, "workspace", "note"))
		return err == nil
	}
	st.Eventually(t, "the agent is at work", hasNote)
	g.remit("sandbox", "stop", task)
	st.Same(t, "the note outlives the stop", hasNote(), true)
	g.remit("sandbox", "remove", task)
	st.Same(t, "the note outlives the removal", hasNote(), false)
	st.Same(t, "the sandboxes", g.remit("sandbox", "list", "--json"), "[]")
	wantIn(t, g.remit("ledger", "list", "--task", task), "sandbox.remove")
}

func TestASandboxCannotSeeTheDataFolderInsideWhatIsMounted(t *testing.T) {
	sandboxtest.Need(t, "bwrap", "claude")
	t.Parallel()
	// The folder around Codex is mounted whole, as /usr is. This one is a stand-in, with the gateway's files in it.
	around := t.TempDir()
	st.Same(t, "making it", os.CopyFS(around, fstest.MapFS{"bin/codex": {Mode: 0o755}, "codex-package.json": {}}), nil)
	st.Same(t, "opening it", exec.Command("chmod", "-R", "a+rX", around).Run(), nil)
	g := &served{t: t, data: around + "/data"}
	serve := g.command(slices.Concat([]string{"serve", "--data", g.data, "--secrets-key", around + "/key", "--sandbox-dir", around + "/boxes"}, patient)...)
	serve.Env = append(serve.Env, "PATH="+around+"/bin:"+os.Getenv("PATH"))
	g.process = start(t, serve)
	g.url, g.token = "http://"+g.await(t, listening), strings.TrimSpace(readFile(t, filepath.Join(g.data, server.AdminTokenFile)))
	g.employCoder(func(c scripted.Conversation) scripted.Reply {
		call := scripted.Call{Tool: "Bash", Arguments: `{"command":"find /run/remit/programs/codex -mindepth 1 -printf '%P:%.1M\\n' 2>&1 | LC_ALL=C sort | xargs >seen"}`}
		if len(c.Turns) > 1 {
			call = scripted.Call{Tool: "mcp__remit__submit_for_approval", Arguments: `{"headline":"Done","summary":"I have looked."}`}
		}
		return scripted.Reply{Calls: []scripted.Call{call}}
	})
	task := g.assignTask()
	g.awaitSubmission(task)
	// The folders are empty, not just closed to this user, and the key is /dev/null.
	st.Same(t, "what it saw", readFile(t, filepath.Join(around, "boxes", task, "workspace/seen")), "bin/codex:- bin:d boxes:d codex-package.json:- data:d key:c\n")
}

func TestWithoutADriverATaskFailsClearlyAndNothingIsLeftBehind(t *testing.T) {
	t.Parallel()
	g, home := startGateway(t), t.TempDir()
	runner := g.runnerCommand(g.withoutRunner())
	runner.Env = append(runner.Env, "REMIT_URL="+g.url, "PATH="+binDir, "HOME="+home)
	start(t, runner)
	g.employCoder(func(scripted.Conversation) scripted.Reply {
		t.Error("the model was asked")
		return scripted.Reply{}
	})
	wantIn(t, g.awaitTask(g.assignTask(), wire.TaskWaitingInput).Questions[0].Text, "install bubblewrap", "--sandbox docker")
	st.Same(t, "the files in its home", len(st.Must(os.ReadDir(home))(t)), 0)
}
