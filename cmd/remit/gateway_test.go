package main

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/client"
	"remit/gateway/replay"
	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// A served is a gateway in a process of its own, driven through the command line.
type served struct {
	*process
	t         testing.TB
	data, url string
	token     string // of the person who runs the commands
}

func startGateway(t testing.TB) *served {
	g := &served{t: t, data: t.TempDir()}
	g.restart()
	return g
}

func (g *served) restart() {
	g.t.Helper()
	g.process = start(g.t, g.command(slices.Concat([]string{"serve", "--data", g.data, "--allow-commands"}, patient)...))
	g.url = "http://" + g.await(g.t, listening)
	g.token = strings.TrimSpace(readFile(g.t, filepath.Join(g.data, server.AdminTokenFile)))
}

func (g *served) command(args ...string) *exec.Cmd {
	cmd := exec.Command(program(g.t, "remit"), args...)
	cmd.Env = bareEnv(g.t, "REMIT_URL="+g.url, "REMIT_TOKEN="+g.token)
	return cmd
}

// remit runs a command that must succeed, and returns what it printed.
func (g *served) remit(args ...string) string {
	g.t.Helper()
	return output(g.t, g.command(args...))
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// apply applies a team file, accepts the tools of some connections, and returns
// a token for the agent analyst in the project PU.
func (g *served) apply(team string, connections ...string) string {
	g.t.Helper()
	apply := g.command("apply", "-f", "-")
	apply.Stdin = strings.NewReader(team)
	output(g.t, apply)
	for _, id := range connections {
		g.remit("connection", "review", id, "--accept")
	}
	return g.remit("token", "create", "--agent", "analyst", "--project", "PU")
}

func (g *served) held(id string) wire.Held {
	g.t.Helper()
	return decode[wire.Held](g.t, g.remit("held", "show", id, "--json"))
}

// calls returns the decisions about tool calls, oldest first.
func (g *served) calls() (entries []*wire.Entry) {
	g.t.Helper()
	for entry, err := range client.ReadEntries(strings.NewReader(g.remit("ledger", "export", "--kind", "tool"))) {
		entries = append(entries, servertest.Must(entry, err)(g.t))
	}
	return entries
}

// checkLedger verifies the ledger, and replays all of its decisions.
func (g *served) checkLedger() {
	g.t.Helper()
	v := decode[wire.Verification](g.t, g.remit("ledger", "verify", "--json"))
	if !v.OK || v.Decisions == 0 || v.Pruned > 0 {
		g.t.Errorf("verification: %+v", v)
	}
	if r := decode[replay.Report](g.t, g.remit("ledger", "replay", "--json")); !r.OK || int64(r.Same) < v.Decisions {
		g.t.Errorf("replay of %d decisions: %+v", v.Decisions, r)
	}
}

func wantIn(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
