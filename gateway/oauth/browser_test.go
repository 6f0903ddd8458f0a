//go:build !race

package oauth_test

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/oauth/oauthtest"
)

// Only a browser enforces the content policy, and keeps the session's cookie from requests that another site starts.
func TestTheSignInWorksInABrowser(t *testing.T) {
	r := start(t, true)
	r.issuer.Set(oauthtest.IssuerOptions{Before: func(w http.ResponseWriter, req *http.Request) bool {
		if req.PostForm.Has("consent") {
			req.Method = http.MethodGet
			return false
		} else if !strings.HasSuffix(req.URL.Path, "/authorize") {
			return false
		}
		_, _ = fmt.Fprintf(w, `<!doctype html><form method="post" action="%s"><button name="consent">Allow</button></form>`, html.EscapeString(req.URL.RequestURI()))
		return true
	}})
	b := ct.Open(t, r.Gateway, "admin", page)
	b.TrustAnyCertificate()
	b.Screenshot("oauth-unauthorised")
	b.Press("Authorise")
	b.WaitText(r.issuer.URL)
	b.Screenshot("oauth-proposal")
	b.Press("Continue to sign in")
	b.Press("Allow")
	b.WaitText("Given by admin")
	b.Press("Discover tools")
	b.WaitText("echo")
	b.Go(page)
	b.Screenshot("oauth-authorised")
	b.Press("Disconnect")
	b.WaitText("Not authorised")
}
