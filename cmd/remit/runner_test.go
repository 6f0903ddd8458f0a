package main

import (
	"fmt"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"remit/gateway/client"
	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

// employ gives the gateway an agent whose model calls the tool echo for some
// turns, and then submits once release is closed. It counts those that got so far.
func (g *served) employ(turns int, release <-chan struct{}) (tracker *upstreamtest.Server, submitting *atomic.Int32) {
	tracker, submitting = upstreamtest.New(g.t, upstreamtest.Options{}), new(atomic.Int32)
	model := httptest.NewServer(scripted.New(scripted.Options{Script: func(c scripted.Conversation) scripted.Reply {
		if len(c.Turns)/2 < turns {
			return scripted.Reply{Calls: []scripted.Call{{Tool: "tracker__echo"}}}
		}
		submitting.Add(1)
		return scripted.Reply{Calls: []scripted.Call{{Tool: "submit_for_approval", Arguments: `{"headline":"Done","summary":"All of it."}`}}, Wait: release}
	}}))
	g.t.Cleanup(func() { model.CloseClientConnections(); model.Close() })
	g.apply(fmt.Sprintf(`
providers: [{id: maker, format: anthropic, url: %q, models: {small: {input_usd: 1, output_usd: 4, context: 200000}}}]
skills: [{id: work, approved: true, tools: [submit_for_approval]}]
connections: [{id: tracker, url: %q, tools: {echo: read}}]
agents: [{id: analyst, model: "maker:small", skills: [work], connections: [tracker]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, budget_usd: 1000, calls_per_minute: 1000000, connections: {tracker: {}}}]
`, model.URL, tracker.URL), "tracker")
	return tracker, submitting
}

func (g *served) assignTask() string {
	return servertest.Must(client.New(g.url, g.token).CreateTask(g.t.Context(), wire.NewTask{Agent: "analyst", Project: "PU", Title: "Tidy up"}))(g.t).ID
}

// awaitSubmission returns how each of a task's runs ended.
func (g *served) awaitSubmission(task string) string {
	var runs []wire.Run
	servertest.Eventually(g.t, "the task is submitted", func() bool {
		runs = servertest.Must(client.New(g.url, g.token).Runs(g.t.Context(), task))(g.t)
		return len(runs) > 0 && runs[len(runs)-1].Left == string(wire.TaskAwaitingApproval)
	})
	var ends []string
	for _, run := range runs {
		ends = append(ends, run.Status)
	}
	return strings.Join(ends, " ")
}

func (g *served) runnerCommand(token string) *exec.Cmd {
	cmd := g.command("runner")
	cmd.Env = append(cmd.Env, "REMIT_RUNNER_TOKEN="+token)
	return cmd
}

// withoutRunner starts the gateway again with no runner of its own, and returns a token for one.
func (g *served) withoutRunner() string {
	g.kill()
	g.process = start(g.t, g.command(slices.Concat([]string{"serve", "--data", g.data, "--no-runner"}, patient)...))
	g.url = "http://" + g.await(g.t, listening)
	return servertest.Must(client.New(g.url, g.token).CreateToken(g.t.Context(), wire.NewToken{Holder: wire.Holder{Runner: "second"}}))(g.t).Token
}

func TestServesOwnRunnerGoesOnAfterTheProcessEnds(t *testing.T) {
	for signal, want := range map[syscall.Signal]string{syscall.SIGTERM: "interrupted ended", syscall.SIGKILL: "lost ended"} {
		t.Run(signal.String(), func(t *testing.T) {
			g, release := startGateway(t), make(chan struct{})
			tracker, submitting := g.employ(1, release)
			task := g.assignTask()
			servertest.Eventually(t, "the model is in mid-stream", func() bool { return submitting.Load() == 1 })
			g.signal(signal)
			<-g.ended
			close(release)
			g.restart()
			servertest.Same(t, "the runs", g.awaitSubmission(task), want)
			servertest.Same(t, "the calls", len(tracker.Calls()), 1)
		})
	}
}

func TestRemitRunnerDoesTheWorkOfAGatewayWithoutOne(t *testing.T) {
	g := startGateway(t)
	token := g.withoutRunner()
	g.employ(1, nil)
	task := g.assignTask()
	for _, bad := range []string{"", "nonsense", g.token} {
		out, err := g.runnerCommand(bad).CombinedOutput()
		if wantIn(t, string(out), "set REMIT_RUNNER_TOKEN"); err == nil {
			t.Errorf("it took the token %q", bad)
		}
	}
	p := start(t, g.runnerCommand(token))
	servertest.Same(t, "the runs", g.awaitSubmission(task), "ended")
	servertest.Same(t, "the runner", servertest.Must(client.New(g.url, g.token).Runs(t.Context(), task))(t)[0].Runner, "second")
	_ = p.Process.Signal(syscall.SIGTERM) // if it has ended already, its state says why
	if <-p.ended; !p.ProcessState.Success() {
		t.Errorf("%v:\n%s", p.ProcessState, readFile(t, p.logFile))
	}
}

// BenchmarkConcurrentRuns takes 200 runs to 200 KB of conversation each, with
// all of them in mid-stream at once, and reports each process's peak memory.
func BenchmarkConcurrentRuns(b *testing.B) {
	const runs, turns = 200, 10
	for _, apart := range []bool{false, true} {
		b.Run(fmt.Sprint("apart=", apart), func(b *testing.B) {
			for b.Loop() {
				g, release := startGateway(b), make(chan struct{})
				processes := map[string]*process{}
				if apart {
					processes["runner"] = start(b, g.runnerCommand(g.withoutRunner()))
				}
				processes["serve"] = g.process
				tracker, submitting := g.employ(turns, release)
				tracker.Handle("echo", func(*upstreamtest.Request) string { return upstreamtest.Text(strings.Repeat("word ", 4000)) })
				var tasks []string
				for range runs {
					tasks = append(tasks, g.assignTask())
				}
				servertest.Eventually(b, "all are in mid-stream", func() bool { return submitting.Load() >= runs })
				close(release)
				for _, task := range tasks {
					servertest.Same(b, "the runs", g.awaitSubmission(task), "ended")
				}
				for name, p := range processes {
					peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(readFile(b, fmt.Sprintf("/proc/%d/status", p.Process.Pid)))
					b.ReportMetric(servertest.Must(strconv.ParseFloat(peak[1], 64))(b)*1024/1e6, name+"-MB")
				}
			}
		})
	}
}
