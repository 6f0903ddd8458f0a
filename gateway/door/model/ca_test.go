package model_test

import (
	"fmt"
	"net/http"
	"testing"

	"remit/gateway/oauth/oauthtest"
	st "remit/gateway/server/servertest"
)

func TestAPrivateCAIsTrustedOnlyWhileTheProviderHasIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, st.Lease(t), chat, scripting(nil))
	address := oauthtest.InFront(t, r.provider.URL)
	trusting := func(ca string) {
		r.g.Apply(fmt.Sprintf("providers: [{id: %[1]s, format: %s, url: %q, secret: %[1]s, ca: %[4]q, models: {small: %s}}]", r.id, r.format, address, ca, prices))
	}
	trusting(oauthtest.CA())
	r.expect(ask{}, http.StatusOK, "Hello from the model")
	trusting("")
	r.expect(ask{}, http.StatusBadGateway, "unknown authority")
}
