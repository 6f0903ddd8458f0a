package upstreamtest

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/mcpwire"
)

// New starts a server on loopback, which closes when the test ends.
func New(t testing.TB, opts Options) *Server {
	s := newServer(opts)
	s.http = httptest.NewUnstartedServer(s)
	s.http.Start()
	s.URL = s.http.URL + "/mcp"
	t.Cleanup(s.Close)
	return s
}

// Close takes the server down: it breaks every connection, ends the context of
// every call and waits for the handlers.
func (s *Server) Close() {
	_ = s.http.Listener.Close()
	s.http.CloseClientConnections()
	s.stop()
	s.http.Close()
}

// ForgetSessions makes the server answer 404 to every session id issued so far.
// Open streams stay open, so a client finds out only from its next request.
func (s *Server) ForgetSessions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sessions)
}

// ServeHTTP lets a test put a handler of its own in front of the server.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &response{w: w, crlf: s.opts.CRLF}
	defer out.finish()
	m := &message{Method: r.Method, header: r.Header.Clone(), stream: r.Context(), send: out.event}
	if r.Method == http.MethodPost {
		m.Method = ""
		if err := json.UnmarshalRead(r.Body, m); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	if status := s.check(r, m); status != http.StatusOK {
		s.record(m.Method)
		http.Error(w, http.StatusText(status), status)
		return
	}
	reply := s.accept(m)
	switch m.Method {
	case http.MethodGet:
		s.listen(r.Context(), out.event, func() { out.event("") })
		return
	case http.MethodDelete:
		s.setSession(r.Header.Get(mcpwire.HeaderSession), false)
	case "initialize":
		id := rand.Text()
		s.setSession(id, true)
		w.Header().Set(mcpwire.HeaderSession, id)
	}
	out.reply(reply(), s.opts.SSE)
}

// check returns the status that the request's headers earn it.
func (s *Server) check(r *http.Request, m *message) int {
	session := r.Header.Get(mcpwire.HeaderSession)
	name, _ := mcpwire.DecodeHeader(r.Header.Get(mcpwire.HeaderName))
	switch {
	case s.opts.Token != "" && r.Header.Get("Authorization") != "Bearer "+s.opts.Token:
		return http.StatusUnauthorized
	case r.Method == http.MethodGet && s.opts.NoGET, r.Method != http.MethodPost && s.stateless():
		return http.StatusMethodNotAllowed
	case m.Method == "initialize":
		return http.StatusOK
	case r.Header.Get(mcpwire.HeaderVersion) != s.opts.Revision:
		return http.StatusBadRequest
	case s.stateless() && (r.Header.Get(mcpwire.HeaderMethod) != m.Method || name != m.Params.Name):
		return http.StatusBadRequest
	case !s.stateless() && !s.hasSession(session):
		return http.StatusNotFound
	}
	return http.StatusOK
}

func (s *Server) hasSession(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[id]
}

func (s *Server) setSession(id string, live bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[id] = live
}

// A response is JSON, unless an event is written to it first.
type response struct {
	crlf bool

	mu        sync.Mutex
	w         http.ResponseWriter // guarded by mu: nil once the handler has returned
	streaming bool                // guarded by mu
}

// event writes a message as an event. An empty one only opens the stream.
func (r *response) event(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.eventLocked(message)
}

func (r *response) eventLocked(message string) {
	if r.w == nil {
		return
	}
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
	}
	if message != "" {
		text := "event: message\ndata: " + strings.ReplaceAll(message, "\n", "\ndata: ") + "\n\n"
		if r.crlf {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		_, _ = io.WriteString(r.w, text)
	}
	_ = http.NewResponseController(r.w).Flush()
}

func (r *response) reply(message string, stream bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case message == "":
		r.w.WriteHeader(http.StatusAccepted)
	case stream || r.streaming:
		r.eventLocked(message)
	default:
		r.w.Header().Set("Content-Type", "application/json")
		r.w.Header().Set("Content-Length", strconv.Itoa(len(message)))
		_, _ = io.WriteString(r.w, message)
	}
}

func (r *response) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.w = nil
}
