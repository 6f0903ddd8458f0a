package confined

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/roster"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

const token = "the-leases-token"

// serve serves a run's socket, with a stand-in for the gateway, and returns its URL.
func serve(t *testing.T, gateway http.HandlerFunc, report func(...wire.RunEvent) wire.RunNews) string {
	upstream := httptest.NewServer(gateway)
	t.Cleanup(upstream.Close)
	h := New(Program{Path: "/models/v1/messages", Read: Decode[Request]}, Options{URL: upstream.URL})
	t.Cleanup(h.Close)
	lease := wire.Lease{Token: token, Next: 1, Model: wire.LeasedModel{Format: roster.FormatAnthropic, Context: 2000}}
	r := h.newRun(lease, func(_ context.Context, events ...wire.RunEvent) (wire.RunNews, error) { return report(events...), nil })
	handler, err := r.socket(newGate(t.Context(), r, func() {}), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	if err != nil {
		t.Fatal(err)
	}
	socket := httptest.NewServer(handler)
	t.Cleanup(socket.Close)
	return socket.URL
}

// send sends a request line as it is written, and returns the status.
func send(t *testing.T, socket, line, body string) int {
	conn, err := net.Dial("tcp", strings.TrimPrefix(socket, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", line, len(body), body)
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	return answer.StatusCode
}

func TestTheTokenOpensNothingElse(t *testing.T) {
	socket := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the gateway got %s %s", r.Method, r.URL) }, nil)
	for _, line := range []string{
		"POST /runner/events", "GET /api/tasks", "GET /metrics", "GET /", "TRACE /git/a/b.git", "GET /models/v1/messages",
		"POST /git/../runner/events", "POST /git/%2e%2e/runner/events", "POST /git/..%2frunner/events", "POST /git/%252e%252e/runner/events",
		"POST /git/..;/runner/events", `POST /git/..\runner/events`, "POST //git/a", "POST /git", "POST /gitx/a", "POST /git/a/../../runner/end",
		"POST /mcp/../runner/events", "POST /models/../runner/events", "POST /models/v1/messages/../../../runner/events",
	} {
		if got := send(t, socket, line, ""); got != http.StatusNotFound {
			t.Errorf("%s: status %d", line, got)
		}
	}
	if got := send(t, socket, "POST http://site.example/git/a/b.git", ""); got != http.StatusTeapot {
		t.Errorf("a whole URL did not go to the web proxy: status %d", got)
	}
}

func TestGitGetsTheTokenAndFollowsNoRedirect(t *testing.T) {
	socket := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token || r.URL.String() != "/git/a/b.git/info/refs?service=git-upload-pack" {
			t.Errorf("the gateway got %s with %q", r.URL, password)
		}
		http.Redirect(w, r, "/runner/end", http.StatusTemporaryRedirect)
	}, nil)
	if got := send(t, socket, "GET /git/a/b.git/info/refs?service=git-upload-pack", ""); got != http.StatusTemporaryRedirect {
		t.Errorf("status %d", got)
	}
}

func TestGitStreamsBothWays(t *testing.T) {
	socket := serve(t, func(w http.ResponseWriter, r *http.Request) {
		out := http.NewResponseController(w)
		_ = out.EnableFullDuplex()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = out.Flush() {
			fmt.Fprintln(w, lines.Text())
		}
	}, nil)
	body, pack := io.Pipe()
	go fmt.Fprintln(pack, "first")
	answer, err := http.Post(socket+"/git/a/b.git/git-receive-pack", "", body)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	fmt.Fprintln(pack, "once the answer has begun")
	pack.Close()
	if got, err := io.ReadAll(answer.Body); string(got) != "first\nonce the answer has begun\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheGateReportsAndThenShuts(t *testing.T) {
	var asked atomic.Int32
	model := scripted.New(scripted.Options{Key: token, Script: func(scripted.Conversation) scripted.Reply {
		asked.Add(1)
		return scripted.Reply{Calls: []scripted.Call{{Tool: "shell", Arguments: `{"a":"` + strings.Repeat("x", 5000) + `"}`}}}
	}})
	events := make(chan wire.RunEvent, 10)
	socket := serve(t, func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path, r.ContentLength = "/v1/messages", -1
		r.Header.Set("Anthropic-Version", "2023-06-01")
		r.Body = io.NopCloser(strings.NewReader(`{"model":"m","max_tokens":2000,"stream":true,"messages":[{"role":"user","content":"Go."}]}`))
		model.ServeHTTP(w, r)
	}, func(reported ...wire.RunEvent) wire.RunNews {
		events <- reported[0]
		return wire.RunNews{Stop: reported[0].Kind == wire.EventResult}
	})
	want := func(body string, status int) {
		t.Helper()
		if got := send(t, socket, "POST /models/v1/messages", body); got != status {
			t.Fatalf("status %d, want %d", got, status)
		}
	}
	want(`{"Stream":false}`, http.StatusBadRequest)
	want(`{"Stream":true}`, http.StatusOK)
	call := (<-events).Calls[0]
	want(fmt.Sprintf(`{"Stream":true,"Results":[{"Call":"made up"},{"Call":%q,"Text":%q}]}`, call.ID, strings.Repeat("y", 5000)), http.StatusForbidden)
	want(`{"Stream":true}`, http.StatusForbidden)
	result := <-events
	if result.Call != call.ID || result.Number != 2 || max(len(result.Text), len(call.Arguments)) > 1400 || len(events) > 0 || asked.Load() != 1 {
		t.Errorf("after %d requests, got %+v and %+v", asked.Load(), call, result)
	}
}

func TestOnlyASoundSessionIsResumed(t *testing.T) {
	const id = "01a2d6d7-aa41-76e2-a56e-79cfc2b8ddc6"
	for data, want := range map[string]string{
		`{"session":"` + id + `","setup":"ours"}`:  id,
		`{"session":"` + id + `","setup":"other"}`: "",
		`{"session":"--help","setup":"ours"}`:      "",
		`{"format":"google"}`:                      "",
		``:                                         "",
	} {
		r := newRecord(wire.Lease{History: []wire.RunEvent{{Kind: wire.EventModel, Data: jsontext.Value(data)}, input("Go on.")}}, nil)
		if got := r.session("ours"); got != want {
			t.Errorf("%s: got %q", data, got)
		}
	}
}

func TestAnInputThatMayHaveBeenReadSaysSo(t *testing.T) {
	got := words([]wire.RunEvent{{Number: 4, Text: "old"}, {Number: 5, Text: "new"}}, 5)
	if !strings.HasPrefix(got, "You may have read this") || !strings.HasSuffix(got, "old\n\nnew") {
		t.Errorf("got %q", got)
	}
}
