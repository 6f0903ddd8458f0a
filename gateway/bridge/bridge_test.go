package bridge_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/bridge"
	"remit/gateway/mcpwire"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

func TestMain(m *testing.M) { st.RunLeasing(m) }

func rig(t *testing.T) *st.Rig {
	t.Parallel()
	return st.Lease(t).Rig(t, "up", st.RigOptions{
		Tools: []string{st.ToolTaking("echo", `"properties":{"region":{"type":"string","x-mcp-header":"Region"}}`)},
	})
}

func eachRevision(t *testing.T, test func(t *testing.T, r *st.Rig, revision string)) {
	t.Parallel()
	for _, revision := range []string{"2025-03-26", "2025-11-25", mcpwire.Stateless} {
		t.Run(revision, func(t *testing.T) { test(t, rig(t), revision) })
	}
}

// connect starts a bridge and the SDK's client on it.
func connect(t *testing.T, url, token, revision string, opts *sdk.ClientOptions) (*sdk.ClientSession, error) {
	in, toBridge := io.Pipe()
	fromBridge, out := io.Pipe()
	ended := make(chan error)
	go func() { ended <- bridge.Run(t.Context(), url, token, in, out) }()
	t.Cleanup(func() {
		fromBridge.Close()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		in.Close()
	})
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, opts)
	return client.Connect(t.Context(), &sdk.IOTransport{Reader: fromBridge, Writer: toBridge}, &sdk.ClientSessionOptions{ProtocolVersion: revision})
}

// converse returns what a bridge writes for the whole of its input.
func converse(t *testing.T, url, token, in string) string {
	t.Helper()
	var out strings.Builder
	if err := bridge.Run(t.Context(), url, token, strings.NewReader(in), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestClientListsAndCalls(t *testing.T) {
	eachRevision(t, func(t *testing.T, r *st.Rig, revision string) {
		s := st.Must(connect(t, r.URL, r.Token, revision, nil))(t)
		expect(t, s.InitializeResult().ProtocolVersion, revision)
		for range 2 { // before and after the bridge has seen which arguments go in headers
			result := st.Must(s.CallTool(t.Context(), &sdk.CallToolParams{Name: "up__echo", Arguments: map[string]string{"region": "é"}}))(t)
			expect(t, result.StructuredContent, "map[region:é]")
			expect(t, st.Must(s.ListTools(t.Context(), nil))(t).Tools[2].Name, "up__echo")
		}
		_, err := s.CallTool(t.Context(), &sdk.CallToolParams{Name: "made_up"})
		expect(t, err, `unknown tool "made_up"`)
		r.Saw(`{"region":"é"}`, `{"region":"é"}`)
	})
}

func TestClientHearsProgressAndCancels(t *testing.T) {
	eachRevision(t, func(t *testing.T, r *st.Rig, revision string) {
		r.Upstream.Handle("echo", func(call *upstreamtest.Request) string {
			call.Progress(7)
			<-call.Context().Done()
			return upstreamtest.Text("cancelled")
		})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		onProgress := func(_ context.Context, n *sdk.ProgressNotificationClientRequest) {
			expect(t, fmt.Sprint(n.Params.ProgressToken, n.Params.Progress), "mine7")
			cancel()
		}
		s := st.Must(connect(t, r.URL, r.Token, revision, &sdk.ClientOptions{ProgressNotificationHandler: onProgress}))(t)
		_, err := s.CallTool(ctx, &sdk.CallToolParams{Name: "up__echo", Meta: sdk.Meta{"progressToken": "mine"}})
		expect(t, err, "context canceled")
		st.Eventually(t, "the server hears of it", func() bool { return len(r.Upstream.Cancelled()) == 1 })
		st.Must(s.ListTools(t.Context(), nil))(t)
	})
}

func onChange(heard *atomic.Bool) *sdk.ClientOptions {
	return &sdk.ClientOptions{ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { heard.Store(true) }}
}

func TestClientHearsOfChanges(t *testing.T) {
	eachRevision(t, func(t *testing.T, r *st.Rig, revision string) {
		var heard atomic.Bool
		st.Must(connect(t, r.URL, r.Token, revision, onChange(&heard)))(t)
		people := 0
		st.Eventually(t, "the client hears", func() bool { // its stream may not be open yet
			people++
			r.Gateway.Apply(fmt.Sprintf("people: [{id: person-%d}]", people))
			return heard.Load()
		})
	})
}

func TestClientIsToldToListAgainAfterAGap(t *testing.T) {
	r := rig(t)
	var streams atomic.Int32
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet && streams.Add(1) == 1 {
			http.Error(w, "restarting", http.StatusServiceUnavailable)
			return
		}
		r.Gateway.ServeHTTP(w, request)
	}))
	t.Cleanup(flaky.Close)
	var heard atomic.Bool
	st.Must(connect(t, flaky.URL+"/mcp", r.Token, "2025-11-25", onChange(&heard)))(t)
	st.Eventually(t, "the client hears", heard.Load)
}

func TestBadTokenIsExplained(t *testing.T) {
	eachRevision(t, func(t *testing.T, r *st.Rig, revision string) {
		_, err := connect(t, r.URL, "remit_wrong", revision, nil)
		expect(t, err, "the token is not one of this gateway's")
		expect(t, converse(t, r.URL, "remit_wrong", st.CallMessage("up__echo", `{}`)), `"id":1,"error"`)
		r.Saw()
	})
}

func TestFailureSaysWhetherTheCallMayHaveRun(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
			return
		}
		panic(http.ErrAbortHandler)
	}))
	call := st.CallMessage("up__echo", `{}`)
	expect(t, converse(t, broken.URL, "dummy", call), "may or may not have run")
	expect(t, converse(t, broken.URL+"/moved", "dummy", call), "307 Temporary Redirect")
	if n := requests.Load(); n != 2 {
		t.Errorf("2 calls made %d requests", n)
	}
	broken.Close()
	expect(t, converse(t, broken.URL, "dummy", call), "cannot be reached, so nothing has run")
}

func TestEveryRequestGetsOneLine(t *testing.T) {
	r := rig(t)
	r.Upstream.Handle("echo", func(call *upstreamtest.Request) string { return "{\n\"structuredContent\":" + call.Args + "}" })
	for _, c := range [][2]string{
		{"\r\n" + st.CallMessage("up__echo", `{"n":9007199254740993}`) + "\r\n", `"id":1,"result":{ "structuredContent":{"n":9007199254740993}}`},
		{`{"method":"tools/call","params":{"name":"up__echo","arguments":{"a":1,"a":2}},"jsonrpc":"2.0","id":2}`, `"id":2,"error"`},
		{`{"method":"tools/call","params":{"name":5},"jsonrpc":"2.0","id":3}`, `"id":3,"error"`},
		{`{"method":"tools/call",`, `"id":null,"error":{"code":-32700`},
		{"[" + st.CallMessage("up__echo", `{}`) + "]", "batches are not accepted"},
	} {
		out := converse(t, r.URL, r.Token, c[0])
		if expect(t, out, c[1]); strings.Count(out, "\n") != 1 {
			t.Errorf("%s got %q", c[0], out)
		}
	}
	r.Saw(`{"n":9007199254740993}`)
}

func TestBridgeStopsWhileItsInputIsOpen(t *testing.T) {
	t.Parallel()
	in, client := io.Pipe()
	defer client.Close()
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		_, _ = io.WriteString(client, "\n") // returns once the bridge is reading
		stop()
	}()
	if err := bridge.Run(ctx, "", "", in, io.Discard); err != nil {
		t.Error(err)
	}
}
