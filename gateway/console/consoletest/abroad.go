package consoletest

import (
	"net/http"
	"strings"

	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"

	st "remit/gateway/server/servertest"
	"remit/gateway/trust"
)

// Trusting returns the client, able to follow redirects to servers under a private CA.
func (c Client) Trusting(ca string) *Client {
	c.http.Transport = &http.Transport{TLSClientConfig: trust.TLS(ca), DisableKeepAlives: true}
	return &c
}

// StoppingBefore returns the client, following no redirect to a path with that end.
func (c Client) StoppingBefore(end string) *Client {
	c.http.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if strings.HasSuffix(r.URL.Path, end) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &c
}

// Authorise takes a connection through its OAuth sign-in, at a server that consents unasked.
func (c *Client) Authorise(connection string) *Page {
	c.t.Helper()
	return c.Post("/admin/connections/"+connection+"/oauth", nil).Follow("Continue to sign in")
}

// TrustAnyCertificate lets the window visit a test's own TLS servers.
func (b *Browser) TrustAnyCertificate() {
	b.t.Helper()
	st.Must(chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true}))(b.t)
}
