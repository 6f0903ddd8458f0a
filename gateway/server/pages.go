package server

import (
	"cmp"
	"fmt"
	"net/http"

	"remit/gateway/roster"
)

// These pages need no token, so they say nothing about anyone's calls.

// health fails while agents' calls cannot be recorded. A server that is down
// does not fail it, since restarting the gateway would not help; it is counted.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	g := s.Gateway
	if err := cmp.Or(g.Ledger.Health(), g.Store.Room()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	if down := s.remote.Down(); down > 0 {
		page(w, "degraded: %d of the connections cannot be reached; see remit connection list\n", down)
		return
	}
	page(w, "ok\n")
}

func heldPage(publicURL string) http.HandlerFunc {
	return commandsPage(publicURL, `To decide this held call, with your own token in REMIT_TOKEN:

  export REMIT_URL=%s
  remit held show %s
  remit held approve %[2]s
  remit held deny %[2]s --note "what the agent should do instead"
`)
}

func taskPage(publicURL string) http.HandlerFunc {
	return commandsPage(publicURL, `To see this task and what it needs from you, with your own token in REMIT_TOKEN:

  export REMIT_URL=%s
  remit task show %s

That ends with the commands that answer its questions, decide its changes, or approve its result or send it back.
`)
}

// commandsPage fills in the gateway's address and the path's id.
func commandsPage(publicURL, format string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		if roster.CheckID(id) != nil {
			http.NotFound(w, r)
			return
		}
		page(w, format, publicURL, id)
	}
}

func page(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	fmt.Fprintf(w, format, args...)
}
