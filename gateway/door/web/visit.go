package web

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"

	"remit/gateway"
	"remit/gateway/door/internal/problem"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

// A visit is one request to a website, as a [gateway.Action].
type visit struct {
	*door
	*input.WebRequest
	w      http.ResponseWriter
	caller gateway.Caller

	route     route // as judged
	noRoute   error // why it has none, if so
	answering bool  // whether the caller has had a status
}

// errNotLookedUp has a request judged again that the policy allowed just after it would not have.
var errNotLookedUp = fmt.Errorf("%w: the name was not looked up", gateway.ErrFactsChanged)

// Facts describes the request as it will be sent, and where to.
func (v *visit) Facts(ctx context.Context, _ *roster.Snapshot) (_ gateway.Facts, err error) {
	w := v.Describe(func(cookie string) bool { return v.given.hasCookie(v.caller, v.Host, cookie) })
	w.Given = v.given.hasURL(v.caller, v.WebTarget)
	v.route, v.noRoute = route{port: v.Port}, nil
	if v.route.proxy, err = v.network.proxyFor(v.URL); err != nil {
		return gateway.Facts{}, problem.New(http.StatusBadGateway, "the gateway's outbound proxy is not set correctly; tell an administrator")
	}
	w.Lookup = v.lookUp(ctx, *w)
	for _, addr := range v.route.addresses {
		w.Addresses = append(w.Addresses, addr.String())
	}
	return gateway.Facts{Facts: input.Facts{Kind: input.KindWeb, Web: w}}, nil
}

// lookUp finds the addresses to dial. A question to the DNS carries the name to
// whoever serves it, so none is asked unless the policy would allow the request.
func (v *visit) lookUp(ctx context.Context, w input.Web) input.Lookup {
	would := func(lookup input.Lookup) bool {
		w.Lookup = lookup
		return v.g.Would(ctx, v.caller, input.Facts{Kind: input.KindWeb, Web: &w}).Effect == policy.Allow
	}
	if addr, err := netip.ParseAddr(v.Host); err == nil {
		v.route.addresses = []netip.Addr{addr}
		return input.LookupDone
	}
	proxied := v.route.proxy != nil
	if proxied && would(input.LookupByProxy) {
		return input.LookupByProxy
	}
	if !would(input.LookupNone) {
		v.noRoute = errNotLookedUp
		return input.LookupNone
	}
	var err error
	switch v.route.addresses, err = v.network.resolve(ctx, v.Host); {
	case err == nil:
		return input.LookupDone
	case proxied: // which is now the only way, and the policy's to refuse
		return input.LookupByProxy
	}
	v.noRoute = problem.New(http.StatusBadGateway, "%s cannot be looked up: %v", v.Host, err)
	return input.LookupFailed
}
