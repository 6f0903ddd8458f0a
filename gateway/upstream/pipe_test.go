package upstream_test

import (
	"bufio"
	"bytes"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/gateway/mcpwire"
	"remit/gateway/upstream"
	"remit/gateway/upstream/upstreamtest"
)

func TestAChildGetsExactlyItsEnvironment(t *testing.T) {
	t.Setenv("GATEWAY_ONLY", "private")
	cfg, _ := childConfig(t, upstreamtest.Options{})
	cfg.Env = append(cfg.Env, "A=b")
	if got, want := mustCall(t, open(t, cfg), "env", `{}`).JSON, upstreamtest.Text(strings.Join(cfg.Env, "\n")); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	bare := open(t, upstream.Config{Command: []string{"/bin/sh", "-c", `echo "<$GATEWAY_ONLY>" >&2`}})
	wantFailure(t, tryCall(t, bare, "echo"), notSent, "its last output: <>")
}

func TestAChildThatExitsAfterEachCallLosesNone(t *testing.T) {
	t.Parallel()
	cfg, log := childConfig(t, upstreamtest.Options{})
	c := open(t, cfg)
	for range 3 {
		mustCall(t, c, "last", `{}`)
	}
	wantCount(t, log(), "tools/call", 3)
}

func TestAChildThatDiesIsReportedAndRestarted(t *testing.T) {
	t.Parallel()
	cfg, log := childConfig(t, upstreamtest.Options{})
	var logged bytes.Buffer
	mayList := make(chan struct{}, 1)
	cfg.Secrets, cfg.Logger = []string{"hunter2"}, slog.New(slog.NewTextHandler(&logged, nil))
	cfg.OnTools = func(ctx context.Context, _ []upstream.Tool) error {
		select {
		case <-mayList:
		case <-ctx.Done():
		}
		return nil
	}
	c := open(t, cfg)
	mayList <- struct{}{}

	const want = `the server exited (exit status 3); its last output: exiting on {"key":"[masked]"}`
	_, err := c.Call(t.Context(), upstream.Call{Tool: "exit", Args: []byte(`{"key":"hunter2"}`)})
	wantFailure(t, err, unknown, want)
	wantText(t, c.Health(), want)

	close(mayList)
	eventually(t, "the child is back, unprompted", func() bool { return c.Health() == nil })
	wantCount(t, log(), "tools/call", 1)
	if err := c.Close(t.Context()); err != nil || strings.Contains(logged.String(), "hunter2") || !strings.Contains(logged.String(), "exiting on") {
		t.Errorf("error %v, log:\n%s", err, &logged)
	}
}

func TestAChildHearsOfCancellation(t *testing.T) {
	for _, revision := range []string{"2025-06-18", mcpwire.Stateless} {
		cfg, log := childConfig(t, upstreamtest.Options{Revision: revision})
		ctx, cancel := context.WithCancel(t.Context())
		_, err := open(t, cfg).Call(ctx, upstream.Call{Tool: "sleep", Progress: true, Notify: func(upstream.Notice) { cancel() }})
		cancel()
		wantFailure(t, err, unknown, "context canceled")
		eventually(t, "the child is told", func() bool { return count(log(), "notifications/cancelled") == 1 })
	}
}

func TestASlowCallerStallsNobodyAndOutputIsBounded(t *testing.T) {
	var logged bytes.Buffer
	cfg := playing("rogue")
	cfg.Logger = slog.New(slog.NewTextHandler(&logged, nil))
	c := open(t, cfg)
	stuck, release := make(chan struct{}, 1000), make(chan struct{})
	slow := inBackground(t.Context(), c, upstream.Call{Tool: "chatty", Progress: true, Notify: func(upstream.Notice) {
		stuck <- struct{}{}
		<-release
	}})
	<-stuck
	mustCall(t, c, "quick", `{}`)
	close(release)
	if err := <-slow; err != nil {
		t.Error(err)
	}
	if err := c.Close(t.Context()); err != nil || strings.Count(logged.String(), "\n") != 201 {
		t.Errorf("error %v, %d lines logged, want 200 and a warning", err, strings.Count(logged.String(), "\n"))
	}
}

func TestABadLineFailsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	c := open(t, playing("rogue"))
	wantFailure(t, tryCall(t, c, "garbled"), unknown, "malformed")
	wantFailure(t, tryCall(t, c, "huge"), unknown, "limit of 64 MiB")
	wantFailure(t, <-inBackground(t.Context(), c, upstream.Call{Tool: "quick", Args: []byte("{\n}")}), notSent, "line break")
	if got := mustCall(t, c, "large", `{}`); len(got.JSON) != 17<<20+len(`{"text":""}`) {
		t.Errorf("got %d bytes", len(got.JSON))
	}
}

func TestAChildThatStopsReadingIsReplaced(t *testing.T) {
	t.Parallel()
	cfg := playing("rogue")
	cfg.Timeout = time.Second
	c := open(t, cfg)
	eventually(t, "the child stops reading", func() bool { return tryCall(t, c, "deaf") == nil })
	args := `{"text":"` + strings.Repeat("x", 1<<20) + `"}`
	wantFailure(t, <-inBackground(t.Context(), c, upstream.Call{Tool: "quick", Args: []byte(args)}), unknown, "no answer within 1s")
	eventually(t, "a new child answers", func() bool { return tryCall(t, c, "quick") == nil })
}

func TestAChildsRequestsAndNoticesAreHandled(t *testing.T) {
	cfg := playing("rogue")
	onTools, listed := listings()
	cfg.OnTools = onTools
	c := open(t, cfg)
	const want = `{"jsonrpc":"2.0","id":9007199254740993,"error":{"code":-32601,"message":"method not found"}}`
	if got := mustCall(t, c, "ask", `{}`); string(got.JSON) != want {
		t.Errorf("the child was answered with %s", got.JSON)
	}
	mustCall(t, c, "change", `{}`)
	if mustCall(t, c, "quick", `{}`); len(listed) != 2 {
		t.Errorf("the call after a notice ran after %d listings, want 2", len(listed))
	}
}

func TestAChildNeedNotAnswerTheFirstProbe(t *testing.T) {
	t.Parallel()
	conns := map[string]*upstream.Conn{}
	for _, role := range []string{"silent", "fragile", "late"} {
		cfg := playing(role)
		cfg.Timeout = time.Second
		conns[role] = open(t, cfg)
		conns[role].Start()
	}
	for role, c := range conns {
		if _, err := c.Tools(t.Context()); err != nil {
			t.Errorf("%s: %v", role, err)
		}
	}
}

func TestNothingAChildStartedOutlivesClose(t *testing.T) {
	c := open(t, playing("rogue"))
	spawned := mustCall(t, c, "spawn", `{}`).JSON
	if err := c.Close(t.Context()); err != nil {
		t.Error(err)
	}
	wantGone(t, string(spawned))
}

func TestNothingAChildStartedOutlivesAKilledGateway(t *testing.T) {
	cfg := playing("gateway")
	gateway := exec.CommandContext(t.Context(), cfg.Command[0])
	gateway.Env = cfg.Env
	out, err := gateway.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := gateway.Start(); err != nil {
		t.Fatal(err)
	}
	spawned, _ := bufio.NewReader(out).ReadString('\n')
	_ = gateway.Process.Kill()
	_ = gateway.Wait()
	wantGone(t, spawned)
}

// wantGone waits for the end of the process named in the result of spawn.
func wantGone(t *testing.T, spawned string) {
	t.Helper()
	pid, err := strconv.Atoi(strings.Trim(spawned, "{\"pid:}\n"))
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "the process is gone", func() bool {
		// In a container, nothing may ever reap an orphan.
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		return syscall.Kill(pid, 0) != nil || bytes.Contains(stat, []byte(") Z "))
	})
}
