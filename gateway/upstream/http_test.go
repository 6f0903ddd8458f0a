package upstream_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/mcpwire"
	"remit/gateway/upstream"
	"remit/gateway/upstream/upstreamtest"
)

func TestALostSessionIsRenewedAndTheCallSentOnce(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	c := open(t, upstream.Config{URL: server.URL})
	digest := mustList(t, c)[0].Digest

	server.ForgetSessions()
	callTogether(t, c)
	if calls := server.Calls(); len(calls) != 96 {
		t.Errorf("%d calls ran, want 96", len(calls))
	}
	wantCount(t, server.Methods(), "initialize", 2)

	server.ForgetSessions()
	mustList(t, c)

	server.SetToolsQuietly(changedEcho)
	server.ForgetSessions()
	wantChanged(t, <-inBackground(t.Context(), c, upstream.Call{Tool: "echo", Digest: digest}))
}

func TestRenewingASessionSparesCallsInFlight(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	release := make(chan struct{})
	started := hold(server, release)
	c := open(t, upstream.Config{URL: server.URL})
	running := inBackground(t.Context(), c, upstream.Call{Tool: "slow"})
	<-started
	server.ForgetSessions()
	mustCall(t, c, "echo", `{}`)
	close(release)
	if err := <-running; err != nil {
		t.Error(err)
	}
}

func TestOnlyACertainRefusalIsNotSent(t *testing.T) {
	rpcError := func(message string) string {
		return `{"jsonrpc":"2.0","id":$ID,"error":{"code":-32000,"message":"` + message + `"}}`
	}
	for _, tt := range []struct {
		status      int
		body        string
		wantNotSent bool
		want        string // in the error; empty if the body is relayed as a result
		attempts    int32
	}{
		{307, "", notSent, "redirects are not followed", 1},
		{303, "", unknown, "redirects are not followed", 1},
		{400, "bad", notSent, "400 Bad Request: bad", 1},
		{400, rpcError("the tool lost its session id"), unknown, "", 1},
		{400, rpcError("Bad Request: No valid session ID provided"), notSent, "session has ended", 2},
		{401, rpcError("no"), notSent, "401", 1},
		{403, "", notSent, "403", 1},
		{404, "", notSent, "session has ended", 2},
		{404, rpcError("no such tool"), notSent, "no such tool", 1},
		{408, "", unknown, "408", 1},
		{499, "", unknown, "499", 1},
		{413, "", notSent, "413", 1},
		{429, "", notSent, "429", 1},
		{500, rpcError("oops"), unknown, "oops", 1},
		{502, "", unknown, "502", 1},
		{202, "", unknown, "malformed", 1},
		{200, `<html>`, unknown, "malformed", 1},
		{200, `{"jsonrpc":"2.0","id":"other","result":{}}`, unknown, "does not answer", 1},
		{200, `{"jsonrpc":"2.0","id":$ID,"result":{"a":}}`, unknown, "malformed", 1},
		{200, `{"jsonrpc":"2.0","id":$ID,"result":[]}`, unknown, "malformed", 1},
		{200, `{"jsonrpc":"2.0","id":$ID,"result":{}}{}`, unknown, "malformed", 1},
		{200, `{"jsonrpc":"2.0","id":$ID,"result":{},"error":{}}`, unknown, "malformed", 1},
		{200, `{"jsonrpc":"2.0","id":$ID}`, unknown, "malformed", 1},
		{200, `{"jsonrpc":"2.0","id":null,"result":null,"error":{}}`, unknown, "", 1},
	} {
		t.Run(fmt.Sprint(tt.status, tt.want), func(t *testing.T) {
			var attempts atomic.Int32
			c := openScripted(t, on("tools/call", func(w http.ResponseWriter, r rpc) {
				attempts.Add(1)
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(tt.status)
				fmt.Fprint(w, strings.ReplaceAll(tt.body, "$ID", string(r.ID)))
			}))
			result, err := c.Call(t.Context(), upstream.Call{Tool: "echo"})
			if tt.want != "" {
				wantFailure(t, err, tt.wantNotSent, tt.want)
			} else if err != nil || result.Error == nil {
				t.Errorf("got %+v, %v, want the server's error", result, err)
			}
			if got := attempts.Load(); got != tt.attempts {
				t.Errorf("%d attempts, want %d", got, tt.attempts)
			}
		})
	}
}

func TestABrokenReplyIsUnknownAndNeverRepeated(t *testing.T) {
	for want, reply := range map[string]func(http.ResponseWriter){
		"connection broke":       func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"reading the reply":      func(w http.ResponseWriter) { w.Header().Set("Content-Length", "100") },
		"limit of 64 MiB":        func(w http.ResponseWriter) { w.Header().Set("Content-Length", "67108865") },
		"ended before the reply": func(w http.ResponseWriter) { sendEvents(w, ": nothing\n\n") },
		"malformed":              func(w http.ResponseWriter) { sendEvents(w, "data: {\n\n") },
	} {
		t.Run(want, func(t *testing.T) {
			var attempts atomic.Int32
			front := serve(t, scripted(upstreamtest.New(t, upstreamtest.Options{}), on("tools/call", func(w http.ResponseWriter, _ rpc) {
				attempts.Add(1)
				reply(w)
			})))
			// This header invites net/http to replay a request on a reused connection.
			c := open(t, upstream.Config{URL: front.URL, Header: http.Header{"Idempotency-Key": {"1"}}})
			wantFailure(t, tryCall(t, c, "echo"), unknown, want)
			if got := attempts.Load(); got != 1 {
				t.Errorf("%d attempts, want 1", got)
			}
		})
	}
}

func TestAnIdleConnectionThatWasClosedCostsNoCall(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{NoGET: true})
	front := serve(t, server)
	c := open(t, upstream.Config{URL: front.URL})
	for range 100 {
		mustCall(t, c, "echo", `{}`)
		front.CloseClientConnections()
	}
	wantCount(t, server.Methods(), "tools/call", 100)
}

func TestConnectionsAreReused(t *testing.T) {
	var peers sync.Map
	c := open(t, upstream.Config{URL: serve(t, scripted(upstreamtest.New(t, upstreamtest.Options{SSE: true}),
		func(_ http.ResponseWriter, req *http.Request, _ rpc) bool {
			peers.Store(req.RemoteAddr, true)
			return false
		})).URL})
	for range 100 {
		mustCall(t, c, "echo", `{}`)
	}
	n := 0
	for range peers.Range {
		n++
	}
	if n > 20 {
		t.Errorf("100 calls in turn took %d connections", n)
	}
}

func TestAStreamLeftOpenDoesNotHoldTheResult(t *testing.T) {
	c := openScripted(t, func(w http.ResponseWriter, req *http.Request, r rpc) bool {
		if r.Method == "tools/call" {
			sendEvents(w, "data: "+r.reply(`{"n":1}`)+"\n\n")
			<-req.Context().Done()
		}
		return r.Method == "tools/call"
	})
	if got := mustCall(t, c, "echo", `{}`); string(got.JSON) != `{"n":1}` {
		t.Errorf("got %s", got.JSON)
	}
}

func TestAStreamClosedEarlyIsResumed(t *testing.T) {
	const retry = 120 * time.Millisecond
	calls := make(chan rpc, 10)
	c := openScripted(t, func(w http.ResponseWriter, req *http.Request, r rpc) bool {
		switch last := req.Header.Get("Last-Event-ID"); {
		case r.Method == "tools/call":
			calls <- r
			sendEvents(w, fmt.Sprintf("id: %s\nretry: %d\ndata:\n\n", r.Params.Name, retry.Milliseconds()))
		case last == "resumable":
			sendEvents(w, "id: later\ndata:\n\n")
		case last == "later":
			sendEvents(w, "data: "+(<-calls).reply(`{"n":1}`)+"\n\n")
		case last == "forgotten":
			w.WriteHeader(http.StatusNotFound)
		default:
			return false
		}
		return true
	})
	began := time.Now()
	if got := mustCall(t, c, "resumable", `{}`); string(got.JSON) != `{"n":1}` || time.Since(began) < 2*retry {
		t.Errorf("got %s after %v, want the result after two pauses of %v", got.JSON, time.Since(began), retry)
	}
	wantFailure(t, tryCall(t, c, "forgotten"), unknown, "cannot be resumed")
	if len(calls) != 1 {
		t.Errorf("%d calls are unanswered, want 1", len(calls))
	}
}

func TestTheServersRequestsAreAnswered(t *testing.T) {
	answers := make(chan string, 1)
	server := upstreamtest.New(t, upstreamtest.Options{})
	server.Handle("ask", func(r *upstreamtest.Request) string {
		r.Send(r.Args)
		return <-answers
	})
	c := open(t, upstream.Config{URL: serve(t, scripted(server, func(_ http.ResponseWriter, _ *http.Request, r rpc) bool {
		if r.Method == "initialize" && !strings.Contains(r.raw, `"capabilities":{}`) {
			t.Errorf("we declare capabilities: %s", r.raw)
		} else if r.Method == "" && r.ID != nil {
			answers <- r.raw
		}
		return false
	})).URL})
	for method, want := range map[string]string{
		"ping":                   `"result":{}`,
		"sampling/createMessage": `"code":-32601`,
		"elicitation/create":     `"code":-32601`,
	} {
		got := string(mustCall(t, c, "ask", `{"jsonrpc":"2.0","id":9007199254740993,"method":"`+method+`"}`).JSON)
		if !strings.Contains(got, want) || !strings.Contains(got, `"id":9007199254740993,`) {
			t.Errorf("%s was answered with %s", method, got)
		}
	}
}

func TestStatelessCallsCarryTheirMetadata(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{Revision: mcpwire.Stateless})
	server.SetTools(
		`{"name":"sql","inputSchema":{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}`,
		`{"name":"invalid","inputSchema":{"properties":{"n":{"type":"number","x-mcp-header":"N"}}}}`)
	c := open(t, upstream.Config{URL: server.URL, Version: "1.2"})
	if got := names(mustList(t, c)); got != "sql" {
		t.Errorf("listed %q, want only the tool with valid headers", got)
	}
	if _, err := c.Call(t.Context(), upstream.Call{Tool: "sql", Args: []byte(`{"region":"é"}`), LogLevel: "info"}); err != nil {
		t.Fatal(err)
	}
	mustCall(t, c, "sql", `{}`)

	const meta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientInfo":{"name":"remit","version":"1.2"},` +
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/logLevel":"info"}`
	calls := server.Calls()
	if calls[0].Meta != meta || calls[0].Header.Get("Mcp-Param-Region") != "=?base64?w6k=?=" || calls[1].Header["Mcp-Param-Region"] != nil {
		t.Errorf("the server saw %+v", calls)
	}
	wantCount(t, server.Methods(), "initialize", 0)
}

func TestAServerThatGoesDownShowsInHealth(t *testing.T) {
	eachDialect(t, func(t *testing.T, opts upstreamtest.Options) {
		t.Parallel()
		server := upstreamtest.New(t, opts)
		c := open(t, upstream.Config{URL: server.URL + "?key=hunter2"})
		mustCall(t, c, "echo", `{}`)
		if err := c.Health(); err != nil {
			t.Fatal(err)
		}
		server.Close()
		eventually(t, "the broken stream of notices is noticed", func() bool { return c.Health() != nil })
		err := tryCall(t, c, "echo")
		if wantFailure(t, err, notSent, "cannot reach the server"); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the query is in %v", err)
		}
	})
}

func TestAChangeMissedWhileNotListeningIsFound(t *testing.T) {
	eachDialect(t, func(t *testing.T, opts upstreamtest.Options) {
		server := upstreamtest.New(t, opts)
		front := serve(t, server)
		onTools, listed := listings()
		mustList(t, open(t, upstream.Config{URL: front.URL, OnTools: onTools}))
		server.SetToolsQuietly(`{"name":"new"}`)
		front.CloseClientConnections()
		eventually(t, "the change is listed", func() bool { return names(<-listed) == "new" })
	})
}

func TestCredentialsAreSentButNeverRepeatedInErrors(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{Token: "t0ps3cret"})
	wantFailure(t, tryCall(t, open(t, upstream.Config{URL: server.URL}), "echo"), notSent, "401")

	front := serve(t, scripted(server, func(w http.ResponseWriter, req *http.Request, r rpc) bool {
		if r.Params.Name == "leak" {
			http.Error(w, fmt.Sprint(req.URL, " ", req.Header.Get("Authorization")), http.StatusBadGateway)
		}
		return r.Params.Name == "leak"
	}))
	c := open(t, upstream.Config{URL: front.URL + "/?key=hunter2", Header: http.Header{"authorization": {"Bearer t0ps3cret"}}})
	mustCall(t, c, "echo", `{}`)
	err := tryCall(t, c, "leak")
	if wantFailure(t, err, unknown, "Bad Gateway: /[masked] [masked]"); errors.Unwrap(err) != nil {
		t.Error("the unmasked cause can be unwrapped")
	}
}
