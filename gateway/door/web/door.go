// Package web is the door through which sandboxes read web pages.
//
// A runner hands in each request, whatever it is. The door brings it into one
// form, and that form is what is judged, recorded and sent, to an address that
// was judged with it. Redirects go back to the caller. The door holds no rule.
package web

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/door/internal/problem"
	"remit/gateway/inflight"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/wire"
)

// Path is where the door is served.
const Path = wire.WebPath

// Options may be zero.
type Options struct {
	// Resolve looks up a site's name; the system's resolver does if it is nil.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial connects to a judged address or to the company's proxy; a [net.Dialer] does if it is nil.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy names the company's proxy for a URL, or returns nil for none.
	// If it is nil, HTTPS_PROXY, HTTP_PROXY and NO_PROXY say.
	Proxy func(*url.URL) (*url.URL, error)

	Roots    *x509.CertPool // that sites' certificates must lead to; the system's if nil
	Silence  time.Duration  // how long a site may send, or a caller read, nothing; two minutes if zero
	InFlight int            // how many requests one agent may have under way; 256 if zero
}

type door struct {
	g       *gateway.Gateway
	network *network
	given   *given
	visits  inflight.Limit
	silence time.Duration
}

// New returns the door's handler.
func New(g *gateway.Gateway, opts Options) http.Handler {
	const agentsAtOnce = 8 // that can have their whole share under way
	share := int64(cmp.Or(opts.InFlight, 256))
	return &door{
		g: g, network: newNetwork(opts), given: newGiven(g.Now),
		visits: inflight.Limit{PerAgent: share, InAll: agentsAtOnce * share}, silence: cmp.Or(opts.Silence, 2*time.Minute),
	}
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v := &visit{door: d, w: w}
	switch err := v.serve(r); {
	case err == nil:
	case v.answering:
		panic(http.ErrAbortHandler) // a page that broke must not look as if it had ended
	default:
		status := problem.Status(err, http.StatusServiceUnavailable) // it is the ledger's or the disk's, and may pass
		http.Error(w, "Remit: "+err.Error(), status)
	}
}

func (v *visit) serve(r *http.Request) error {
	token, err := v.g.Authenticate(r.Header.Get("Authorization"))
	if err != nil {
		return problem.New(http.StatusUnauthorized, "%v", err)
	}
	if v.caller = gateway.CallerOf(token); v.caller.Agent == "" {
		return problem.New(http.StatusUnauthorized, "%s takes an agent's token, and this is not one", Path)
	}
	if !v.visits.Take(v.caller.Agent, 1) {
		return problem.New(http.StatusTooManyRequests,
			"%d requests to websites may be under way in all, and %d per agent; try again shortly", v.visits.InAll, v.visits.PerAgent)
	}
	defer v.visits.Return(v.caller.Agent, 1)
	if v.WebRequest, err = readRequest(v.w, r); err != nil {
		return err
	}
	verdict, err := v.g.Do(r.Context(), v.caller, v)
	return problem.Of(v.w, verdict, err, refusalStatus)
}

func refusalStatus(d policy.Decision) int {
	if d.Failed() && d.Findings[0].Rule == policy.RuleTimeout { // package managers try again after this one
		return http.StatusServiceUnavailable
	}
	return http.StatusForbidden
}

func readRequest(w http.ResponseWriter, r *http.Request) (*input.WebRequest, error) {
	if r.Method != http.MethodPost {
		return nil, problem.New(http.StatusMethodNotAllowed, "%s takes only a POST from a runner", Path)
	}
	var envelope wire.WebRequest
	err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, wire.MaxWebRequest), &envelope, json.RejectUnknownMembers(true))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, problem.New(http.StatusRequestHeaderFieldsTooLarge, "a request's URL and headers are limited to %d KiB", wire.MaxWebRequest>>10)
	}
	var parsed *input.WebRequest
	if err == nil {
		parsed, err = input.ParseWebRequest(envelope)
	}
	if err != nil {
		return nil, problem.New(http.StatusBadRequest, "the request cannot be read: %v", err)
	}
	return parsed, nil
}
