package oauth

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"remit/gateway/mask"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/trust"
)

// web returns a client that trusts the connection's authority, and follows no redirect.
func (k *Keeper) web(c *roster.Connection) (*http.Client, error) {
	header, err := k.opts.Header(c)
	return &http.Client{
		Transport:     homeHeaders{k.transports.For(c.CA), originOf(c.URL), header},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, err
}

// homeHeaders adds a connection's headers at its MCP server's origin, where a proxy may ask for them, and nowhere else.
type homeHeaders struct {
	next   http.RoundTripper
	origin string
	header http.Header
}

func (h homeHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	if originOf(req.URL.String()) == h.origin {
		req = req.Clone(req.Context())
		maps.Copy(req.Header, h.header)
	}
	return h.next.RoundTrip(req)
}

// originOf is empty for what is not a URL.
func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// mayLead reports whether the server at one address may send the gateway to another.
// No name is looked up: with TLS, one that leads to some other system fails its certificate.
func mayLead(from, to string) error {
	if err := roster.CheckSecureURL(to); err != nil {
		return fmt.Errorf("%s names %.200q: %w", originOf(from), to, err)
	}
	if roster.IsLoopbackURL(to) && !roster.IsLoopbackURL(from) {
		return fmt.Errorf("%s names %.200q, which is on the gateway's own host", originOf(from), to)
	}
	return nil
}

// excerpt readies an error that may quote another system for a person to read.
func excerpt(err error, secrets mask.Masker) string {
	return plain.Shorten(secrets.Text(err.Error()), 400) + trust.Advice(err)
}
