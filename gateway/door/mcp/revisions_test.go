package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/mcpwire"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

func initializeParams(revision string) string {
	return fmt.Sprintf(`"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"test","version":"1"}`, revision)
}

// session returns the id that a new client of the agent's is given.
func session(r *st.Rig) string {
	return post(r.Speak(legacy, "0", "initialize", "", initializeParams(legacy), "")).Header.Get(mcpwire.HeaderSession)
}

func connect(t *testing.T, r *st.Rig, revision string, opts *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, opts)
	s := st.Must(client.Connect(t.Context(), r.Transport(), &sdk.ClientSessionOptions{ProtocolVersion: revision}))(t)
	t.Cleanup(func() { s.Close() })
	same(t, []string{s.InitializeResult().ProtocolVersion}, revision)
	return s
}

func callEcho(t *testing.T, s *sdk.ClientSession) {
	t.Helper()
	result := st.Must(s.CallTool(t.Context(), &sdk.CallToolParams{Name: "up__echo", Arguments: map[string]any{"a": "é"}}))(t)
	same(t, []string{fmt.Sprint(result.IsError, result.StructuredContent)}, "false map[a:é]")
}

// eachServer runs a test against each kind of server. All have the tools echo and sleep.
func eachServer(t *testing.T, test func(t *testing.T, r *st.Rig, cancellations func() int)) {
	t.Parallel()
	const tools = "tools: {echo: read, sleep: read}"
	for name, opts := range map[string]upstreamtest.Options{
		"old": {Revision: "2025-03-26"}, "events": {SSE: true, LogFirst: true}, "new": {Revision: mcpwire.Stateless},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, st.RigOptions{Server: opts, Tools: []string{upstreamtest.EchoTool, st.ToolTaking("sleep", "")}, Connection: tools})
			r.Upstream.Handle("sleep", func(call *upstreamtest.Request) string {
				call.Progress(1)
				<-call.Context().Done()
				return upstreamtest.Text("cancelled")
			})
			test(t, r, func() int { return len(r.Upstream.Cancelled()) })
		})
	}
	for _, revision := range []string{legacy, mcpwire.Stateless} {
		t.Run("child of "+revision, func(t *testing.T) {
			reach, log := st.RigCommand(t, upstreamtest.Options{Revision: revision})
			test(t, rig(t, st.RigOptions{Reach: reach, Connection: tools}), func() int { return count(log(), "notifications/cancelled") })
		})
	}
}

func TestEveryRevisionPassesBytesUnchanged(t *testing.T) {
	const args = `{"n":` + big + `, "f":1.10,"e":1E+2,"s":"\u00e9\/<&>","z":null}`
	eachServer(t, func(t *testing.T, r *st.Rig, _ func() int) {
		for _, revision := range revisions {
			reply := post(r.Speak(revision, `"a\u0062"`, "tools/call", "up__echo", `"arguments":`+args, ""))
			contains(t, reply.Body, `"id":"a\u0062"`, `"structuredContent":`+args)
			same(t, []string{reply.Text()}, args)
		}
	})
}

func TestSDKClientListsCallsHearsProgressAndCancels(t *testing.T) {
	eachServer(t, func(t *testing.T, r *st.Rig, cancellations func() int) {
		for i, revision := range revisions {
			ctx, cancel := context.WithCancel(t.Context())
			s := connect(t, r, revision, &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, n *sdk.ProgressNotificationClientRequest) {
				if n.Params.ProgressToken == "mine" {
					cancel()
				}
			}})
			var names []string
			for tool, err := range s.Tools(ctx, nil) {
				names = append(names, st.Must(tool, err)(t).Name)
			}
			same(t, names, "check_held_call", "propose_memory", "up__echo", "up__sleep")
			callEcho(t, s)
			_, err := s.CallTool(ctx, &sdk.CallToolParams{Name: "up__sleep", Meta: sdk.Meta{"progressToken": "mine"}})
			contains(t, fmt.Sprint(err), "context canceled")
			st.Eventually(t, "the server hears of the cancellation", func() bool { return cancellations() == i+1 })
		}
	})
}

func TestResultsAndErrorsComeBackUnchanged(t *testing.T) {
	r := rig(t, st.RigOptions{})
	for _, result := range []string{
		`{"content":[{"type":"future","x":1.0}],"isError":true,"_meta":{"k":` + big + `},"unknown":[]`,
		"{\n\"content\": []",
		`{"content":[],"structuredContent":{"a":1,"a":2,"s":"\ud800"}`,
	} {
		r.Upstream.Handle("echo", func(*upstreamtest.Request) string { return result + "}" })
		for revision, end := range map[string]string{legacy: `}}`, mcpwire.Stateless: `,"resultType":"complete"}}`} {
			a, call := r.Speak(revision, "1", "tools/call", "up__echo", "", "")
			reply, _ := a.Send(t.Context(), call) // the harness cannot decode them all
			same(t, []string{reply.Body}, `{"jsonrpc":"2.0","id":1,"result":`+result+end)
		}
	}
	r.Upstream.Handle("echo", func(call *upstreamtest.Request) string { return call.Fail(-32042, "no luck") })
	turnedDown(t, r.Call("up__echo", `{}`), 200, -32042, "no luck")
}

func TestOnlyArgumentsReachTheServer(t *testing.T) {
	r := rig(t, st.RigOptions{Server: upstreamtest.Options{Revision: mcpwire.Stateless}})
	a, call := r.Speak(mcpwire.Stateless, `"smuggled"`, "tools/call", "up__echo",
		`"arguments":{},"requestState":"smuggled"`, `"progressToken":"smuggled","acme/user":"smuggled"`)
	a.Header.Set("Mcp-Param-Other", "smuggled")
	a.Header.Set("Cookie", "smuggled")
	a.Post(call)
	seen := r.Upstream.Calls()[0]
	lacks(t, fmt.Sprint(seen.ID, seen.Meta, seen.Header), "smuggled", r.Token)
}

func TestRequestForInputIsNotRelayed(t *testing.T) {
	r := rig(t, st.RigOptions{Server: upstreamtest.Options{Revision: mcpwire.Stateless}})
	r.Upstream.Handle("echo", func(*upstreamtest.Request) string { return `{"resultType":"input_required","requestState":"s"}` })
	contains(t, r.Expect("error: The call may or may not have run", "up__echo", `{}`).Text(), "input_required")
}

func TestClientsThatShareATokenCancelOnlyTheirOwnCalls(t *testing.T) {
	r := rig(t, st.RigOptions{})
	arrived, release := stall(r)
	first, second := r.Client(mcpwire.HeaderSession, session(r)), r.Client(mcpwire.HeaderSession, session(r))
	kept := begin(t.Context(), first, st.CallMessage("up__echo", `{}`))
	<-arrived
	cancelled := begin(t.Context(), second, st.CallMessage("up__echo", `{}`))
	seconds := <-arrived

	stranger := r.Gateway.Agent(r.ID, "P")
	stranger.Header.Set(mcpwire.HeaderSession, first.Header.Get(mcpwire.HeaderSession))
	stranger.Post(cancellation("1"))
	second.Post(cancellation("1"))
	<-seconds.Context().Done()
	<-cancelled
	close(release)
	contains(t, (<-kept).Body, "released")
	same(t, r.Upstream.Cancelled(), seconds.ID)
}

func TestHangingUpCancelsOnlyInTheNewRevision(t *testing.T) {
	r := rig(t, st.RigOptions{})
	arrived, release := stall(r)
	var last *upstreamtest.Request
	for _, revision := range []string{legacy, mcpwire.Stateless} {
		ctx, hangUp := context.WithCancel(t.Context())
		a, call := r.Speak(revision, "1", "tools/call", "up__echo", "", "")
		replies := begin(ctx, a, call)
		last = <-arrived
		hangUp()
		<-replies
	}
	<-last.Context().Done()
	close(release)
	st.Eventually(t, "both outcomes are recorded", func() bool {
		return slices.Equal(outcomes(r), []string{"up__echo done [connection.read]", "up__echo unknown [connection.read]"})
	})
}

func TestLogMessagesReachOnlyClientsThatAskedForTheirLevel(t *testing.T) {
	r := rig(t, st.RigOptions{Server: upstreamtest.Options{Revision: mcpwire.Stateless}})
	const warning = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"warning","data":1}}`
	r.Upstream.Handle("echo", func(call *upstreamtest.Request) string {
		call.Send(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":1}}`)
		call.Send(warning)
		return upstreamtest.Echo(call)
	})
	asked, other := r.Client(mcpwire.HeaderSession, session(r)), r.Client(mcpwire.HeaderSession, session(r))
	contains(t, asked.Post(`{"jsonrpc":"2.0","id":1,"method":"logging/setLevel","params":{"level":"warning"}}`).Body, `"result":{}`)
	same(t, asked.Call("up__echo", `{}`).Notices, warning)
	same(t, other.Call("up__echo", `{}`).Notices)
	same(t, post(r.Speak(mcpwire.Stateless, "1", "tools/call", "up__echo", "", `"`+mcpwire.MetaLogLevel+`":"notice"`)).Notices, warning)
	same(t, post(r.Speak(mcpwire.Stateless, "1", "tools/call", "up__echo", "", "")).Notices)
}

// The level goes to the server, so free text there would be an argument that nobody judged.
func TestLogLevelMustBeAKnownOne(t *testing.T) {
	r := rig(t, st.RigOptions{Server: upstreamtest.Options{Revision: mcpwire.Stateless}})
	for _, reply := range []*st.Reply{
		post(r.Speak(mcpwire.Stateless, "1", "tools/call", "up__echo", "", `"`+mcpwire.MetaLogLevel+`":"any text"`)),
		post(r.Speak(mcpwire.Stateless, "1", "tools/call", "up__echo", `"level":"any text"`, "")),
		post(r.Speak(legacy, "1", "logging/setLevel", "", `"level":"loud"`, "")),
		post(r.Speak(legacy, "1", "logging/setLevel", "", "", "")),
	} {
		turnedDown(t, reply, 400, -32602, "must be one of debug, info")
	}
	untouched(t, r)
}

func TestClientThatTakesNoStreamGetsPlainJSON(t *testing.T) {
	r := rig(t, st.RigOptions{})
	_, release := stall(r)
	close(release)
	a, call := r.Speak(legacy, "1", "tools/call", "up__echo", "", `"progressToken":1`)
	a.Header.Set("Accept", "application/json")
	reply := a.Post(call)
	same(t, []string{reply.Header.Get("Content-Type"), reply.Text()}, "application/json", "released")
}

func TestListIsPrivateAndHasOnePage(t *testing.T) {
	r := rig(t, st.RigOptions{})
	contains(t, post(r.Speak(mcpwire.Stateless, "1", "tools/list", "", "", "")).Body, `"cacheScope":"private"`, `"ttlMs":0`)
	turnedDown(t, post(r.Speak(legacy, "1", "tools/list", "", `"cursor":"2"`, "")), 200, -32602, "no such cursor")
}

func revoke(t *testing.T, r *st.Rig) {
	tokens := st.Must(r.Gateway.Admin.Tokens(t.Context()))(t)
	i := slices.IndexFunc(tokens, func(token wire.Token) bool { return token.Agent == r.ID })
	st.Must(r.Gateway.Admin.RevokeToken(t.Context(), tokens[i].ID))(t)
}

func TestStreamsTellOfChangesUntilTheTokenIsRevoked(t *testing.T) {
	r := rig(t, st.RigOptions{})
	_, old := open(t, r.Agent, "")
	a, listen := r.Speak(mcpwire.Stateless, big, "subscriptions/listen", "", `"notifications":{"toolsListChanged":true}`, "")
	_, wanted := open(t, a, listen)
	contains(t, wanted(), "subscriptions/acknowledged", `"toolsListChanged":true`, `subscriptionId":`+big)
	a, listen = r.Speak(mcpwire.Stateless, "2", "subscriptions/listen", "", `"notifications":{"promptsListChanged":true}`, "")
	_, unwanted := open(t, a, listen)
	contains(t, unwanted(), `"notifications":{}`)

	st.Must(r.Gateway.Admin.MoveConnection(t.Context(), "up", "disable"))(t)
	contains(t, old(), "notifications/tools/list_changed")
	contains(t, wanted(), "notifications/tools/list_changed", `subscriptionId":`+big)
	revoke(t, r)
	same(t, []string{old(), wanted(), unwanted()}, "", "", "")
}

func TestSDKClientHearsOfChanges(t *testing.T) {
	r := rig(t, st.RigOptions{})
	for _, revision := range []string{legacy, mcpwire.Stateless} {
		heard, hear := context.WithCancel(t.Context())
		connect(t, r, revision, &sdk.ClientOptions{ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { hear() }})
		// The SDK does not say when its stream is open, so the roster changes until it has heard.
		st.Eventually(t, "the client hears", func() bool {
			st.Must(r.Gateway.Admin.MoveConnection(t.Context(), "up", "disable"))(t)
			st.Must(r.Gateway.Admin.MoveConnection(t.Context(), "up", "enable"))(t)
			return heard.Err() != nil
		})
	}
}

func TestHeadersMustAgreeWithTheBody(t *testing.T) {
	r := rig(t, st.RigOptions{
		Server: upstreamtest.Options{Revision: mcpwire.Stateless},
		Tools:  []string{st.ToolTaking("echo", `"properties":{"region":{"type":"string","x-mcp-header":"Region"}}`)},
	})
	send := func(args, header, value string) *st.Reply {
		a, call := r.Speak(mcpwire.Stateless, "1", "tools/call", "up__echo", `"arguments":`+args, "")
		a.Header.Set(header, value)
		return a.Post(call)
	}
	for _, c := range [][3]string{
		{`{}`, mcpwire.HeaderVersion, legacy}, {`{}`, mcpwire.HeaderVersion, ""},
		{`{}`, mcpwire.HeaderMethod, "tools/list"}, {`{}`, mcpwire.HeaderMethod, ""},
		{`{}`, mcpwire.HeaderName, "up__other"}, {`{}`, mcpwire.HeaderName, ""}, {`{}`, mcpwire.HeaderName, "=?base64?!?="},
		{`{}`, "Mcp-Param-Region", "us"}, {`{"region":"eu"}`, "Mcp-Param-Region", "us"}, {`{"region":"eu"}`, "Mcp-Param-Region", ""},
	} {
		turnedDown(t, send(c[0], c[1], c[2]), 400, -32020, c[1])
	}
	untouched(t, r)

	send(`{}`, mcpwire.HeaderName, "=?base64?dXBfX2VjaG8=?=")
	send(`{"region":"é"}`, "Mcp-Param-Region", "=?base64?w6k=?=")
	r.Expect("ran", "up__echo", `{"region":"eu"}`) // an old client has no such headers
	var rebuilt []string
	for _, call := range r.Upstream.Calls() {
		rebuilt = append(rebuilt, call.Header.Get(mcpwire.HeaderName)+" "+call.Header.Get("Mcp-Param-Region"))
	}
	same(t, rebuilt, "echo ", "echo =?base64?w6k=?=", "echo eu")
}

func TestRequestsMustFitTheirRevision(t *testing.T) {
	r := rig(t, st.RigOptions{})
	for _, revision := range []string{"2099-01-01", "1999-01-01"} {
		a, call := r.Speak(revision, "1", "tools/call", "up__echo", "", "")
		reply := a.Post(call)
		turnedDown(t, reply, 400, sdk.CodeUnsupportedProtocolVersion, revision)
		contains(t, reply.Body, `"supported":["2026-07-28"`)
	}
	a, _ := r.Speak(mcpwire.Stateless, "1", "tools/call", "up__echo", "", "")
	turnedDown(t, a.Call("up__echo", `{}`), 400, -32602, mcpwire.MetaVersion)
	turnedDown(t, a.Post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"up__echo","_meta":{"`+mcpwire.MetaVersion+`":"2026-07-28"}}}`),
		400, -32602, mcpwire.MetaCapabilities)
	turnedDown(t, post(r.Speak(mcpwire.Stateless, "1", "logging/setLevel", "", `"level":"info"`, "")), 404, -32601, "logging/setLevel")
	turnedDown(t, post(r.Speak(legacy, "1", "subscriptions/listen", "", "", "")), 200, -32601, "subscriptions/listen")
	if status, _ := open(t, a, ""); status != http.StatusMethodNotAllowed {
		t.Errorf("GET without sessions got %d", status)
	}
	untouched(t, r)
}
