package draft

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/wire"
)

var (
	runPath       = At("run")
	webPath       = At("web")
	urlPath       = At("web", "url")
	schemePath    = At("web", "scheme")
	hostPath      = At("web", "host")
	portPath      = At("web", "port")
	decodedPath   = At("web", "decoded")
	lookupPath    = At("web", "lookup")
	addressesPath = At("web", "addresses")
)

// fitWeb makes a URL and its parts agree, and the addresses with the lookup. It fails if they cannot be read.
func (a *adjustment) fitWeb() bool {
	if !a.has(webPath) {
		return true
	}
	if a.cameOrWent(webPath) {
		a.setPresent(runPath, true)
	}
	w := a.parsedURL()
	if w == nil {
		return false
	}
	a.set(urlPath, w.URL)
	a.set(schemePath, w.Scheme)
	a.set(hostPath, w.Host)
	a.set(decodedPath, w.Decoded)
	a.put(portPath, ast.IntNumberTerm(w.Port).Value)
	return a.fitAddresses(w)
}

// parsedURL reads the URL as the gateway does. Unless it was edited, it gives way to its parts.
func (a *adjustment) parsedURL() *input.Web {
	parse := func(url string) *input.Web {
		w, _ := input.ExampleWeb(wire.WebRequest{Method: "GET", URL: url})
		return w
	}
	if !a.cameOrWent(webPath) && a.changed(urlPath) {
		return parse(text(a.in, urlPath))
	}
	scheme, host, port, decoded := text(a.in, schemePath), text(a.in, hostPath), portPath.Get(a.in).String(), text(a.in, decodedPath)
	origin := scheme + "://" + net.JoinHostPort(host, port)
	if own := text(a.in, urlPath); !a.changed(decodedPath) && strings.HasPrefix(own, strings.TrimSuffix(origin, ":"+input.DefaultPorts[scheme])+"/") {
		if w := parse(own); w != nil && w.Decoded == decoded { // it may have other escapes than ours
			return w
		}
	}
	path, query, hasQuery := strings.Cut(strings.TrimPrefix(decoded, "/"), "?")
	rest := url.URL{Path: "/" + path, RawQuery: queryEscapes.Replace(query), ForceQuery: hasQuery}
	if w := parse(origin + rest.RequestURI()); w != nil && w.Host == host {
		return w
	}
	return nil
}

// queryEscapes has what a URL cannot be parsed with, or would be read as something else.
var queryEscapes = func() *strings.Replacer {
	pairs := []string{"%", "%25", "#", "%23", "\x7f", "%7F"}
	for c := range ' ' {
		pairs = append(pairs, string(c), url.PathEscape(string(c)))
	}
	return strings.NewReplacer(pairs...)
}()

func (a *adjustment) fitAddresses(usual *input.Web) bool {
	addresses := Elements(addressesPath.Get(a.in))
	done := text(a.in, lookupPath) == string(input.LookupDone)
	switch {
	case usual.Addresses[0] == usual.Host, done && len(addresses) == 0:
		a.set(lookupPath, string(input.LookupDone))
		a.put(addressesPath, ast.NewArray(ast.StringTerm(usual.Addresses[0])))
	case !done && a.changed(lookupPath):
		a.put(addressesPath, ast.NewArray())
	case len(addresses) > 0:
		a.set(lookupPath, string(input.LookupDone))
	}
	return !slices.ContainsFunc(Elements(addressesPath.Get(a.in)), func(address *ast.Term) bool {
		_, err := netip.ParseAddr(text(address.Value, nil))
		return err != nil
	})
}
