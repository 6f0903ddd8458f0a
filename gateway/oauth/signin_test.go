package oauth_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/frame"
	"remit/gateway/oauth"
	"remit/gateway/oauth/oauthtest"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

// answer signs in at the issuer, and returns the path to which that sends the browser back.
func (r *rig) answer() string {
	r.t.Helper()
	back := r.admin.StoppingBefore(oauth.CallbackPath).Authorise("tracker").Is(http.StatusFound)
	return st.Must(url.Parse(back.Header.Get("Location")))(r.t).RequestURI()
}

func TestAPersonAuthorisesAndDisconnects(t *testing.T) {
	r := start(t, false)
	st.Mentions(t, r.listed().OAuth.Problem, "nobody has authorised it", r.URL+page)
	_, err := r.Admin.Review(t.Context(), "tracker")
	st.Mentions(t, fmt.Sprint(err), r.URL+page)

	proposal := r.admin.Get(page).Shows("Not authorised").Submit("Authorise").Shows(r.issuer.URL, oauthtest.Scope)
	st.Same(t, "the requests to an issuer that nobody has seen", r.issuer.Count(""), 0)
	shown := proposal.Follow("Continue to sign in").Shows("Given by admin", "offline_access", "The gateway renews it")
	r.clean(shown.Body)
	r.Accept("tracker")
	r.call()
	status := r.listed().OAuth
	st.Same(t, "the status", fmt.Sprint(status.State, " ", status.By, " ", status.Issuer, " ", status.Scopes), "authorised admin "+r.issuer.URL+" [issues:read offline_access]")

	shown.Submit("Disconnect").Shows("Not authorised")
	r.fails("nobody has authorised it")
	st.Same(t, "the tokens that still work", r.issuer.Valid(), 0)

	var recorded strings.Builder
	for _, e := range r.Ledger(wire.LedgerFilter{Actor: "admin"}) {
		recorded.Write(e.Input)
	}
	st.Mentions(t, r.clean(recorded.String()), `"step":"discover"`, `"step":"sign_in"`, `"step":"finish"`, r.issuer.URL, "connection.disconnect")
}

func TestEachKindOfClientAndIssuer(t *testing.T) {
	r := start(t, true)
	const registered = "oauth: {grant: authorization_code, client_id: remit, client_secret: client, issuer: ISSUER"
	for _, c := range []struct {
		settings string
		options  oauthtest.IssuerOptions
	}{
		{code, oauthtest.IssuerOptions{Method: "none", OIDC: true}},
		{code, oauthtest.IssuerOptions{Method: "client_secret_post"}},
		{registered + "}", oauthtest.IssuerOptions{}},
		{registered + "/}", oauthtest.IssuerOptions{Method: "client_secret_post"}},
		{registered + ", authorization_url: ISSUER/authorize, token_url: ISSUER/token, scopes: ['issues:read', offline_access]}", oauthtest.IssuerOptions{}},
	} {
		t.Log(c.settings, c.options.Method)
		r.issuer.Set(c.options)
		r.connect(c.settings)
		r.authorise()
		before := r.issuer.Count("refresh_token")
		r.Advance(2 * oauthtest.Life)
		r.call()
		r.refreshes(before + 1)
	}
	st.Same(t, "the registrations", r.issuer.Count("register"), 2)

	r.issuer.Set(oauthtest.IssuerOptions{NoRefresh: true})
	r.authorise()
	r.admin.Get(page).Shows("There is no refresh token")
	r.Advance(2 * oauthtest.Life)
	r.fails("has expired", "authorise it again")
}

func TestAnAnswerCountsOnlyOnceAndWhereItWasAskedFor(t *testing.T) {
	r := start(t, true)
	const stray = "did not start in this browser"
	refused := func(c *ct.Client, path, why string) *ct.Page {
		t.Helper()
		p := c.Get(path).Shows(why)
		st.Same(t, "the codes redeemed", r.issuer.Count("authorization_code"), 0)
		return p
	}
	refused(r.admin, frame.Address(r.answer(), "iss", r.issuer.URL+"/"), "as its issuer")
	refused(r.admin, frame.Address(r.answer(), "iss", "", "error", "call_this_number"), "as its issuer").Lacks("call_this_number")
	refused(r.admin, frame.Address(r.answer(), "code", "", "error", "access_denied"), "access_denied")

	ticket := r.admin.Post(page+"/oauth", nil).In(`a[href*="ticket="]`).Attr("href")
	refused(r.admin, strings.Replace(ticket, "go?ticket", "callback?code=x&state", 1), stray)

	late := r.answer()
	r.Advance(11 * time.Minute)
	refused(r.admin, late, stray)

	outdated := r.answer()
	r.connect("oauth: {grant: authorization_code, scopes: ['issues:read']}")
	refused(r.admin, outdated, "have been edited")

	demoted := ct.As(t, r.Gateway, "other").Trusting(oauthtest.CA())
	begun := demoted.StoppingBefore(oauth.CallbackPath).Authorise("tracker").Header.Get("Location")
	r.Apply("people: [{id: other, roles: [security]}]")
	refused(demoted, strings.TrimPrefix(begun, r.URL), "You may not do this")
	r.Apply("people: [{id: other, roles: [admin]}]")

	good := r.answer()
	refused(ct.As(t, r.Gateway, "other"), good, stray)
	refused(ct.As(t, r.Gateway, "admin"), good, stray)
	refused(r.admin, strings.Replace(good, "/tracker/", "/second/", 1), stray)
	r.admin.Get(good).Shows("Given by admin")
	r.admin.Get(good).Shows(stray)
	st.Same(t, "the codes redeemed", r.issuer.Count("authorization_code"), 1)

	r.clean(r.admin.Get(frame.Address(r.answer(), "code", "marker-made-up")).Is(http.StatusBadGateway).Shows("invalid_grant").Lacks("marker-").Body)
}

func TestAServerCannotMoveItsIssuerUnseen(t *testing.T) {
	r := start(t, true)
	r.authorise()
	other := oauthtest.StartIssuer(t, time.Now)
	r.server.Named.Store(&other.URL)

	r.issuer.Expire(false)
	r.call()
	r.refreshes(1)
	r.admin.Get(page).Submit("Authorise again").Is(http.StatusBadGateway).Shows("is tied to "+r.issuer.URL, "disconnect it first")
	r.admin.Get(page).Submit("Disconnect").Submit("Authorise").Shows(other.URL)

	r.connect("oauth: {grant: authorization_code, client_id: remit, client_secret: client, issuer: ISSUER}")
	r.admin.Post(page+"/oauth", nil).Shows("change oauth.issuer")
	r.connect(code)

	type meta = oauthex.AuthServerMeta
	r.server.Named.Store(&r.issuer.URL)
	for why, change := range map[string]func(*meta){
		"does not match issuer":     func(m *meta) { m.Issuer = other.URL },
		"does not offer PKCE":       func(m *meta) { m.CodeChallengeMethodsSupported = []string{"plain"} },
		"sends the gateway on to":   func(m *meta) { m.RegistrationEndpoint = other.URL + "/register" },
		"give it as oauth.issuer":   func(m *meta) { m.TokenEndpoint = other.URL + "/token" },
		"give its oauth.client_id":  func(m *meta) { m.RegistrationEndpoint = "" },
		"did not register the gate": func(m *meta) { m.TokenEndpointAuthMethodsSupported = []string{"none"} },
	} {
		r.issuer.Set(oauthtest.IssuerOptions{Metadata: change})
		r.admin.Authorise("tracker").Is(http.StatusBadGateway).Shows(why)
	}
	r.beforeToken(func(w http.ResponseWriter) bool {
		w.Header().Set("Location", other.URL+"/token")
		w.WriteHeader(http.StatusTemporaryRedirect)
		return true
	})
	r.admin.Authorise("tracker").Shows("answered 307")

	t.Log("metadata counts only if it is about the server, and at its own origin")
	r.server.Before.Store(new(func(w http.ResponseWriter, req *http.Request) bool {
		if req.URL.Path == "/metadata" {
			auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{Resource: other.URL}).ServeHTTP(w, req)
		}
		return req.URL.Path == "/metadata"
	}))
	r.admin.Post(page+"/oauth", nil).Shows("metadata cannot be used", other.URL)
	r.server.Before.Store(new(func(w http.ResponseWriter, req *http.Request) bool {
		if req.URL.Path == "/.well-known/oauth-protected-resource/mcp" {
			req.URL.Path = "/metadata"
			return false
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", other.URL))
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}))
	r.admin.Post(page+"/oauth", nil).Shows(r.issuer.URL)
	st.Same(t, "the requests to the other issuer", other.Count(""), 0)
}

func TestAnEditOrRemovalVoidsTheTokensForGood(t *testing.T) {
	r := start(t, true)
	r.authorise()
	r.connect(code + ", timeout_seconds: 30")
	r.call()

	r.admin.Get(page+"/edit").Submit("Save", "url", r.server.URL+"/v2").Shows("Not authorised")
	r.admin.Get(page+"/edit").Submit("Save", "url", r.server.URL).Shows("Not authorised")
	r.fails("nobody has authorised it")

	r.authorise()
	st.Must(r.Admin.Apply(t.Context(), wire.Apply{Prune: true, Force: true}, []byte("people: [{id: lead}]")))(t)
	applied := st.Must(r.Admin.Apply(t.Context(), wire.Apply{}, []byte("connections: ["+r.entry("tracker", r.server.URL, code)+"]")))(t)
	st.Mentions(t, fmt.Sprint(applied.Commands), "remit connection authorise tracker")
	st.Same(t, "the state", r.listed().OAuth.State, wire.Unauthorised)

	r.admin.Get(page+"/edit").Submit("Save", "ca", "").Submit("Authorise").Shows("if it has a private CA")
	r.admin.Get(page+"/edit").Submit("Save", "oauth.client_secret", "client").Shows("needed with client_secret")
	r.admin.Get(page+"/edit").Submit("Save", "headers", "Cookie=x").Shows("looks like a credential")
	r.admin.Get(page+"/edit").Submit("Save", "oauth.grant", "").Lacks("Authorisation")
}
