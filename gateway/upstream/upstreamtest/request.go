package upstreamtest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
)

// A Request is one tool call, as the server received it.
type Request struct {
	ID     string // raw JSON
	Tool   string
	Args   string      // raw JSON
	Meta   string      // raw JSON of _meta, if any
	Header http.Header // nil in a child

	ctx     context.Context
	message *message
	failure string
}

// Context ends when the client cancels the call in the way that its revision
// prescribes, or when the server closes.
func (r *Request) Context() context.Context { return r.ctx }

// Progress reports n as the call's progress, if the client asked for progress.
func (r *Request) Progress(n int) {
	if token := r.message.meta("progressToken"); token != "" {
		r.Send(notification("notifications/progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d}`, token, n)))
	}
}

// Send writes a raw JSON-RPC message to the client, ahead of the result. Over
// HTTP it turns the reply into an event stream.
func (r *Request) Send(message string) { r.message.send(message) }

// Fail makes the reply a JSON-RPC error. A handler returns what it returns.
func (r *Request) Fail(code int, message string) string {
	r.failure = failure(code, message)
	return ""
}

// Echo is the default handler. It returns the raw arguments, both as text and
// as structuredContent.
func Echo(r *Request) string {
	args := cmp.Or(r.Args, "{}")
	return `{"content":[{"type":"text","text":` + quote(args) + `}],"structuredContent":` + args + `}`
}

// Text returns a result that has one block of text.
func Text(text string) string {
	return `{"content":[{"type":"text","text":` + quote(text) + `}]}`
}

// acceptCall records a call, and returns the function that runs it.
func (s *Server) acceptCall(m *message) (outcome func() string) {
	ctx, cancel := context.WithCancel(s.ctx)
	key := m.key(m.ID)
	r := &Request{
		ID: key.id, Tool: m.Params.Name, Args: string(m.Params.Arguments), Meta: string(m.Params.Meta),
		Header: m.header, ctx: ctx, message: m,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.http != nil { // nobody can ask a child
		s.calls = append(s.calls, *r)
	}
	s.running[key] = cancel
	handler := s.handlers[r.Tool]
	if handler == nil {
		handler = Echo
	}
	return func() string {
		defer s.finish(key)
		if s.stateless() {
			defer context.AfterFunc(m.stream, func() { s.cancel(key) })()
		}
		if result := handler(r); r.failure == "" {
			return `"result":` + result
		}
		return r.failure
	}
}

func (s *Server) finish(key callKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.running[key]; cancel != nil {
		cancel()
		delete(s.running, key)
	}
}

func (s *Server) cancel(key callKey) {
	s.mu.Lock()
	s.cancelled = append(s.cancelled, key.id)
	s.mu.Unlock()
	s.finish(key)
}
