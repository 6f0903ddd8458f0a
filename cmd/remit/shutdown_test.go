package main

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// startWith starts the gateway with settings from variables alone.
func (g *served) startWith(variables ...string) {
	g.t.Helper()
	cmd := g.command("serve")
	cmd.Env = slices.Concat(cmd.Env, []string{"REMIT_DATA=" + g.data, "REMIT_LISTEN=127.0.0.1:0", "REMIT_EVAL_TIMEOUT=1m", "REMIT_MIN_FREE=1MB"}, variables)
	g.process = start(g.t, cmd)
	g.url = "http://" + g.await(g.t, listening)
	g.token = strings.TrimSpace(readFile(g.t, filepath.Join(g.data, server.AdminTokenFile)))
}

// systemd stands in for the socket on which a service reports.
func systemd(t *testing.T) (variable string, next func() string) {
	dir := st.Must(os.MkdirTemp("", "notify"))(t) //nolint:usetesting // a socket's path must be short
	socket := st.Must(net.ListenPacket("unixgram", dir+"/socket"))(t)
	t.Cleanup(func() { socket.Close(); os.RemoveAll(dir) })
	return "NOTIFY_SOCKET=" + dir + "/socket", func() string {
		message := make([]byte, 64)
		_ = socket.SetReadDeadline(time.Now().Add(time.Minute))
		n, _, _ := socket.ReadFrom(message) // silence is no state
		return string(message[:n])
	}
}

func TestAStopEndsStreamsFinishesCallsAndLosesNothingOfTheLedgersStream(t *testing.T) {
	t.Parallel()
	notify, state := systemd(t)
	g, release := &served{t: t, data: t.TempDir()}, make(chan struct{})
	g.startWith(notify, "REMIT_GRACE=1h")
	st.Same(t, "the state", state(), "READY=1")
	tracker, _ := g.employ(0, nil)
	tracker.Handle("echo", func(*upstreamtest.Request) string { <-release; return upstreamtest.Text("finished") })
	agent := st.NewAgent(t, g.url, g.remit("token", "create", "--agent", "analyst", "--project", "PU"))

	cursorFile, lines := filepath.Join(t.TempDir(), "cursor"), st.Must(os.Create(filepath.Join(t.TempDir(), "lines")))(t)
	defer lines.Close()
	follow := g.command("ledger", "stream", "--cursor-file", cursorFile)
	follow.Stdout = lines
	follower := start(t, follow)
	listen := st.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, agent.URL, nil))(t)
	listen.Header = agent.Header
	notices := st.Must(http.DefaultClient.Do(listen))(t) //nolint:bodyclose // on the next line
	defer notices.Body.Close()
	answered := make(chan string)
	go func() {
		reply, err := agent.Send(t.Context(), st.CallMessage("tracker__echo", "{}"))
		if err != nil {
			answered <- err.Error()
		} else {
			answered <- reply.Text()
		}
	}()
	st.Eventually(t, "the call is under way, and streamed", func() bool {
		return len(tracker.Calls()) == 1 && strings.Contains(readFile(t, lines.Name()), `"name":"tracker__echo"`)
	})

	g.signal(syscall.SIGTERM)
	st.Same(t, "the state", state(), "STOPPING=1")
	st.Must(io.ReadAll(notices.Body))(t)
	follower.await(t, "Trying again")
	close(release)
	st.Same(t, "the answer", <-answered, "finished")
	<-g.ended
	st.Same(t, "the exit status", g.ProcessState.ExitCode(), 0)
	verified := decode[wire.Verification](t, g.remit("ledger", "verify", "--data", g.data, "--json"))
	st.Same(t, "a checkpoint was signed", verified.OK && verified.Checkpoints > 0, true)

	g.startWith("REMIT_LISTEN=" + strings.TrimPrefix(g.url, "http://"))
	call := g.calls()[0]
	st.Same(t, "the outcome", call.Outcome, "done")
	st.Eventually(t, "the outcome is streamed", func() bool { return strings.Contains(readFile(t, lines.Name()), `{"outcome":{"of":`+call.ID+",") })
	_ = follower.Process.Signal(syscall.SIGTERM) // if it has ended already, its state says why
	<-follower.ended
	st.Same(t, "the follower's exit status", follower.ProcessState.ExitCode(), 0)
	all := readFile(t, lines.Name()) + g.remit("ledger", "stream", "--cursor-file", cursorFile, "--once")
	for i, line := range slices.Collect(strings.Lines(all)) {
		st.Same(t, "the next record", decode[wire.Streamed](t, line).ID, strconv.Itoa(i+1))
	}
}

func TestACallThatOutlastsTheGraceIsUnknown(t *testing.T) {
	t.Parallel()
	g := &served{t: t, data: t.TempDir()}
	g.startWith("REMIT_GRACE=1ms")
	tracker, _ := g.employ(0, nil)
	tracker.Handle("echo", func(r *upstreamtest.Request) string { <-r.Context().Done(); return "" })
	agent := st.NewAgent(t, g.url, g.remit("token", "create", "--agent", "analyst", "--project", "PU"))
	go agent.Send(t.Context(), st.CallMessage("tracker__echo", "{}")) //nolint:errcheck // it is cut off
	st.Eventually(t, "the call is under way", func() bool { return len(tracker.Calls()) == 1 })
	g.signal(syscall.SIGTERM)
	st.Eventually(t, "the gateway has ended", func() bool { return !g.running() })
	wantIn(t, readFile(t, g.logFile), "some calls were cut off")
	g.restart()
	st.Same(t, "the outcome", g.calls()[0].Outcome, "unknown")
}
