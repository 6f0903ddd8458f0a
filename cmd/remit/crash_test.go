package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

const crashTeam = `
connections: [{id: up, url: %q, tools: {echo: read, slow: read, write: approve}}]
agents: [{id: analyst, connections: [up]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, calls_per_minute: 1000000, connections: {up: {}}}]
`

// withSlowTools starts a gateway whose upstream answers slow and write only once release is called.
func withSlowTools(t *testing.T) (g *served, up *upstreamtest.Server, agentToken string, release func()) {
	up = upstreamtest.New(t, upstreamtest.Options{})
	up.SetTools(upstreamtest.EchoTool, `{"name":"slow","inputSchema":{"type":"object"}}`, `{"name":"write","inputSchema":{"type":"object"}}`)
	released, release := context.WithCancel(t.Context())
	t.Cleanup(release)
	for _, tool := range []string{"slow", "write"} {
		up.Handle(tool, func(*upstreamtest.Request) string {
			<-released.Done()
			return upstreamtest.Text("finished")
		})
	}
	g = startGateway(t)
	return g, up, g.apply(fmt.Sprintf(crashTeam, up.URL), "up"), release
}

// Each call's arguments carry a mark, by which it is known upstream and in the ledger.
var markPattern = regexp.MustCompile(`"mark":"([^"]*)"`)

func marked(mark string, size int) string {
	return fmt.Sprintf(`{"mark":%q,"padding":%q}`, mark, strings.Repeat("x", size))
}

func marksSeenBy(up *upstreamtest.Server) map[string]int {
	seen := map[string]int{}
	for _, call := range up.Calls() {
		seen[markPattern.FindStringSubmatch(call.Args)[1]]++
	}
	return seen
}

func awaitArrival(t *testing.T, up *upstreamtest.Server, mark string) {
	servertest.Eventually(t, mark+" arrives upstream", func() bool { return marksSeenBy(up)[mark] > 0 })
}

func TestASecondProcessIsRefusedTheDataFolder(t *testing.T) {
	g := startGateway(t)
	for _, args := range [][]string{{"serve", "--listen", "127.0.0.1:0"}, {"ledger", "verify"}} {
		second := start(t, g.command(append(args, "--data", g.data)...))
		second.await(t, "in use by another remit process")
		if <-second.ended; second.ProcessState.ExitCode() != 2 {
			t.Errorf("%v: %v", args, second.ProcessState)
		}
	}
	g.remit("ledger", "verify")
}

func TestTerminationLetsCallsFinish(t *testing.T) {
	g, up, token, release := withSlowTools(t)
	agent := servertest.NewAgent(t, g.url, token)
	approval := start(t, g.command("held", "approve", agent.Hold("up__write", marked("approved", 0))))
	var call sync.WaitGroup
	call.Go(func() {
		if reply, err := agent.Send(t.Context(), servertest.CallMessage("up__slow", marked("read", 0))); err != nil || reply.Text() != "finished" {
			t.Errorf("the call in flight got %+v, %v", reply, err)
		}
	})
	defer call.Wait()
	defer release()
	awaitArrival(t, up, "approved")
	awaitArrival(t, up, "read")

	g.signal(syscall.SIGTERM)
	g.await(t, "stopping")
	release()
	approval.await(t, "approved and done")
	if <-g.ended; !g.ProcessState.Success() {
		t.Errorf("%v:\n%s", g.ProcessState, readFile(t, g.logFile))
	}
	g.restart()
	for _, e := range g.calls() {
		if e.Effect == "allow" && e.Outcome != "done" {
			t.Errorf("%s is %s", e.Name, e.Outcome)
		}
	}
}

func (g *served) signal(s syscall.Signal) {
	if err := g.Process.Signal(s); err != nil {
		g.t.Fatal(err)
	}
}

// The server's launcher leaves a second process, which ignores the end of its
// input and SIGTERM. Both hold a FIFO open, which so ends only when they have.
func TestNoChildOutlivesTheGateway(t *testing.T) {
	const team = `
connections: [{id: child, command: [/bin/sh, -c, %q, %q], env: %s, tools: {echo: read}}]
agents: [{id: analyst, connections: [child]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, connections: {child: {}}}]
`
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			fifo := filepath.Join(t.TempDir(), "alive")
			output(t, exec.Command("mkfifo", fifo))
			alive := servertest.Must(os.OpenFile(fifo, os.O_RDONLY|syscall.O_NONBLOCK, 0))(t)
			defer alive.Close()
			command, env, _ := upstreamtest.Command(t, upstreamtest.Options{})
			launcher := fmt.Sprintf(`exec 3>'%s'; echo started >&3; (trap '' TERM; exec /bin/sleep 300) & exec "$0"`, fifo)
			g := startGateway(t)
			token := g.apply(fmt.Sprintf(team, launcher, command[0], servertest.Must(json.Marshal(env))(t)), "child")
			servertest.NewAgent(t, g.url, token).Expect("ran", "child__echo", "{}")

			g.signal(signal)
			<-g.ended
			_ = alive.SetReadDeadline(time.Now().Add(time.Minute)) // where it is not supported, the test's own limit applies
			if said, err := io.ReadAll(alive); err != nil || len(said) == 0 {
				t.Errorf("the children said %q, and then: %v", said, err)
			}
		})
	}
}
