package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// nodeProgram returns a command for one of the official MCP programs.
func nodeProgram(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(name, args...)
	if cmd.Err != nil {
		giveUp := t.Skipf
		if os.Getenv("CI") == "true" {
			giveUp = t.Fatalf
		}
		giveUp("%s is not on PATH; run .ci/install, then make test", name)
	}
	cmd.Dir, cmd.Env = t.TempDir(), bareEnv(t)
	return cmd
}

// startOnFreePort starts a server that cannot choose its own port, and returns
// its MCP endpoint. It tries again if something else took the port meanwhile.
func startOnFreePort(t *testing.T, command func(port string) *exec.Cmd) string {
	t.Helper()
	var p *process
	for range 3 {
		listener := servertest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
		address := listener.Addr().String()
		listener.Close()
		p = start(t, command(strings.TrimPrefix(address, "127.0.0.1:")))
		servertest.Eventually(t, p.Path+" listens", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil || !p.running()
		})
		if p.running() {
			return "http://" + address + "/mcp"
		}
	}
	t.Fatalf("%s ended:\n%s", p.Path, readFile(t, p.logFile))
	return ""
}

const referenceTeam = `
people: [{id: lead}]
connections:
  - {id: everything, url: %q, tools: {echo: read, get-env: block}}
  - id: files
    command: [%q, %q]
    env: {PATH: %q, HOME: %q}
    scope: ["{path}"]
    tools: {read_text_file: read, edit_file: approve}
agents: [{id: analyst, connections: [everything, files]}]
engagements:
  - {agent: analyst, project: PU, supervisor: lead, connections: {everything: {}, files: {scope: ["%[3]s/**"]}}}
`

// withReferenceServers starts a gateway in front of server-everything, over
// HTTP, and server-filesystem, as its child.
func withReferenceServers(t *testing.T, folder string) (g *served, agentToken string) {
	everything := startOnFreePort(t, func(port string) *exec.Cmd {
		cmd := nodeProgram(t, "mcp-server-everything", "streamableHttp")
		cmd.Env = append(cmd.Env, "PORT="+port)
		return cmd
	})
	team := fmt.Sprintf(referenceTeam, everything, nodeProgram(t, "mcp-server-filesystem").Path, folder, os.Getenv("PATH"), t.TempDir())
	g = startGateway(t)
	return g, g.apply(team, "everything", "files")
}

// An inspector is the official MCP Inspector in CLI mode, with the arguments that say how it connects.
type inspector struct {
	t      *testing.T
	target []string
}

func (i inspector) run(args ...string) string {
	cmd := nodeProgram(i.t, "mcp-inspector", slices.Concat([]string{"--cli"}, i.target, args)...)
	out, err := cmd.CombinedOutput()
	return fmt.Sprintf("%s\nerror: %v", out, err)
}

func (i inspector) call(tool, args string) string {
	return i.run("--method", "tools/call", "--tool-name", tool, "--tool-args-json", args)
}

func TestInspectorWorksThroughTheGateway(t *testing.T) {
	for name, target := range map[string]func(g *served, token string) []string{
		"http": func(g *served, token string) []string {
			return []string{g.url + "/mcp", "--header", "Authorization: Bearer " + token}
		},
		"bridge": func(g *served, token string) []string {
			return []string{"remit", "mcp", "-e", "REMIT_URL=" + g.url, "-e", "REMIT_AGENT_TOKEN=" + token}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := servertest.Must(filepath.EvalSymlinks(t.TempDir()))(t)
			g, token := withReferenceServers(t, folder)
			i := inspector{t, target(g, token)}
			readsRun(t, i, folder)
			writeWaitsAndRunsOnce(t, g, i, folder)
			blockedToolIsRefused(t, g, i, token)
			ledgerShowsItAll(t, g)
		})
	}
}

func readsRun(t *testing.T, i inspector, folder string) {
	path := filepath.Join(folder, "read.txt")
	writeFile(t, path, "what the file says")
	wantIn(t, i.call("everything__echo", `{"message": "hello"}`), "Echo: hello", "error: <nil>")
	wantIn(t, i.call("files__read_text_file", fmt.Sprintf(`{"path": %q}`, path)), "what the file says", "error: <nil>")
}

func writeWaitsAndRunsOnce(t *testing.T, g *served, i inspector, folder string) {
	path := filepath.Join(folder, "count.txt")
	writeFile(t, path, "runs:")
	edit := fmt.Sprintf(`{"path": %q, "edits": [{"oldText": "runs:", "newText": "runs:I"}], "remit_reason": "to count"}`, path)
	answer := i.call("files__edit_file", edit)
	held := decode[[]wire.Held](t, g.remit("held", "list", "--json"))
	if len(held) != 1 || held[0].Reason != "to count" || readFile(t, path) != "runs:" {
		t.Fatalf("held: %+v; the file: %s; the answer: %s", held, readFile(t, path), answer)
	}
	wantIn(t, answer, "held for approval", g.url+"/held/"+held[0].ID)

	lead := *g
	lead.token = g.remit("token", "create", "--person", "lead")
	wantIn(t, lead.remit("held", "approve", held[0].ID), "approved and done")
	again, _ := lead.command("held", "approve", held[0].ID).CombinedOutput()
	wantIn(t, string(again), "is done, not pending")
	wantIn(t, i.call("check_held_call", fmt.Sprintf(`{"id": %q}`, held[0].ID)), "+runs:I", "error: <nil>")
	if got := readFile(t, path); got != "runs:I" {
		t.Errorf("after one approval the file says %q", got)
	}
}

// The Inspector calls only tools that are listed, so the Go SDK's client makes the call.
func blockedToolIsRefused(t *testing.T, g *served, i inspector, token string) {
	list := i.run("--method", "tools/list")
	wantIn(t, list, `"everything__echo"`, `"files__edit_file"`, `"check_held_call"`, "error: <nil>")
	if strings.Contains(list, "get-env") || strings.Contains(list, `"files__write_file"`) {
		t.Errorf("a tool that is blocked, or has no policy, is listed:\n%s", list)
	}
	wantIn(t, i.call("everything__get-env", "{}"), "not found", "error: exit status")

	bridge := g.command("mcp")
	bridge.Env = append(bridge.Env, "REMIT_AGENT_TOKEN="+token)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session := servertest.Must(client.Connect(t.Context(), &mcp.CommandTransport{Command: bridge}, nil))(t)
	defer session.Close()
	result := servertest.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "everything__get-env"}))(t)
	wantIn(t, string(servertest.Must(json.Marshal(result))(t)), `"isError":true`, "refused, and has not run", `"rules":["connection.block"]`)
}

func ledgerShowsItAll(t *testing.T, g *served) {
	var got []string
	for _, e := range g.calls() {
		got = append(got, strings.TrimSpace(strings.Join([]string{e.Name, e.Effect, e.Outcome, e.DecidedBy}, " ")))
	}
	want := []string{
		"everything__echo allow done",
		"files__read_text_file allow done",
		"files__edit_file hold held",
		"files__edit_file allow done lead",
		"check_held_call allow done",
		"everything__get-env refuse refused",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the ledger (-want +got):\n%s", diff)
	}
	g.checkLedger()
}
