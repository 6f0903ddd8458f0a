package git_test

import (
	"fmt"
	"testing"

	"remit/gateway/oauth/oauthtest"
	st "remit/gateway/server/servertest"
)

func TestAPrivateCAIsTrustedOnlyWhileTheConnectionHasIt(t *testing.T) {
	r := start(t)
	address := oauthtest.InFront(t, r.host.URL)
	r.Apply(fmt.Sprintf("connections: [{id: code, git: %q, secret: code, ca: %q}]", address, oauthtest.CA()))
	clone := r.clone()

	seen := len(r.host.Requests())
	r.Apply(fmt.Sprintf("connections: [{id: code, git: %q, secret: code}]", address))
	st.Mentions(t, fails(t, clone, "fetch"), "unknown authority")
	st.Same(t, "the host's requests", len(r.host.Requests()), seen)
}
