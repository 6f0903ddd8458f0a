//go:build !race

package workspace_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"remit/gateway/oauth/oauthtest"
	"remit/sandbox"
)

func TestGitHubsAPIMayHaveAPrivateCA(t *testing.T) {
	d := open(t, sandbox.Bubblewrap)
	d.hub.API = oauthtest.InFront(t, strings.TrimSuffix(d.hub.API, "/api/v3")) + "/api/v3"
	d.Apply(d.team())
	mentions(t, d.coder.Expect("error", "checkout_repository", app).Text(), "unknown authority")
	d.Apply(d.team("secret: hub,", fmt.Sprintf("secret: hub, ca: %q,", oauthtest.CA())))
	archive := oauthtest.StartTLS(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		d.hub.answer(w, http.StatusNotFound, "git archive --format=tar.gz --prefix=app/ trunk")
	}))
	d.hub.fail("tarball", http.RedirectHandler(archive, http.StatusFound).ServeHTTP)
	d.coder.Expect("ran", "checkout_repository", app)
}
