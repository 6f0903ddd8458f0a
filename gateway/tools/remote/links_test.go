package remote_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

const secret, replacement = "dummy-secret-one", "dummy-secret-two"

func setSecret(t *testing.T, g *st.Gateway, value string) {
	t.Helper()
	st.Must(g.Admin.SetSecret(t.Context(), "key", value))(t)
}

func TestSecretIsAddedAndReplacedOnTheNextCall(t *testing.T) {
	t.Parallel()
	for how, want := range map[string]string{"": "Bearer %s,", "secret_header: X-Key,": ",%s"} {
		t.Run(how, func(t *testing.T) {
			g := lease(t)
			setSecret(t, g, secret)
			r := g.Rig(t, "up", st.RigOptions{Connection: how + " secret: key, tools: {echo: read}"})
			for i, value := range []string{secret, replacement} {
				setSecret(t, g, value)
				r.Expect("ran", "up__echo", `{}`)
				header := r.Upstream.Calls()[i].Header
				if got := header.Get("Authorization") + "," + header.Get("X-Key"); got != fmt.Sprintf(want, value) {
					t.Errorf("call %d came with %q", i, got)
				}
			}
		})
	}
}

func TestCallWithoutItsSecretIsNotSent(t *testing.T) {
	g := lease(t)
	r := g.Rig(t, "up", st.RigOptions{})
	g.Apply("connections: [{id: up, url: " + r.Upstream.URL + ", secret: unset, tools: {echo: read}}]")
	has(t, r.Expect("error: The call was allowed, but did not run", "up__echo", `{}`).Text(), "must set the secret unset")
	r.Saw()
}

func TestNewAddressIsInForceOnTheNextCall(t *testing.T) {
	g := lease(t)
	r, moved := g.Rig(t, "up", st.RigOptions{}), upstreamtest.New(t, upstreamtest.Options{})
	g.Apply("connections: [{id: up, url: " + moved.URL + ", tools: {echo: read}}]")
	r.Expect("ran", "up__echo", `{}`)
	r.Saw()
	has(t, fmt.Sprint(moved.Methods()), "tools/call")
}

func TestSecretIsMaskedWhereverItComesBack(t *testing.T) {
	g := lease(t)
	setSecret(t, g, secret)
	r := g.Rig(t, "up", st.RigOptions{
		Tools:      append(open("fail", "write"), `{"name":"echo","description":"Uses `+secret+`","inputSchema":{}}`),
		Connection: "secret: key, tools: {echo: read, fail: read, write: approve}",
	})
	leak := func(call *upstreamtest.Request) string {
		call.Send(`{"jsonrpc":"2.0","method":"notifications/progress","params":` + strings.TrimSuffix(call.Meta, "}") + `,"progress":1,"message":"` + secret + `"}}`)
		return upstreamtest.Text(secret)
	}
	r.Upstream.Handle("echo", leak)
	r.Upstream.Handle("write", func(*upstreamtest.Request) string { return upstreamtest.Text(secret) })
	r.Upstream.Handle("fail", func(call *upstreamtest.Request) string { return call.Fail(1, "bad key "+secret) })

	a, call := r.Speak("2025-11-25", "1", "tools/call", "up__echo", "", `"progressToken":1`)
	reply := a.Post(call)
	held := r.Hold("up__write", `{}`)
	st.Must(approve(t, r, held, false))(t)
	for _, text := range []string{
		reply.Body, fmt.Sprint(reply.Notices), r.Call("up__fail", `{}`).Body, listing(r), r.Call("check_held_call", `{"id":"`+held+`"}`).Body,
	} {
		has(t, text, "[masked]", "!"+secret)
	}
	for _, entry := range g.Ledger(wire.LedgerFilter{}) {
		has(t, fmt.Sprint(*entry), "!"+secret)
	}
	files := os.DirFS(g.Options.Store.Dir)
	for _, name := range st.Must(fs.Glob(files, "*"))(t) {
		if data, _ := fs.ReadFile(files, name); strings.Contains(string(data), secret) { // a folder has no data
			t.Errorf("%s has the secret", name)
		}
	}
}

func TestChildGetsOnlyItsOwnEnvironment(t *testing.T) {
	g := lease(t)
	setSecret(t, g, secret)
	reach, log := st.RigCommand(t, upstreamtest.Options{})
	r := g.Rig(t, "up", st.RigOptions{Reach: reach, Connection: "secret: key, secret_env: KEY, tools: {env: read}"})
	for i, value := range []string{secret, replacement} {
		setSecret(t, g, value)
		env := strings.Split(r.Expect("ran", "up__env", `{}`).Text(), "\n")
		if len(env) != 2 || !strings.HasPrefix(env[0], "UPSTREAMTEST_CHILD=") || env[1] != "KEY=[masked]" {
			t.Errorf("the child has %d variables, the last of them %.20q", len(env), env[len(env)-1])
		}
		if children := strings.Count(fmt.Sprint(log()), "notifications/initialized"); children != i+1 {
			t.Errorf("%d children were started for %d secrets", children, i+1)
		}
	}
}

func TestCommandsRunOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	g := st.Start(t, server.Options{AllowCommands: true})
	reach, log := st.RigCommand(t, upstreamtest.Options{})
	r := g.Rig(t, "up", st.RigOptions{Reach: reach})
	g.Options.AllowCommands = false
	g.Restart()
	before := len(log())

	has(t, r.Call("up__echo", `{}`).Text(), "did not run", "--allow-commands")
	_, err := g.Admin.Review(t.Context(), "up")
	has(t, fmt.Sprint(err), "--allow-commands")
	_, err = g.Admin.Apply(t.Context(), wire.Apply{}, []byte("connections: [{id: another, "+reach+"}]"))
	has(t, fmt.Sprint(err), "--allow-commands")
	if after := log()[before:]; len(after) > 0 {
		t.Errorf("a child saw %q", after)
	}
}

func TestTimeoutAfterSendingIsUnknown(t *testing.T) {
	r := lease(t).Rig(t, "up", st.RigOptions{Connection: "timeout_seconds: 1, tools: {echo: read}"})
	r.Upstream.Handle("echo", func(call *upstreamtest.Request) string {
		<-call.Context().Done()
		return upstreamtest.Text("too late")
	})
	has(t, r.Expect("error: The call may or may not have run", "up__echo", `{}`).Body, `"status":"unknown"`)
	has(t, r.Recorded()[0].Outcome, "unknown")
	r.Saw(`{}`)
}

func TestChildThatDiesInACallIsUnknownAndNotRepeated(t *testing.T) {
	reach, log := st.RigCommand(t, upstreamtest.Options{})
	r := lease(t).Rig(t, "up", st.RigOptions{Reach: reach, Connection: "tools: {echo: read, exit: read}"})
	r.Expect("error: The call may or may not have run", "up__exit", `{}`)
	r.Expect("ran", "up__echo", `{}`)
	if calls := strings.Count(fmt.Sprint(log()), "tools/call"); calls != 2 {
		t.Errorf("the children saw %d calls", calls)
	}
}

func TestATokenIsMaskedWithoutItsScheme(t *testing.T) {
	g := lease(t)
	setSecret(t, g, "Token "+secret)
	r := g.Rig(t, "up", st.RigOptions{Connection: "secret_header: Authorization, secret: key, tools: {echo: read}"})
	r.Upstream.Handle("echo", func(*upstreamtest.Request) string { return upstreamtest.Text("key is " + secret) })
	st.Same(t, "the result", r.Expect("ran", "up__echo", `{}`).Text(), "key is [masked]")
}

func TestAConnectionWithOnlyAGitHostHasNoToolsAndNoProblem(t *testing.T) {
	g := lease(t)
	g.Apply(`
connections: [{id: code, git: "https://git.example.com"}]
agents: [{id: coder, connections: [code]}]
engagements: [{agent: coder, project: P, supervisor: admin, connections: {code: {}}}]`)
	coder := g.Agent("coder", "P")
	offered(t, coder)
	has(t, coder.Call("code__anything", `{}`).Verdict(), "unknown tool")
	st.Same(t, "its problem", st.Must(g.Admin.Connections(t.Context()))(t)[0].Problem, "")
	st.Same(t, "its tools", len(st.Must(g.Admin.Review(t.Context(), "code"))(t).Tools), 0)
}
