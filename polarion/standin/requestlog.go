package standin

import (
	"net/url"
	"slices"
	"sync"
)

const loggedRequests = 10_000

// A Request is a REST request that the server has answered.
type Request struct {
	Method string
	Path   string // unescaped, and below /polarion/rest/v1
	Query  url.Values
	User   string // empty without a valid token
	Status int    // zero if the connection was cut
}

// Requests returns the last 10,000 requests, oldest first. A request is in the
// log before its answer is sent.
func (s *Server) Requests() []Request {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return slices.Clone(s.log.requests)
}

type requestLog struct {
	mu       sync.Mutex
	requests []Request
}

func (l *requestLog) add(r Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, r)
	l.requests = l.requests[max(0, len(l.requests)-loggedRequests):]
}
