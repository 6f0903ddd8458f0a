package server

import (
	"cmp"
	"fmt"
	"net/http"
)

// health needs no token, so it says nothing about anyone's calls.
// It fails while agents' calls cannot be recorded. A server that is down
// does not fail it, since restarting the gateway would not help; it is counted.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	g := s.Gateway
	if err := cmp.Or(g.Ledger.Health(), g.Store.Room()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	switch down, connecting := s.remote.Unready(); {
	case down > 0:
		page(w, "degraded: %d of the connections cannot be reached; see remit connection list\n", down)
	case connecting > 0:
		page(w, "ok, and still opening %d of the connections\n", connecting)
	default:
		page(w, "ok\n")
	}
}

func page(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	fmt.Fprintf(w, format, args...)
}
