package oauth_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/gateway/oauth/oauthtest"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestARenewalKeepsTheSessionAndOutlivesARestart(t *testing.T) {
	r := start(t, false)
	r.authorise()
	opened := func() string { return fmt.Sprint(r.server.Sessions.Load(), r.server.Listings.Load()) }
	before, first := opened(), r.listed().OAuth.Expires

	r.Advance(soon)
	r.crowd()
	st.Eventually(t, "the token is renewed ahead of its end", func() bool { return r.listed().OAuth.Expires.After(first) })
	r.refreshes(1)

	r.Advance(2 * oauthtest.Life)
	r.crowd()
	r.refreshes(2)

	r.issuer.Expire(false)
	ran := r.server.Calls.Load()
	r.crowd()
	r.refreshes(3)
	st.Same(t, "the runs of 8 calls that met a 401", r.server.Calls.Load()-ran, 8)
	st.Same(t, "the handshakes and listings", opened(), before)

	r.Restart()
	r.Advance(2 * oauthtest.Life)
	r.call()
	r.refreshes(4)
}

func TestTokensThatComeBackAreMasked(t *testing.T) {
	r := start(t, true)
	r.authorise()
	r.issuer.Expire(false)
	r.call()
	var known []string // as a server that is its own issuer would have them
	for _, secret := range r.issuer.Secrets() {
		if strings.Contains(secret, "access") || strings.Contains(secret, "registered") || strings.Contains(secret, "refresh") {
			known = append(known, secret)
		}
	}
	r.server.Leak.Store(known)
	st.Mentions(t, r.call(), "Bearer [masked]", "[[masked] [masked] [masked] [masked] [masked]]")
}

func TestOnlyAChallengeHasACallSentAgain(t *testing.T) {
	r := start(t, true)
	r.authorise()
	answer := func(status int, challenge string) (sent chan struct{}) {
		sent = make(chan struct{}, 10)
		r.server.Before.Store(new(func(w http.ResponseWriter, req *http.Request) bool {
			if req.Header.Get("Mcp-Method") != "tools/call" {
				return false
			}
			sent <- struct{}{}
			w.Header().Set("WWW-Authenticate", challenge)
			http.Error(w, req.Header.Get("Authorization"), status)
			return true
		}))
		r.Advance(time.Minute)
		return sent
	}
	outcome := func() string {
		entries := r.Ledger(wire.LedgerFilter{Actor: "analyst"})
		return entries[len(entries)-1].Outcome
	}

	sent := answer(http.StatusUnauthorized, "")
	r.fails("without a challenge")
	st.Same(t, "the sendings after a bare 401", len(sent), 1)
	st.Same(t, "its outcome", outcome(), "unknown")
	r.refreshes(1)

	sent = answer(http.StatusUnauthorized, `Bearer error="invalid_token"`)
	r.fails("even with a new access token")
	st.Same(t, "the sendings after a challenge", len(sent), 2)
	st.Same(t, "its outcome", outcome(), "failed")
	r.refreshes(2)

	sent = answer(http.StatusForbidden, `Bearer error="insufficient_scope", scope="issues:write"`)
	r.fails("issues:write", "oauth.scopes")
	st.Same(t, "the sendings after a 403", len(sent), 1)
	r.refreshes(2)
}

func TestARestoredRefreshTokenThatIsSpentAsksForAPerson(t *testing.T) {
	r := start(t, false)
	r.authorise()
	st.Must(0, r.Stop())(t)
	backup := t.TempDir()
	st.Must(0, os.CopyFS(backup, os.DirFS(r.Options.Store.Dir)))(t)
	r.Restart()
	r.Advance(2 * oauthtest.Life)
	r.call()

	st.Must(0, r.Stop())(t)
	r.Options.Store.Dir = backup
	for range 2 {
		r.Restart()
		r.fails("invalid_grant", "authorise it again at "+r.URL+page)
		st.Mentions(t, r.listed().Problem, "backup", "authorise it again")
		st.Same(t, "the state", r.listed().OAuth.State, wire.Lapsed)
		r.refreshes(2)
	}
	r.admin.Get(page).Shows("Lapsed", "Authorise again")
	r.authorise()
}

func TestAFailingTokenEndpointOrDiskLosesNothing(t *testing.T) {
	r := start(t, true)
	r.authorise()

	r.beforeToken(func(w http.ResponseWriter) bool { w.WriteHeader(http.StatusServiceUnavailable); return true })
	r.Advance(soon)
	r.call()
	st.Eventually(t, "the failure shows", func() bool { return strings.Contains(r.listed().OAuth.Problem, "503") })
	st.Same(t, "the health while the token lasts", r.listed().Problem, "")
	r.Advance(oauthtest.Life)
	r.fails("503")
	st.Mentions(t, r.listed().Problem, "503")

	mend := func() {
		r.issuer.Set(oauthtest.IssuerOptions{})
		r.diskFull.Store(false)
		st.Eventually(t, "calls run again", func() bool {
			r.Advance(time.Minute)
			return r.agent.Call("tracker__echo", `{}`).Verdict() == "ran"
		})
	}
	mend()

	r.Restart() // so that no listing is under way, and the call is what needs the token
	r.call()
	r.beforeToken(func(http.ResponseWriter) bool { r.diskFull.Store(true); return false })
	r.Advance(2 * oauthtest.Life)
	r.fails("until they can be stored")
	sent := r.issuer.Count("refresh_token")
	mend()
	r.refreshes(sent)

	r.Restart()
	r.Advance(2 * oauthtest.Life)
	r.call()
}

func TestAHungTokenEndpointStallsNobodyAndUndoesNoDisconnection(t *testing.T) {
	r := start(t, true)
	r.authorise()
	arrived, release := make(chan struct{}, 10), make(chan struct{})
	free := sync.OnceFunc(func() { close(release) })
	defer free()
	r.issuer.Set(oauthtest.IssuerOptions{Before: func(_ http.ResponseWriter, req *http.Request) bool {
		if req.PostFormValue("grant_type") == "refresh_token" {
			arrived <- struct{}{}
			<-release
		}
		return strings.HasSuffix(req.URL.Path, "/revoke") // so that the refresh succeeds in the end
	}})
	r.Advance(soon)
	r.call()
	<-arrived

	r.crowd()
	r.Apply("connections: ["+r.entry("second", r.server.URL, account)+"]", "second")
	st.Must(r.Admin.MoveConnection(t.Context(), "tracker", "disconnect"))(t)
	r.refreshes(1)

	free()
	r.Restart() // which waits for the refresh
	r.fails("nobody has authorised it")
}

const account = "oauth: {grant: client_credentials, client_id: remit, client_secret: client, issuer: ISSUER, scopes: ['issues:read']}"

func TestClientCredentials(t *testing.T) {
	r := start(t, false)
	r.connect(account)
	r.Accept("tracker")
	r.call()
	r.Advance(2 * oauthtest.Life)
	r.crowd()
	st.Same(t, "the token requests", r.issuer.Count("client_credentials"), 2)
	r.admin.Get(page).Shows("an account of its own", oauthtest.Scope).Lacks("Disconnect")
	r.admin.Post(page+"/oauth", nil).Is(http.StatusUnprocessableEntity)

	r.secret("client", "marker-wrong")
	r.Advance(2 * oauthtest.Life)
	r.fails("invalid_client", "remit secret set client")
	r.secret("client", oauthtest.ClientSecret)
	r.call()

	t.Log("the server cannot have the secret sent elsewhere")
	other := oauthtest.StartIssuer(t, time.Now)
	r.server.Named.Store(&other.URL)
	r.Advance(2 * oauthtest.Life)
	r.fails("is tied to "+r.issuer.URL, "change oauth.issuer")

	t.Log("with its endpoint given, no metadata is read")
	read := r.issuer.Count("well-known")
	r.connect(strings.Replace(account, "issuer: ISSUER", "token_url: ISSUER/token", 1))
	r.call()
	st.Same(t, "the requests for metadata", r.issuer.Count("well-known"), read)
	st.Same(t, "the requests to the other issuer", other.Count(""), 0)
}

func TestHeadersGoToTheServerAlone(t *testing.T) {
	r := start(t, true)
	r.connect(code + ", headers: {X-Tenant: acme}, header_secrets: {X-Api-Key: proxy}")
	r.admin.Post(page+"/oauth", nil).Shows("must set the secret proxy")
	r.secret("proxy", "marker-two\nlines")
	r.admin.Post(page+"/oauth", nil).Shows("set the secret proxy again", "line break")
	r.secret("proxy", "Key marker-proxy")
	r.server.Before.Store(new(func(_ http.ResponseWriter, req *http.Request) bool {
		if req.Header.Get("X-Tenant") != "acme" || req.Header.Get("X-Api-Key") != "Key marker-proxy" {
			t.Errorf("%s came with %v", req.URL, req.Header)
		}
		return false
	}))
	r.issuer.Set(oauthtest.IssuerOptions{Before: func(_ http.ResponseWriter, req *http.Request) bool {
		st.Same(t, "the connection's headers at the issuer", req.Header.Get("X-Tenant")+req.Header.Get("X-Api-Key"), "")
		return false
	}})
	r.authorise()
	r.server.Leak.Store("marker-proxy")
	echoed := r.call()
	st.Mentions(t, echoed, "X-Tenant:[acme]", "X-Api-Key:[[masked]]")
	st.Same(t, "whether the key came back", strings.Contains(echoed, "marker-proxy"), false)
	r.admin.Get("/admin/credentials").Shows("proxy", "connection tracker")
}
