package signin

import (
	"context"
	"net/http"
	"net/netip"
	"runtime"
	"strings"
	"sync"
	"time"

	"remit/gateway/console/frame"
)

// Options may be zero.
type Options struct {
	OIDC    OIDC
	Proxies []netip.Prefix // whose X-Forwarded-For is believed
}

// A desk has one gateway's options, and what signing in keeps in memory.
type desk struct {
	Options
	accounts, addresses *limiter
	hashing             chan struct{} // so that a flood of guesses leaves half of the processors to agents' calls
	logins              logins
}

func newDesk(opts Options) *desk {
	return &desk{
		Options: opts, accounts: newLimiter(10, time.Minute), addresses: newLimiter(30, 6*time.Second),
		hashing: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)),
	}
}

type deskKey struct{}

// With gives the [Section] in a console its options, and rate limits of its own.
func With(opts Options, console http.Handler) http.Handler {
	d := newDesk(opts)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, frame.SignInPath) {
			r = r.WithContext(context.WithValue(r.Context(), deskKey{}, d))
		}
		console.ServeHTTP(w, r)
	})
}

var defaultDesk = sync.OnceValue(func() *desk { return newDesk(Options{}) })

func deskOf(v *frame.Visit) *desk {
	if d, ok := v.Context().Value(deskKey{}).(*desk); ok {
		return d
	}
	return defaultDesk()
}
