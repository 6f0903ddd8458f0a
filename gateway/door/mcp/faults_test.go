package mcp_test

// Each test here is a fault that users have met in another MCP gateway.

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway/mcpwire"
	"remit/gateway/policy/check"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

var acceptableName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// checkCallable checks that a connection's one tool is listed under a name that clients take, and that leads to it.
func checkCallable(t *testing.T, connection, tool string) {
	t.Parallel()
	r := st.Lease(t).Rig(t, connection, st.RigOptions{
		Tools: []string{st.ToolTaking(tool, "")}, Connection: fmt.Sprintf("tools: {%q: read}", tool),
	})
	name := r.Tools()[2]
	if !acceptableName.MatchString(name) {
		t.Errorf("%s is listed as %s", tool, name)
	}
	r.Expect("ran", name, `{}`)
	same(t, []string{r.Upstream.Calls()[0].Tool}, tool)
}

func TestListedNamesHaveNoOddCharacters(t *testing.T) { checkCallable(t, "up", "a.b:c") }

func TestListedNamesStayWithin64Characters(t *testing.T) {
	checkCallable(t, "gitlab", strings.Repeat("x", 60))
}

func TestLostUpstreamSessionIsReestablished(t *testing.T) {
	r := rig(t, st.RigOptions{})
	r.Expect("ran", "up__echo", `{"n":1}`)
	r.Upstream.ForgetSessions()
	r.Expect("ran", "up__echo", `{"n":2}`)
	r.Saw(`{"n":1}`, `{"n":2}`)
}

func TestEveryPageOfToolsIsServed(t *testing.T) {
	r := rig(t, st.RigOptions{
		Server: upstreamtest.Options{PageSize: 1},
		Tools:  []string{st.ToolTaking("a", ""), st.ToolTaking("b", "")}, Connection: "tools: {a: read, b: read}",
	})
	same(t, r.Tools(), "check_held_call", "propose_memory", "up__a", "up__b")
}

func TestCursorThatNeverAdvancesIsReported(t *testing.T) {
	t.Parallel()
	up := upstreamtest.New(t, upstreamtest.Options{PageSize: 1, NoGET: true})
	up.SetToolsQuietly(st.ToolTaking("a", ""), st.ToolTaking("b", ""), st.ToolTaking("c", ""))
	stuck := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		up.ServeHTTP(answer, r)
		w.Header()["Content-Type"], w.Header()[mcpwire.HeaderSession] = answer.Header()["Content-Type"], answer.Header()[mcpwire.HeaderSession]
		w.WriteHeader(answer.Code)
		_, _ = io.Copy(w, bytes.NewReader(bytes.Replace(answer.Body.Bytes(), []byte(`"nextCursor":"2"`), []byte(`"nextCursor":"1"`), 1)))
	}))
	defer stuck.Close()
	g := st.Lease(t)
	g.Apply("connections: [{id: up, url: " + stuck.URL + "}]")
	_, err := g.Admin.Review(t.Context(), "up")
	contains(t, fmt.Sprint(err), "repeats a cursor")
}

func TestLargeIntegersSurviveAsArgumentResultAndID(t *testing.T) {
	r := rig(t, st.RigOptions{})
	const args = `{"n":` + big + `}`
	reply := post(r.Speak(legacy, big, "tools/call", "up__echo", `"arguments":`+args, ""))
	contains(t, reply.Body, `"id":`+big, `"structuredContent":`+args)
	r.Saw(args)
	contains(t, string(r.Recorded()[0].Input), args)
}

func TestKeysCannotBeSpeltTwice(t *testing.T) {
	r := rig(t, st.RigOptions{})
	for params, cause := range map[string]string{
		`"name":"up__echo","Name":"up__delete"`:                        "only in letter case",
		`"name":"up__echo","name":"up__delete"`:                        "given twice",
		`"name":"up__echo","arguments":{"name":"read","Name":"del"}`:   "only in letter case",
		`"name":"up__echo","arguments":{"name":"read","name":"del"}`:   "given twice",
		`"name":"up__echo","arguments":{"a":[{"k":1,"\u212a":2}]}`:     "only in letter case",
		`"name":"up__echo","arguments":{"name":1,"\u006eame":2}`:       "given twice",
		`"name":"up__echo","arguments":{},"Arguments":{"force":true}`:  "only in letter case",
		`"name":"up__echo","Arguments":{"force":true}`:                 `write the key "Arguments" as "arguments"`,
		`"name":"up__echo","arguments":{},"argument\u017f":{"a":true}`: "only in letter case",
	} {
		turnedDown(t, r.Post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{`+params+`}}`), 400, -32600, cause)
	}
	untouched(t, r)
}

func TestBatchIsTurnedDownWhole(t *testing.T) {
	r := rig(t, st.RigOptions{Connection: "tools: {echo: block}"})
	for _, revision := range revisions {
		a, call := r.Speak(revision, "1", "tools/call", "up__echo", "", "")
		turnedDown(t, a.Post("["+call+"]"), 400, -32600, "batches are not accepted")
	}
	untouched(t, r)
}

func TestUnknownMethodsGoNowhere(t *testing.T) {
	r := rig(t, st.RigOptions{})
	methods := []string{"x/unknown", "resources/write", "sampling/createMessage", "tasks/get", "Tools/Call"}
	for _, method := range methods {
		turnedDown(t, post(r.Speak(legacy, "1", method, "up__echo", "", "")), 200, -32601, method)
		turnedDown(t, post(r.Speak(mcpwire.Stateless, "1", method, "up__echo", "", "")), 404, -32601, method)
		turnedDown(t, r.Post(`{"jsonrpc":"2.0","method":"`+method+`"}`), 400, -32600, "needs an id")
	}
	if reply := r.Post(`{"jsonrpc":"2.0","method":"notifications/unknown"}`); reply.Status != http.StatusAccepted {
		t.Errorf("a notification got %d", reply.Status)
	}
	for _, method := range append(methods, "notifications/unknown") {
		if slices.Contains(r.Upstream.Methods(), method) {
			t.Errorf("the server saw %s", method)
		}
	}
	untouched(t, r)
}

func TestListIsFilteredEvenAfterANotification(t *testing.T) {
	r := rig(t, st.RigOptions{
		Server: upstreamtest.Options{SSE: true, LogFirst: true},
		Tools:  []string{upstreamtest.EchoTool, st.ToolTaking("wipe", "")}, Connection: "tools: {echo: read, wipe: block}",
	})
	same(t, r.Tools(), "check_held_call", "propose_memory", "up__echo")
}

func TestEventStreamsMayEndLinesWithCRLF(t *testing.T) {
	r := rig(t, st.RigOptions{Server: upstreamtest.Options{SSE: true, CRLF: true}})
	contains(t, r.Expect("ran", "up__echo", `{"a":1}`).Text(), `{"a":1}`)
}

func TestDefinitionsKeepEveryKeyword(t *testing.T) {
	const (
		schema = `"oneOf":[{"required":["a"]},{"required":["b"]}],"properties":{"a":{"maximum":` + big + `}`
		rest   = `,"outputSchema":{"type":"object"},"x-unknown":[1.0,null],"annotations":{"readOnlyHint":false}}`
	)
	r := rig(t, st.RigOptions{Tools: []string{`{"name":"echo","inputSchema":{` + schema + `}}` + rest}})
	for _, revision := range revisions {
		listed := post(r.Speak(revision, "1", "tools/list", "", "", "")).Body
		listed = regexp.MustCompile(`,"remit_reason":\{.*?\}`).ReplaceAllString(listed, "")
		contains(t, listed, `{"name":"up__echo","inputSchema":{`+schema+`}}`+rest)
	}
}

func TestProgressArrivesBeforeTheCallEnds(t *testing.T) {
	r := rig(t, st.RigOptions{})
	_, release := stall(r)
	a, call := r.Speak(legacy, "1", "tools/call", "up__echo", "", `"progressToken":`+big)
	_, next := open(t, a, call)
	contains(t, next(), "notifications/progress", `"progressToken":`+big, `"progress":1`)
	close(release)
	contains(t, next(), "released")
}

func TestCancellationReachesTheRightRequest(t *testing.T) {
	r := rig(t, st.RigOptions{})
	arrived, release := stall(r)
	a, call := r.Speak(legacy, "100", "tools/call", "up__echo", "", "")
	kept := begin(t.Context(), a, call)
	<-arrived
	a, call = r.Speak(legacy, "101", "tools/call", "up__echo", "", "")
	cancelled := begin(t.Context(), a, call)
	second := <-arrived

	r.Post(cancellation("101"))
	<-second.Context().Done()
	<-cancelled
	close(release)
	contains(t, (<-kept).Body, "released")
	same(t, r.Upstream.Cancelled(), second.ID)
	same(t, outcomes(r), "up__echo done [connection.read]", "up__echo unknown [connection.read]")
}

func TestDeadChildIsRestarted(t *testing.T) {
	reach, log := st.RigCommand(t, upstreamtest.Options{})
	r := rig(t, st.RigOptions{Reach: reach, Connection: "tools: {last: read}"})
	for children := 1; children <= 2; children++ {
		st.Eventually(t, "a child has started", func() bool { return count(log(), "initialize") == children })
		r.Expect("ran", "up__last", `{}`)
	}
	if calls := count(log(), "tools/call"); calls != 2 {
		t.Errorf("the children saw %d calls", calls)
	}
}

func TestDeadServerShowsInHealth(t *testing.T) {
	r := rig(t, st.RigOptions{})
	r.Upstream.Close()
	st.Eventually(t, "the connection shows a problem", func() bool {
		return st.Must(r.Gateway.Admin.Connections(t.Context()))(t)[0].Problem != ""
	})
	r.Expect("error: The call was allowed, but did not run", "up__echo", `{}`)
	same(t, outcomes(r), "up__echo failed [connection.read]")
}

func TestSharedChildSeesOneInitialize(t *testing.T) {
	reach, log := st.RigCommand(t, upstreamtest.Options{})
	r := rig(t, st.RigOptions{Reach: reach})
	for range 2 {
		callEcho(t, connect(t, r, legacy, nil))
	}
	if n := count(log(), "initialize"); n != 1 {
		t.Errorf("the child saw %q", log())
	}
}

func TestRefusedGETIsNotRetried(t *testing.T) {
	r := rig(t, st.RigOptions{Server: upstreamtest.Options{NoGET: true}})
	st.Eventually(t, "the gateway has tried GET", func() bool { return slices.Contains(r.Upstream.Methods(), "GET") })
	// Several of the shortest delays between retries. A slow machine can only make this more lenient.
	for until := time.Now().Add(time.Second); time.Now().Before(until); {
		same(t, r.Tools(), "check_held_call", "propose_memory", "up__echo")
	}
	if methods := r.Upstream.Methods(); count(methods, "GET") != 1 || count(methods, "initialize") != 1 {
		t.Errorf("the server saw %q", methods)
	}
}

// A call cannot wait out a hidden limit of 30 s here. That the connection's own
// limit is the one in force shows as well with a short one, which the error names.
func TestConfiguredTimeoutIsTheOneInForce(t *testing.T) {
	r := rig(t, st.RigOptions{})
	arrived, release := stall(r)
	slow := begin(t.Context(), r.Agent, st.CallMessage("up__echo", `{}`))
	<-arrived

	hasty := r.Gateway.Rig(t, "hasty", st.RigOptions{Connection: "timeout_seconds: 1, tools: {echo: read}"})
	stall(hasty)
	contains(t, hasty.Call("hasty__echo", `{}`).Text(), "no answer within 1s")
	close(release)
	contains(t, (<-slow).Body, "released")
}

func TestRefusedCallsAreRecorded(t *testing.T) {
	r := rig(t, st.RigOptions{})
	st.Must(r.Gateway.Admin.MoveEngagement(t.Context(), r.ID, "P", "pause"))(t)
	decision := r.Expect("refuse engagement.inactive", "up__echo", `{}`).Result.Meta.Decision
	same(t, outcomes(r), "up__echo refused [engagement.inactive]")
	entry := r.Recorded()[0]
	same(t, []string{decision.ID, decision.Bundle}, entry.ID, entry.Bundle)
	r.Saw()
}

func TestRefusalDiffersFromMissingTool(t *testing.T) {
	r := rig(t, st.RigOptions{Connection: "tools: {echo: block}"})
	contains(t, r.Expect("refuse connection.block", "up__echo", `{}`).Body, `"isError":true`, "is blocked")
	turnedDown(t, r.Call("up__made_up", `{}`), 200, -32602, `unknown tool "up__made_up"`)
	same(t, outcomes(r), "up__echo refused [connection.block]", "up__made_up refused [tool.unknown]")
	r.Saw()
}

func TestRuleOnArgumentsHidesNoTool(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	st.Must(check.Init(dir, check.InitOptions{}))(t)
	if err := os.WriteFile(filepath.Join(dir, "site", "a.rego"), []byte(`package remit.site

refuse contains {"rule": "site.a", "reason": "a must be 1"} if {
	input.kind == "tool"
	not input.args.a == 1
}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	r := st.Start(t, server.Options{Policy: dir}).Rig(t, "up", st.RigOptions{})
	same(t, r.Tools(), "check_held_call", "propose_memory", "up__echo")
	r.Expect("ran", "up__echo", `{"a":1}`)
	r.Expect("refuse site.a", "up__echo", `{"a":2}`)
	r.Saw(`{"a":1}`)
}

func TestSessionlessClientReachesStatefulServer(t *testing.T) {
	r := rig(t, st.RigOptions{})
	reply := post(r.Speak(mcpwire.Stateless, "1", "tools/call", "up__echo", `"arguments":{"a":1}`, ""))
	contains(t, reply.Body, `"structuredContent":{"a":1}`, `"resultType":"complete"`)
	r.Saw(`{"a":1}`)
}

func TestApprovedToolRunsOnceAndOnlyAfterTheDecision(t *testing.T) {
	r := rig(t, st.RigOptions{Connection: "tools: {echo: approve}"})
	id := r.Hold("up__echo", `{"a":1}`)
	check := fmt.Sprintf(`{"id":%q,"wait":0.01}`, id)
	contains(t, r.Call("check_held_call", check).Text(), "still pending", r.Gateway.URL+"/held/"+id)
	r.Saw()
	admin := r.Gateway.Admin
	st.Must(admin.Approve(t.Context(), id, wire.Approve{Digest: st.Must(admin.Held(t.Context(), id))(t).Digest}))(t)
	for _, revision := range revisions {
		contains(t, post(r.Speak(revision, "1", "tools/call", "check_held_call", `"arguments":`+check, "")).Body, `"structuredContent":{"a":1}`)
	}
	r.Saw(`{"a":1}`)
}

func TestLargeIDsSurviveEveryMethod(t *testing.T) {
	r := rig(t, st.RigOptions{})
	for _, id := range []string{big, `"` + big + `"`, "-1", `""`} {
		for _, reply := range []*st.Reply{
			post(r.Speak(legacy, id, "initialize", "", initializeParams(legacy), "")),
			post(r.Speak(legacy, id, "ping", "", "", "")),
			post(r.Speak(legacy, id, "tools/list", "", "", "")),
			post(r.Speak(mcpwire.Stateless, id, "server/discover", "", "", "")),
		} {
			contains(t, reply.Body, `"id":`+id+`,"result":`)
		}
	}
}

func TestScopeCannotBeDodgedByCaseOrList(t *testing.T) {
	r := rig(t, st.RigOptions{Connection: `scope: ["{repo}"], tools: {echo: read}`, Grant: "scope: [acme/app]"})
	turnedDown(t, r.Call("up__echo", `{"repo":"acme/app","Repo":"other/x"}`), 400, -32600, "letter case")
	r.Expect("refuse scope.unfilled", "up__echo", `{"Repo":"other/x"}`)
	r.Expect("refuse scope.outside", "up__echo", `{"repo":["other/x"]}`)
	r.Saw()
}
