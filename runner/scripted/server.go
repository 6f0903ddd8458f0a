package scripted

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	defaultContext = 200_000
	keptRequests   = 1000
	maxBody        = 32 << 20
)

// Options configure a [Server]. The zero value is valid.
type Options struct {
	Key     string // empty takes any key, or none
	Script  Script
	Context int // the window in tokens; 0 means 200,000
}

// Usage counts tokens. No token is in two counts, whatever the format reports:
// Input leaves out the cache's tokens, and Output includes thoughts.
type Usage struct{ Input, CacheRead, CacheWrite, Output int }

// A Request records a request. It is recorded before the reply is sent, with
// the usage of the whole reply even if that never arrives.
type Request struct {
	Format    string
	Model     string
	MaxOutput int
	Status    int
	Rejection string // why the provider would refuse it; empty if the script was asked
	Usage     Usage
	Header    http.Header
}

// A Server is the scripted model.
type Server struct {
	opts  Options
	mux   http.ServeMux
	cache cache

	mu       sync.Mutex // guards the rest
	requests []Request
	total    Usage
}

// A format is one provider's wire format.
type format interface {
	// admit checks the headers, of which the key is one.
	admit(r *http.Request, key string) *refusal
	// read checks the body and adds what it says to p.
	read(r *http.Request, body []byte, p *prompt) *refusal
	tooLong(tokens, window int) *refusal
	overloaded() *refusal

	whole(*answer) any
	events(*answer) []event
	errorBody(*refusal) any
	// errorEvents ends a stream of which sent events have gone out.
	errorEvents(a *answer, sent int) []event
}

// A refusal is an error as a provider reports it.
type refusal struct {
	status      int
	message     string
	param, code string // OpenAI's
	retryAfter  time.Duration
}

func refuse(status int, message string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(message, args...) + " (scripted model)"}
}

func invalid(message string, args ...any) *refusal {
	return refuse(http.StatusBadRequest, message, args...)
}

// New returns a server that has seen no request.
func New(opts Options) *Server {
	opts.Context = cmp.Or(opts.Context, defaultContext)
	if opts.Script == nil {
		opts.Script = func(Conversation) Reply { return Reply{Text: "This is a scripted model without a script."} }
	}
	s := &Server{opts: opts}
	s.handle("POST /v1/messages", "anthropic", anthropic{})
	s.handle("POST /v1/chat/completions", "openai-chat", chat{})
	s.handle("POST /v1/responses", "openai-responses", responses{})
	s.handle("POST /v1beta/models/{call}", "google", google{})
	s.handle("POST /v1/models/{call}", "google", google{}) // the default of Google's Go SDK
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		no := refuse(http.StatusNotFound, "Invalid URL (%s %s)", r.Method, r.URL.Path)
		s.record(Request{Status: no.status, Rejection: no.message, Header: r.Header.Clone()})
		fail(w, chat{}, no)
	})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Scripted-Model", "true")
	s.mux.ServeHTTP(w, r)
}

// Requests returns the last 1,000 requests, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Total returns the usage of all requests.
func (s *Server) Total() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

func (s *Server) record(r Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	s.requests = s.requests[max(0, len(s.requests)-keptRequests):]
	s.total.Input += r.Usage.Input
	s.total.CacheRead += r.Usage.CacheRead
	s.total.CacheWrite += r.Usage.CacheWrite
	s.total.Output += r.Usage.Output
}

func (s *Server) handle(pattern, name string, f format) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		p := &prompt{Conversation: Conversation{Format: name}}
		no := s.accept(w, r, f, p)
		entry := Request{Format: name, Model: p.Model, MaxOutput: p.MaxOutput, Header: r.Header.Clone()}
		if no != nil {
			entry.Status, entry.Rejection = no.status, no.message
			s.record(entry)
			fail(w, f, no)
			return
		}
		reply := s.opts.Script(p.Conversation)
		if no := failure(f, reply, p.stream); no != nil {
			entry.Status = no.status
			s.record(entry)
			if released(r, reply.Wait) {
				fail(w, f, no)
			}
			return
		}
		a := newAnswer(p, reply, s.cache.use(p))
		entry.Status, entry.Usage = http.StatusOK, a.usage
		s.record(entry)
		send(w, r, f, a)
	})
}

// accept reads the request into p, or says why the provider would not.
func (s *Server) accept(w http.ResponseWriter, r *http.Request, f format, p *prompt) *refusal {
	if no := f.admit(r, s.opts.Key); no != nil {
		return no
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 1<<20)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return refuse(http.StatusRequestEntityTooLarge, "Request exceeds the maximum allowed number of bytes.")
		}
		return invalid("Could not read the request: %v", err)
	}
	if no := f.read(r, body.Bytes(), p); no != nil {
		return no
	}
	if p.tokens > s.opts.Context {
		return f.tooLong(p.tokens, s.opts.Context)
	}
	return nil
}

// failure returns the error that a script asks for in place of an answer.
func failure(f format, reply Reply, stream bool) *refusal {
	var no *refusal
	switch {
	case reply.Status != 0 && reply.Status != http.StatusOK:
		no = refuse(reply.Status, "%s", cmp.Or(http.StatusText(reply.Status), "Overloaded"))
	case reply.ErrorEvent && !stream:
		no = f.overloaded()
	default:
		return nil
	}
	no.retryAfter = reply.RetryAfter
	return no
}

func fail(w http.ResponseWriter, f format, no *refusal) {
	if no.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((no.retryAfter+time.Second-1)/time.Second)))
		w.Header().Set("Retry-After-Ms", strconv.FormatInt(no.retryAfter.Milliseconds(), 10))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(no.status)
	_, _ = w.Write(encode(f.errorBody(no)))
}
