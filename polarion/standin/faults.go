package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/time/rate"
)

// A Fault disturbs the REST requests that match it.
type Fault struct {
	Method string // empty matches any
	Path   string // a suffix of the unescaped path; empty matches any
	Skip   int    // matching requests to leave alone first
	Times  int    // requests to disturb; zero means one, and negative all

	Status        int    // fail with this status
	Detail        string // and this message
	Drop          bool   // fail by cutting the connection
	AfterApplying bool   // serve the request, and only then fail

	// Before runs just before the request is served, outside any lock, so it
	// may call the server. With no Status or Drop the request then goes on.
	Before func()
}

func (f Fault) fails() bool { return f.Status != 0 || f.Drop }

func (f Fault) matches(r *http.Request) bool {
	return (f.Method == "" || f.Method == r.Method) && strings.HasSuffix(r.URL.Path, f.Path)
}

// An Outage is a way for the whole API to be out of reach.
type Outage int

// The outages, each with the answer that a real installation gives.
const (
	NoOutage Outage = iota
	RESTOff         // 503 with JSON
	Down            // 503 with HTML
	SSOPage         // 200 with a proxy's HTML login page
)

// Inject adds a fault. If several are due for a request, the oldest takes it.
func (s *Server) Inject(f Fault) {
	f.Times = cmp.Or(f.Times, 1)
	s.trouble.set(func(t *trouble) { t.faults = append(t.faults, &f) })
}

// ClearFaults removes the injected faults that are not yet spent.
func (s *Server) ClearFaults() { s.trouble.set(func(t *trouble) { t.faults = nil }) }

// SetOutage starts an outage or, with [NoOutage], ends it.
func (s *Server) SetOutage(o Outage) { s.trouble.set(func(t *trouble) { t.outage = o }) }

// DenySeats answers the next n requests with the 401 that means that no
// licence seat is free.
func (s *Server) DenySeats(n int) { s.trouble.set(func(t *trouble) { t.seatless = n }) }

// LimitRate answers 429, with no Retry-After, above perSecond requests a
// second of real time. Zero lifts the limit.
func (s *Server) LimitRate(perSecond int) {
	s.trouble.set(func(t *trouble) {
		t.limiter = nil
		if perSecond > 0 {
			t.limiter = rate.NewLimiter(rate.Limit(perSecond), perSecond)
		}
	})
}

// trouble is everything that a test has arranged to go wrong.
type trouble struct {
	mu       sync.Mutex
	faults   []*Fault
	outage   Outage
	seatless int
	limiter  *rate.Limiter
}

func (t *trouble) set(change func(*trouble)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(t)
}

// turnAway returns the answer for a request that does not reach the API.
func (t *trouble) turnAway() (response, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.outage == RESTOff:
		return failure(http.StatusServiceUnavailable, "The REST API is disabled.").response(), true
	case t.outage == Down:
		return notice(http.StatusServiceUnavailable, "<h1>Service Unavailable</h1>"), true
	case t.outage == SSOPage:
		return notice(http.StatusOK, `<h1>Sign in</h1><form method="post"><input name="username"></form>`), true
	case t.limiter != nil && !t.limiter.Allow():
		return failure(http.StatusTooManyRequests, "Too many requests.").response(), true
	case t.seatless > 0:
		t.seatless--
		return failure(http.StatusUnauthorized, "The limit of concurrent users has been reached.").response(), true
	}
	return response{}, false
}

func notice(status int, body string) response {
	return response{status, "text/html; charset=utf-8", []byte("<!DOCTYPE html><html><body>" + body + "</body></html>")}
}

// due spends and returns the fault for r. The zero Fault does nothing.
func (t *trouble) due(r *http.Request) Fault {
	t.mu.Lock()
	defer t.mu.Unlock()
	var due *Fault
	for _, f := range t.faults {
		switch {
		case !f.matches(r):
		case f.Skip > 0:
			f.Skip--
		case due == nil:
			due = f
		}
	}
	if due == nil {
		return Fault{}
	}
	due.Times--
	t.faults = slices.DeleteFunc(t.faults, func(f *Fault) bool { return f.Times == 0 })
	return *due
}

func cutConnection(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // HTTP/2 has no connection to take over
	}
	conn.Close()
}
