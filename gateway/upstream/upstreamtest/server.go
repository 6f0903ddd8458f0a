// Package upstreamtest is a small, scriptable MCP server for tests. It writes
// raw JSON, so that a test can check that every byte arrives as it was sent.
//
// [New] serves it over HTTP on loopback, and [Command] as a child process.
package upstreamtest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/mcpwire"
)

// Options choose how a server speaks. The zero value is revision 2025-11-25
// with sessions, JSON replies and a stream of notices.
type Options struct {
	Revision string // one with sessions, or mcpwire.Stateless
	PageSize int    // tools per page; 0 means all on one
	LogFirst bool   // send a log notification before each tools/list and tools/call result

	// These apply to HTTP only.
	SSE   bool   // reply with event streams even when there is only the result to send
	CRLF  bool   // end the lines of event streams with CRLF
	NoGET bool   // answer GET with 405
	Token string // answer 401 unless this bearer token is given
}

// EchoTool is the definition of the one tool that a new server lists.
const EchoTool = `{"name":"echo","inputSchema":{"type":"object"}}`

// A Server is a running MCP server. Its methods are safe for concurrent use.
type Server struct {
	URL string

	opts     Options
	http     *httptest.Server // nil in a child
	ctx      context.Context  // ends when the server closes
	stop     context.CancelFunc
	onMethod func(string) // if set, takes the place of methods

	mu        sync.Mutex
	tools     []string                         // guarded by mu
	handlers  map[string]func(*Request) string // guarded by mu
	calls     []Request                        // guarded by mu
	methods   []string                         // guarded by mu
	cancelled []string                         // guarded by mu
	running   map[callKey]context.CancelFunc   // guarded by mu
	listeners map[chan struct{}]bool           // guarded by mu
	sessions  map[string]bool                  // guarded by mu: true until forgotten
}

type callKey struct{ session, id string }

func newServer(opts Options) *Server {
	opts.Revision = cmp.Or(opts.Revision, "2025-11-25")
	s := &Server{
		opts:      opts,
		tools:     []string{EchoTool},
		handlers:  map[string]func(*Request) string{},
		running:   map[callKey]context.CancelFunc{},
		listeners: map[chan struct{}]bool{},
		sessions:  map[string]bool{},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// SetTools replaces the tools with these raw definitions, and tells the
// clients that are listening. It does not wait for them to hear it.
func (s *Server) SetTools(defs ...string) {
	s.SetToolsQuietly(defs...)
	s.mu.Lock()
	defer s.mu.Unlock()
	for listener := range s.listeners {
		select {
		case listener <- struct{}{}:
		default: // a notice is already due
		}
	}
}

// SetToolsQuietly replaces the tools and tells nobody.
func (s *Server) SetToolsQuietly(defs ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = slices.Clone(defs)
}

// Handle has handler return the raw result of each call of tool. A tool
// without a handler, listed or not, is handled by [Echo].
func (s *Server) Handle(tool string, handler func(*Request) string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[tool] = handler
}

// Calls returns the tool calls that have arrived, finished or not.
func (s *Server) Calls() []Request { return snapshot(s, &s.calls) }

// Methods returns everything that has arrived: the method of each JSON-RPC
// message, "response" for one without, and "GET" or "DELETE".
func (s *Server) Methods() []string { return snapshot(s, &s.methods) }

// Cancelled returns the [Request.ID] of each cancellation. One is listed by
// the time that its request's context ends.
func (s *Server) Cancelled() []string { return snapshot(s, &s.cancelled) }

func snapshot[T any](s *Server, list *[]T) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(*list)
}

func (s *Server) record(method string) {
	if s.onMethod != nil {
		s.onMethod(method)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.methods = append(s.methods, method)
}

func (s *Server) stateless() bool { return s.opts.Revision >= mcpwire.Stateless }

// A message is a JSON-RPC message from the client, with where it came from.
type message struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Cursor    string         `json:"cursor"`
		RequestID jsontext.Value `json:"requestId"`
		Meta      jsontext.Value `json:"_meta"`
	} `json:"params"`

	header http.Header
	stream context.Context // ends when the client hangs up
	send   func(string)    // writes a message to the client
}

func (m *message) key(id jsontext.Value) callKey {
	return callKey{m.header.Get(mcpwire.HeaderSession), string(id)}
}

// meta returns the raw value of a member of _meta.
func (m *message) meta(key string) string {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(m.Params.Meta, &members) // there may be none
	return string(members[key])
}

// accept takes note of m, and returns the rest of the work: a function that
// returns the reply, or "" if there is none. In two steps, a child can keep
// the order of its input and still run calls side by side.
func (s *Server) accept(m *message) (reply func() string) {
	s.record(cmp.Or(m.Method, "response"))
	if m.Method == "notifications/cancelled" {
		s.cancel(m.key(m.Params.RequestID))
	}
	if m.ID == nil || m.Method == "" {
		return func() string { return "" }
	}
	outcome := func() string { return s.outcome(m) }
	if s.stateless() && (m.meta(mcpwire.MetaVersion) != quote(s.opts.Revision) || m.meta(mcpwire.MetaCapabilities) == "") {
		outcome = func() string { return failure(-32602, "_meta lacks the version or the capabilities") }
	} else if m.Method == "tools/call" {
		outcome = s.acceptCall(m)
	}
	return func() string {
		if s.opts.LogFirst && strings.HasPrefix(m.Method, "tools/") {
			m.send(notification("notifications/message", `{"level":"info","data":"working"}`))
		}
		return `{"jsonrpc":"2.0","id":` + string(m.ID) + `,` + outcome() + `}`
	}
}

// outcome returns the result or error member for any request but a tool call.
func (s *Server) outcome(m *message) string {
	const capabilities = `"capabilities":{"logging":{},"tools":{"listChanged":true}}`
	switch stateless := s.stateless(); {
	case m.Method == "tools/list":
		return s.page(m.Params.Cursor)
	case stateless && m.Method == "server/discover":
		return fmt.Sprintf(`"result":{"resultType":"complete","supportedVersions":[%q],%s}`, s.opts.Revision, capabilities)
	case stateless && m.Method == "subscriptions/listen":
		s.listen(m.stream, m.send, func() {
			m.send(notification("notifications/subscriptions/acknowledged", `{"notifications":{"toolsListChanged":true}}`))
		})
		return `"result":{"resultType":"complete"}`
	case !stateless && m.Method == "initialize":
		return fmt.Sprintf(`"result":{"protocolVersion":%q,"serverInfo":{"name":"upstreamtest","version":"1"},%s}`, s.opts.Revision, capabilities)
	case !stateless && (m.Method == "ping" || m.Method == "logging/setLevel"):
		return `"result":{}`
	}
	return failure(-32601, "method not found")
}

func (s *Server) page(cursor string) string {
	tools := snapshot(s, &s.tools)
	start, _ := strconv.Atoi(cursor) // no cursor is the first page
	tools, next := tools[min(start, len(tools)):], ""
	if size := s.opts.PageSize; size > 0 && size < len(tools) {
		tools, next = tools[:size], fmt.Sprintf(`,"nextCursor":"%d"`, start+size)
	}
	return `"result":{"tools":[` + strings.Join(tools, ",") + `]` + next + `}`
}

// listen sends notices until stream ends. It calls opened once none can be missed.
func (s *Server) listen(stream context.Context, send func(string), opened func()) {
	listener := make(chan struct{}, 1)
	s.mu.Lock()
	s.listeners[listener] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, listener)
	}()
	for opened(); ; {
		select {
		case <-listener:
			send(notification("notifications/tools/list_changed", `{}`))
		case <-stream.Done():
			return
		case <-s.ctx.Done():
			return
		}
	}
}

func notification(method, params string) string {
	return `{"jsonrpc":"2.0","method":"` + method + `","params":` + params + `}`
}

func failure(code int, text string) string {
	return fmt.Sprintf(`"error":{"code":%d,"message":%s}`, code, quote(text))
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // replaces invalid UTF-8
	return string(quoted)
}
