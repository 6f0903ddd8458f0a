package upstream_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/mcpwire"
	"remit/gateway/upstream"
	"remit/gateway/upstream/upstreamtest"
)

// roleVariable makes the test binary play a part other than running tests.
const roleVariable = "UPSTREAM_TEST_ROLE"

func TestMain(m *testing.M) {
	upstreamtest.MainIfChild()
	debug.SetMemoryLimit(math.MaxInt64) // whatever GOMEMLIMIT is, the room for replies is then the smallest
	switch role := os.Getenv(roleVariable); role {
	case "":
		m.Run()
		return
	case "sdk":
		_ = newSDKServer().Run(context.Background(), &mcp.StdioTransport{})
	case "gateway":
		playGateway()
	default:
		playRogue(role)
	}
	syscall.Exit(0)
}

func playing(role string) upstream.Config {
	program, _ := os.Executable()
	return upstream.Config{Command: []string{program}, Env: []string{roleVariable + "=" + role}}
}

// playGateway prints the process id of its server's own child, and waits to be killed.
func playGateway() {
	result, _ := upstream.New(playing("rogue")).Call(context.Background(), upstream.Call{Tool: "spawn"})
	fmt.Println(string(result.JSON))
	time.Sleep(time.Minute)
}

// playRogue is a stdio server with bad habits: its role says how it takes
// server/discover, and the name of a tool how it takes the call.
func playRogue(role string) {
	if role == "sleeper" {
		time.Sleep(time.Minute)
	}
	in := bufio.NewScanner(os.Stdin)
	in.Buffer(nil, 1<<20)
	if role == "late" { // speaks only 2026-07-28, and misses the first probe
		in.Scan()
	}
	for in.Scan() {
		r := parseRPC(in.Bytes())
		switch {
		case r.ID == nil, r.Method == "server/discover" && role == "silent":
		case r.Method == "server/discover" && role == "fragile":
			return
		case r.Method == "server/discover" && role == "late":
			fmt.Println(r.reply(`{"supportedVersions":["2026-07-28"],"capabilities":{}}`))
		case r.Method == "initialize" && role != "late":
			fmt.Println("Listening on stdio")
			fmt.Println(r.reply(`{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"rogue","version":"1"}}`))
		case r.Method == "tools/list":
			fmt.Println(r.reply(`{"tools":[]}`))
		case r.Method == "tools/call":
			misbehave(r, in)
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no"}}`+"\n", r.ID)
		}
	}
}

func misbehave(r rpc, in *bufio.Scanner) {
	switch r.Params.Name {
	case "large", "huge":
		size := map[string]int{"large": 17 << 20, "huge": 65 << 20}[r.Params.Name]
		fmt.Print(`{"result":{"text":"`)
		for chunk := bytes.Repeat([]byte("x"), 1<<20); size > 0; size -= len(chunk) {
			_, _ = os.Stdout.Write(chunk)
		}
		fmt.Printf(`"},"jsonrpc":"2.0","id":%s}`+"\n", r.ID)
	case "garbled":
		fmt.Println(r.reply(`{"n":NaN}`))
	case "deaf":
		signal.Ignore(syscall.SIGTERM)
		fmt.Println(r.reply(`{}`))
		time.Sleep(time.Minute)
	case "ask":
		fmt.Println(`{"jsonrpc":"2.0","id":9007199254740993,"method":"roots/list"}`)
		in.Scan()
		fmt.Println(r.reply(in.Text()))
	case "chatty":
		for i := range 1000 {
			fmt.Fprintln(os.Stderr, "line", i)
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d}}`+"\n", r.ID, i)
		}
		fmt.Println(r.reply(`{}`))
	case "change":
		fmt.Println(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		fmt.Println(r.reply(`{}`))
	case "spawn":
		cfg := playing("sleeper")
		cmd := exec.Command(cfg.Command[0])
		cmd.Env = cfg.Env
		if cmd.Start() == nil {
			fmt.Println(r.reply(fmt.Sprintf(`{"pid":%d}`, cmd.Process.Pid)))
		}
	default:
		fmt.Println(r.reply(`{}`))
	}
}

type rpc struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name string `json:"name"`
	} `json:"params"`
	raw string
}

func parseRPC(data []byte) rpc {
	var r rpc
	_ = json.Unmarshal(data, &r) // a GET has no body
	r.raw = string(data)
	return r
}

func (r rpc) reply(result string) string {
	return `{"jsonrpc":"2.0","id":` + string(r.ID) + `,"result":` + result + `}`
}

// A script takes the requests for which it returns true away from the server.
type script func(w http.ResponseWriter, req *http.Request, r rpc) bool

// scripted returns the handler of a server with a script in front of it.
func scripted(s *upstreamtest.Server, handle script) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		if !handle(w, req, parseRPC(body)) {
			s.ServeHTTP(w, req)
		}
	})
}

// on is a script that takes over one method.
func on(method string, handle func(http.ResponseWriter, rpc)) script {
	return func(w http.ResponseWriter, _ *http.Request, r rpc) bool {
		if r.Method == method {
			handle(w, r)
		}
		return r.Method == method
	}
}

func serve(t testing.TB, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func openScripted(t *testing.T, handle script) *upstream.Conn {
	return open(t, upstream.Config{URL: serve(t, scripted(upstreamtest.New(t, upstreamtest.Options{}), handle)).URL})
}

func sendEvents(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, text)
	_ = http.NewResponseController(w).Flush()
}

func open(t testing.TB, cfg upstream.Config) *upstream.Conn {
	cfg.Name = "tracker"
	c := upstream.New(cfg)
	t.Cleanup(func() {
		if err := c.Close(t.Context()); err != nil {
			t.Error(err)
		}
	})
	return c
}

// childConfig returns the configuration of an upstreamtest child, and its log.
func childConfig(t testing.TB, opts upstreamtest.Options) (upstream.Config, func() []string) {
	command, env, log := upstreamtest.Command(t, opts)
	cfg := upstream.Config{Command: command}
	for name, value := range env {
		cfg.Env = append(cfg.Env, name+"="+value)
	}
	return cfg, log
}

// dialects are the ways in which an HTTP server can speak.
var dialects = map[string]upstreamtest.Options{
	"2024-11-05":    {Revision: "2024-11-05"},
	"json":          {},
	"sse":           {SSE: true, CRLF: true, LogFirst: true},
	"stateless":     {Revision: mcpwire.Stateless},
	"stateless-sse": {Revision: mcpwire.Stateless, SSE: true, LogFirst: true},
}

func eachDialect(t *testing.T, test func(*testing.T, upstreamtest.Options)) {
	for name, opts := range dialects {
		t.Run(name, func(t *testing.T) { test(t, opts) })
	}
}

func mustCall(t testing.TB, c *upstream.Conn, tool, args string) upstream.Result {
	t.Helper()
	result, err := c.Call(t.Context(), upstream.Call{Tool: tool, Args: []byte(args)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustList(t *testing.T, c *upstream.Conn) []upstream.Tool {
	t.Helper()
	tools, err := c.Tools(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

func tryCall(t *testing.T, c *upstream.Conn, tool string) error {
	_, err := c.Call(t.Context(), upstream.Call{Tool: tool, Args: []byte(`{}`)})
	return err
}

// inBackground runs call and returns a channel for its error.
func inBackground(ctx context.Context, c *upstream.Conn, call upstream.Call) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := c.Call(ctx, call)
		done <- err
	}()
	return done
}

const notSent, unknown = true, false

func wantFailure(t *testing.T, err error, wantNotSent bool, text string) {
	t.Helper()
	wantText(t, err, text)
	if errors.Is(err, upstream.ErrNotSent) != wantNotSent {
		t.Errorf("%v: matches ErrNotSent = %v, want %v", err, !wantNotSent, wantNotSent)
	}
}

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || !strings.HasPrefix(err.Error(), "connection tracker: ") {
		t.Fatalf("got error %v, want one that names the connection and says %q", err, text)
	}
}

func wantCount(t *testing.T, methods []string, method string, want int) {
	t.Helper()
	if got := count(methods, method); got != want {
		t.Errorf("the server saw %s %d times, want %d: %v", method, got, want, methods)
	}
}

func count(methods []string, method string) (n int) {
	for _, m := range methods {
		if m == method {
			n++
		}
	}
	return n
}

// eventually polls for a state that offers nothing to wait on.
func eventually(t *testing.T, what string, reached func() bool) {
	t.Helper()
	deadline := time.After(20 * time.Second)
	for tick := time.Tick(2 * time.Millisecond); !reached(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// listings returns an OnTools that sends each listing to a channel.
func listings() (func(context.Context, []upstream.Tool) error, chan []upstream.Tool) {
	ch := make(chan []upstream.Tool, 100)
	return func(ctx context.Context, tools []upstream.Tool) error {
		select {
		case ch <- tools:
		case <-ctx.Done():
		}
		return nil
	}, ch
}

func names(tools []upstream.Tool) string {
	var all []string
	for _, tool := range tools {
		all = append(all, tool.Name)
	}
	return strings.Join(all, " ")
}
