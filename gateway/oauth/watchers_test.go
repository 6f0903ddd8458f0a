package oauth_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"remit/gateway/oauth/oauthtest"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestTheDoctorAndANoticeTellOfALapse(t *testing.T) {
	r := start(t, true)
	finding := func() string {
		checks := st.Must(r.Admin.Preflight(t.Context()))(t).Checks
		return r.clean(fmt.Sprint(checks[slices.IndexFunc(checks, func(c wire.Check) bool { return c.ID == "connection.tracker" })]))
	}
	remedy := "Press Authorise at " + r.URL + page
	st.Mentions(t, finding(), " fail ", "nobody has authorised it", remedy)
	r.issuer.Set(oauthtest.IssuerOptions{NoRefresh: true})
	r.authorise()
	st.Mentions(t, finding(), " warn ", "there is no refresh token", remedy)
	r.issuer.Set(oauthtest.IssuerOptions{})
	r.authorise()
	st.Mentions(t, finding(), " ok ")
	r.issuer.Expire(true)
	st.Mentions(t, finding(), " fail ", "invalid_grant", remedy)

	var notices lockedBuffer
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { _, _ = io.Copy(&notices, req.Body) }))
	defer hook.Close()
	r.secret("hook", "whsec_bWFkZS11cC1mb3ItdGhpcy10ZXN0LW9ubHk=")
	r.Apply(fmt.Sprintf("notifications: {webhooks: [{id: chat, url: %q, secret: hook}]}", hook.URL))
	st.Eventually(t, "the notice arrives", func() bool { return strings.Contains(notices.String(), "connection tracker has lapsed") })
}
