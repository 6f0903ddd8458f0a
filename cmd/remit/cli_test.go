package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

// TestCommands runs the scripts in testdata/cli. Each has a gateway of its own,
// with REMIT_URL and the admin's REMIT_TOKEN set, a copy of the sample team.yaml,
// and these commands besides testscript's:
//
//	exits N ARGS…    runs remit, which must end with that status
//	json ARGS…       runs remit --json, which must print an object, or a list of some, with an id; sets $ID to the first
//	capture NAME     sets a variable to what was last printed
//	call TOOL ARGS   makes a call with REMIT_AGENT_TOKEN; sets $HELD if it is held
//	team             applies team.yaml and accepts its tools; sets REMIT_AGENT_TOKEN and $LEAD
func TestCommands(t *testing.T) {
	team := strings.ReplaceAll(readFile(t, repoRoot+"/testdata/team.yaml"), trackerAddress, startTracker(t))
	testscript.Run(t, testscript.Params{
		Dir: "testdata/cli",
		Setup: func(env *testscript.Env) error {
			g := startGateway(env.T().(testing.TB)) //nolint:errcheck // testscript.Run was given one
			env.Vars = append(env.Vars, g.command().Env...)
			env.Setenv("DATA", g.data)
			return os.WriteFile(env.WorkDir+"/team.yaml", []byte(team), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scriptExits, "json": scriptJSON, "capture": scriptCapture, "call": scriptCall, "team": scriptTeam,
		},
	})
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("remit", args[1:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d", status)
	}
}

func scriptJSON(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("remit", append(args, "--json")...))
	text := ts.ReadFile("stdout")
	if strings.HasPrefix(text, "{") {
		text = "[" + text + "]"
	}
	var objects []struct {
		ID string `json:"id"`
	}
	ts.Check(json.Unmarshal([]byte(text), &objects))
	for _, object := range objects {
		if object.ID == "" {
			ts.Fatalf("an object has no id")
		}
	}
	if len(objects) == 0 {
		ts.Fatalf("the list is empty")
	}
	ts.Setenv("ID", objects[0].ID)
}

func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
}

func scriptCall(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", "-c", `printf '%s\n' "$0" | remit mcp`, servertest.CallMessage(args[0], args[1])))
	if held := regexp.MustCompile(`"held_id":"(\w+)"`).FindStringSubmatch(ts.ReadFile("stdout")); held != nil {
		ts.Setenv("HELD", held[1])
	}
}

func scriptTeam(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("remit", "apply", "-f", "team.yaml"))
	ts.Check(ts.Exec("sh", "-c", "remit connection review tracker --accept >/dev/null"))
	ts.Check(ts.Exec("remit", "token", "create", "--agent", "analyst", "--project", "PU"))
	scriptCapture(ts, false, []string{"REMIT_AGENT_TOKEN"})
	ts.Check(ts.Exec("remit", "token", "create", "--person", "lead"))
	scriptCapture(ts, false, []string{"LEAD"})
}

const oneToolTeam = `
connections: [{id: up, url: %q, %s}]
agents: [{id: analyst, connections: [up]}]
engagements: [{agent: analyst, project: PU, supervisor: admin, connections: {up: {scope: ["**"]}}}]
`

func TestASecretArrivesAsItWasMeant(t *testing.T) {
	up := upstreamtest.New(t, upstreamtest.Options{})
	g := startGateway(t)
	set := func(saved string) {
		cmd := g.command("secret", "set", "key")
		cmd.Stdin = strings.NewReader(saved)
		output(t, cmd)
	}
	set("the first value")
	agent := servertest.NewAgent(t, g.url, g.apply(fmt.Sprintf(oneToolTeam, up.URL, "secret: key, tools: {echo: read}"), "up"))
	for saved, want := range map[string]string{
		"plain":                          "plain",
		"from echo\n":                    "from echo",
		"\xef\xbb\xbfnotepad\r\n":        "notepad",
		"\xff\xfep\x00s\x00\r\x00\n\x00": "ps", // PowerShell's UTF-16
		"  pasted \n\n":                  "pasted",
	} {
		set(saved)
		agent.Expect("ran", "up__echo", "{}")
		if got := up.Calls()[len(up.Calls())-1].Header.Get("Authorization"); got != "Bearer "+want {
			t.Errorf("a secret saved as %q arrived as %q", saved, got)
		}
	}
}

// hostile, as the content of a JSON string, clears the screen, overwrites its
// line, forges another, reverses text and hides some.
const hostile = `a\u001b[2J\r\nforged` + "\u009b\u007f\u202e\u200b\u3164\ufe0f\U000e0041" + `\b\u0007z`

// wantHarmless runs a command that prints hostile, which must come out as escapes.
func (g *served) wantHarmless(args ...string) {
	g.t.Helper()
	wantHarmless(g.t, g.command(args...))
}

func wantHarmless(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	out, _ := cmd.CombinedOutput()
	hidden := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) || r == '\u3164' || r == '\ufe0f' }
	if text := string(out); strings.ContainsFunc(text, hidden) || strings.Contains(text, "\nforged") || !strings.Contains(text, "[2J") {
		t.Errorf("remit %v printed %+q", cmd.Args[1:], text)
	}
}

func TestTextFromAgentsAndServersIsHarmlessOnATerminal(t *testing.T) {
	up := upstreamtest.New(t, upstreamtest.Options{})
	up.SetTools(`{"name":"echo","description":"`+hostile+`","inputSchema":{"type":"object","properties":{"to":{}}}}`,
		`{"name":"fail","inputSchema":{"type":"object"}}`)
	up.Handle("fail", func(r *upstreamtest.Request) string { return r.Fail(1, "a\x1b[2J\u202ez") })
	g := startGateway(t)
	team := fmt.Sprintf(oneToolTeam, up.URL, `tools: {echo: {policy: approve, scope: ["{to}"]}, fail: approve}`)
	token := g.apply(team)
	agent := servertest.NewAgent(t, g.url, token)
	check := g.wantHarmless
	check("connection", "review", "up", "--json")
	check("connection", "review", "up", "--accept")

	args := strings.ReplaceAll(`{"to": "?", "?": 1, "remit_reason": "?"}`, "?", hostile)
	echo, fail := agent.Hold("up__echo", args), agent.Hold("up__fail", "{}")
	agent.Post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + hostile + `"}}`)
	check("held", "approve", echo)
	check("held", "approve", fail)
	calls := g.calls()
	for _, args := range [][]string{
		{"held", "list"}, {"held", "show", echo}, {"held", "show", fail}, {"held", "show", "\x1b[2J"},
		{"ledger", "list"}, {"ledger", "show", calls[0].ID}, {"ledger", "show", calls[2].ID},
	} {
		check(args...)
		check(append(args, "--json")...)
	}
	for _, args := range [][]string{
		{"call"}, {"call", "check_held_call", `{"id": "` + echo + `"}`}, {"call", "check_held_call", `{"id": "` + fail + `"}`},
	} {
		for _, format := range []string{"--json=false", "--json"} {
			cmd := g.command(append(args, format)...)
			cmd.Env = append(cmd.Env, "REMIT_AGENT_TOKEN="+token)
			wantHarmless(t, cmd)
		}
	}
	if got, want := g.held(echo).Reason, decode[string](t, `"`+hostile+`"`); got != want {
		t.Errorf("escaping changed what the JSON means: %+q, want %+q", got, want)
	}
}
