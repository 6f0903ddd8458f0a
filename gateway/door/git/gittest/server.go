// Package gittest runs a real git server, and the real client, for a test.
package gittest

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Server is git http-backend on loopback, behind Basic authentication.
type Server struct {
	URL    string // a connection's git
	Secret string // the password, with any user

	t       testing.TB
	root    string
	backend http.Handler

	mu        sync.Mutex
	seen      []Request
	intercept Interceptor
}

// Request is what the server saw of one request.
type Request struct {
	Method, URL string // the URL is a path and a query
	Header      http.Header
}

// An Interceptor answers a request in the server's place, or hands it to next.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// New starts a server with no repositories, which stops when the test ends.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{Secret: "the-git-hosts-own-secret", t: t, root: t.TempDir()}
	s.backend = &cgi.Handler{
		Path: program(t), Args: []string{"http-backend"}, Dir: s.root,
		Env:    append(environment(s.root), "GIT_PROJECT_ROOT="+s.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=gateway"),
		Stderr: t.Output(),
	}
	web := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(web.Close)
	s.URL = web.URL
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.seen = append(s.seen, Request{r.Method, r.URL.RequestURI(), r.Header.Clone()})
	intercept := s.intercept
	s.mu.Unlock()
	if user, password, _ := r.BasicAuth(); user == "" || password != s.Secret {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "wrong credentials", http.StatusUnauthorized)
		return
	}
	_ = http.NewResponseController(w).EnableFullDuplex()
	r.TransferEncoding = nil // package cgi refuses a chunked body, which git reads to its end
	if intercept != nil {
		intercept(w, r, s.backend)
	} else {
		s.backend.ServeHTTP(w, r)
	}
}

// Intercept has f see each authenticated request from now on. Nil ends that.
func (s *Server) Intercept(f Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Requests returns what the server has seen, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

// Pushes counts the requests that could have changed a repository.
func (s *Server) Pushes() (n int) {
	for _, r := range s.Requests() {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL, "/git-receive-pack") {
			n++
		}
	}
	return n
}

// Create makes a repository such as acme/app, whose main has one commit with
// a README.md. The options are git init's.
func (s *Server) Create(repository string, options ...string) {
	s.t.Helper()
	bare, first := s.Bare(repository), NewDir(s.t)
	if err := os.MkdirAll(bare.Path, 0o700); err != nil {
		s.t.Fatal(err)
	}
	bare.Git(append([]string{"init", "--bare"}, options...)...)
	first.Git(append([]string{"init"}, options...)...)
	first.Commit("README.md", "# "+repository+"\n")
	first.Git("push", bare.Path, "main")
}

// Bare returns a repository's folder on the server. Cloning its Path is how a
// person works there, unseen by the gateway and the log.
func (s *Server) Bare(repository string) *Dir {
	return &Dir{Path: filepath.Join(s.root, repository+".git"), t: s.t}
}

// Ref returns the id that a ref or a branch has, or "" if there is none.
func (s *Server) Ref(repository, name string) string {
	id, _ := s.Bare(repository).Try("rev-parse", "--verify", "--quiet", name)
	return id
}
