package doctor

import (
	"context"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// A site is a server, however its address is spelt.
type site struct {
	host string
	port int // 0 unless it is an unusual one for HTTP, which tells two servers on a machine apart
}

// A host's other doors have names of their own.
var sideDoor = regexp.MustCompile(`^(www|api|ssh|altssh)\.`)

func siteOf(scheme, host string, port int) site {
	if normal, err := roster.NormalHost(host); err == nil {
		host = normal
	}
	if !strings.HasPrefix(scheme, "http") || port == 80 || port == 443 {
		port = 0
	}
	return site{host, port}
}

// is reports whether a URL leads to the site, by its name or by an address that they share.
func (s site) is(ctx context.Context, address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	port, _ := strconv.Atoi(u.Port())
	switch other := siteOf(u.Scheme, u.Hostname(), port); {
	case s.port != 0 && other.port != 0 && s.port != other.port:
		return false
	case sideDoor.ReplaceAllString(s.host, "") == sideDoor.ReplaceAllString(other.host, ""):
		return true
	default:
		ours := addressesOf(ctx, s.host)
		return len(ours) > 0 && slices.ContainsFunc(addressesOf(ctx, other.host), func(a string) bool { return slices.Contains(ours, a) })
	}
}

// addressesOf gives one address for all of loopback, and none for a name that cannot be looked up.
func addressesOf(ctx context.Context, host string) (addresses []string) {
	found := []netip.Addr{netip.IPv6Loopback()}
	if !roster.IsLoopback(host) {
		found, _ = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	for _, a := range found {
		if a = a.Unmap(); a.IsLoopback() {
			a = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
		addresses = append(addresses, a.String())
	}
	return addresses
}

func (v *visit) checkOwnAPI(ctx context.Context, f *finding) {
	f.ok("No connection has a person's or a runner's token, and no agent may read the gateway as a website.")
	for _, c := range v.enabled() {
		v.checkHeldTokens(f, c)
	}
	request, err := input.ParseWebRequest(wire.WebRequest{Method: http.MethodGet, URL: v.PublicURL + "/api/tokens"})
	if f.broke(err) {
		return
	}
	for _, e := range v.engaged() {
		// As at the door, the name is looked up only once the rest would be allowed.
		web := request.Describe(func(string) bool { return false })
		if _, could := v.could(ctx, f, e, input.Facts{Kind: input.KindWeb, Web: web}); !could {
			continue
		}
		web.Lookup, web.Addresses = input.LookupDone, addressesOf(ctx, web.Host)
		if _, could := v.could(ctx, f, e, input.Facts{Kind: input.KindWeb, Web: web}); could {
			f.fail("Narrow the engagement's websites, or take the gateway out of web_private_hosts and web_private_networks.",
				"%s may read the gateway itself as a website: its metrics, and its API with any token that it comes by.", e.ID())
		}
	}
}

var tokenShape = regexp.MustCompile(`remit_\w+`)

// checkHeldTokens finds a token with which a server, and so whoever steers it, could act as a person.
func (v *visit) checkHeldTokens(f *finding, c *roster.Connection) {
	texts := slices.Concat(c.Command, []string{c.URL}, slices.Collect(maps.Values(c.Env)), slices.Collect(maps.Values(c.Headers)))
	for _, name := range c.Secrets() {
		value, _ := v.g.Store.Secret(name) // a missing one is another check's
		texts = append(texts, value)
	}
	for _, text := range tokenShape.FindAllString(strings.Join(texts, " "), -1) {
		if t, err := v.g.Store.Authenticate(text, v.g.Now()); err == nil && t.Agent == "" {
			f.fail("Run remit token revoke "+t.ID, "The connection %s has a token of %s for this gateway, so an agent's calls could act as them.", c.ID, t.Holder())
		}
	}
}
