//go:build !race

package signin_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"

	"remit/gateway/console/signin"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
)

// A provider is a stand-in for an OIDC provider, whose one user is signed in already. It insists
// on the registered client and redirect URI, on state, nonce and PKCE, and on a code's first use.
type provider struct {
	*httptest.Server
	key      *rsa.PrivateKey
	callback string

	mu    sync.Mutex
	codes map[string]url.Values
	fault
}

// A fault is how the provider departs from vouching for lead@example.com.
type fault struct {
	claims, info jwt.MapClaims // a nil value leaves the claim out
	key          *rsa.PrivateKey
	noIDToken    bool
	redirect     func(url.Values)
}

func startProvider(t *testing.T) *provider {
	p := &provider{key: st.Must(rsa.GenerateKey(rand.Reader, 2048))(t), codes: map[string]url.Values{}}
	mux := http.NewServeMux()
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /.well-known/openid-configuration": p.discovery, "GET /keys": p.keys, "GET /auth": p.authorize, "POST /token": p.token, "GET /me": p.userInfo,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.mu.Lock()
			defer p.mu.Unlock()
			handle(w, r)
		})
	}
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	return p
}

func (p *provider) options() signin.OIDC {
	return signin.OIDC{Issuer: p.URL, ClientID: "remit", Secret: "client-secret", Name: "Company"}
}

func (p *provider) have(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = f
}

func answer(w http.ResponseWriter, body jwt.MapClaims) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, body)
}

func (p *provider) discovery(w http.ResponseWriter, _ *http.Request) {
	answer(w, jwt.MapClaims{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/auth", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys", "userinfo_endpoint": p.URL + "/me",
	})
}

func (p *provider) keys(w http.ResponseWriter, _ *http.Request) {
	n := base64.RawURLEncoding.EncodeToString(p.key.N.Bytes())
	answer(w, jwt.MapClaims{"keys": []jwt.MapClaims{{"kty": "RSA", "kid": "1", "use": "sig", "alg": "RS256", "n": n, "e": "AQAB"}}})
}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	fixed := fmt.Sprint(q["client_id"], q["redirect_uri"], q["response_type"], q["scope"], q["code_challenge_method"])
	if fixed != "[remit] ["+p.callback+"] [code] [openid email] [S256]" || q.Get("state") == "" || q.Get("nonce") == "" {
		http.Error(w, "invalid_request: "+r.URL.RawQuery, http.StatusBadRequest)
		return
	}
	back := url.Values{"state": q["state"], "code": {rand.Text()}}
	if p.codes[back.Get("code")] = q; p.redirect != nil {
		p.redirect(back)
	}
	http.Redirect(w, r, p.callback+"?"+back.Encode(), http.StatusFound)
}

func (p *provider) token(w http.ResponseWriter, r *http.Request) {
	id, password, _ := r.BasicAuth()
	asked := p.codes[r.PostFormValue("code")]
	delete(p.codes, r.PostFormValue("code"))
	if id+":"+password != "remit:client-secret" || r.PostFormValue("grant_type") != "authorization_code" || r.PostFormValue("redirect_uri") != p.callback ||
		oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != asked.Get("code_challenge") {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	claims := jwt.MapClaims{
		"iss": p.URL, "aud": "remit", "sub": "u1", "nonce": asked.Get("nonce"), "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix(),
		"email": "Lead@example.com", "email_verified": true,
	}
	maps.Copy(claims, p.claims)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token, key := jwt.NewWithClaims(jwt.SigningMethodRS256, claims), p.key
	if token.Header["kid"] = "1"; p.fault.key != nil {
		key = p.fault.key
	}
	body := jwt.MapClaims{"access_token": "access", "token_type": "Bearer"}
	if !p.noIDToken {
		body["id_token"], _ = token.SignedString(key)
	}
	answer(w, body)
}

func (p *provider) userInfo(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer access" {
		w.WriteHeader(http.StatusUnauthorized)
	}
	answer(w, p.info)
}

func TestOIDC(t *testing.T) {
	idp := startProvider(t)
	o := open(t, server.Options{SignIn: signin.Options{OIDC: idp.options()}})
	idp.callback = o.URL + signin.CallbackPath
	o.Apply(`people: [{id: lead, email: lead@example.com, projects: [PU]}, {id: kim, email: kim@example.com},
		{id: one, email: shared@example.com}, {id: other, email: shared@example.com}]`)
	revision := o.Core().Roster().Revision

	const failed, unverified, unknown = "did not work", "has not verified", "Nobody on the roster"
	thin := jwt.MapClaims{"email": nil, "email_verified": nil}
	for name, c := range map[string]struct {
		fault
		refusal string
	}{
		"a verified address":            {},
		"an address in the user info":   {fault: fault{claims: thin, info: jwt.MapClaims{"sub": "u1", "email": "lead@example.com", "email_verified": true}}},
		"another subject's user info":   {fault{claims: thin, info: jwt.MapClaims{"sub": "u2", "email": "lead@example.com", "email_verified": true}}, failed},
		"no word on verification":       {fault{claims: thin, info: jwt.MapClaims{"sub": "u1", "email": "lead@example.com"}}, unverified},
		"an unverified address":         {fault{claims: jwt.MapClaims{"email_verified": false}}, unverified},
		"an address not on the roster":  {fault{claims: jwt.MapClaims{"email": "<b>new@example.com"}}, unknown + " has the address <b>new@"},
		"an address that looks like it": {fault{claims: jwt.MapClaims{"email": "\u212aim@example.com"}}, unknown},
		"an address that two have":      {fault{claims: jwt.MapClaims{"email": "shared@example.com"}}, unknown},
		"another nonce":                 {fault{claims: jwt.MapClaims{"nonce": "other"}}, failed},
		"no nonce":                      {fault{claims: jwt.MapClaims{"nonce": nil}}, failed},
		"another audience":              {fault{claims: jwt.MapClaims{"aud": "other"}}, failed},
		"another client's token":        {fault{claims: jwt.MapClaims{"aud": []string{"remit", "other"}, "azp": "other"}}, failed},
		"another issuer":                {fault{claims: jwt.MapClaims{"iss": idp.URL + "/other"}}, failed},
		"an expired token":              {fault{claims: jwt.MapClaims{"exp": time.Now().Add(-time.Hour).Unix()}}, failed},
		"no expiry":                     {fault{claims: jwt.MapClaims{"exp": nil}}, failed},
		"another key":                   {fault{key: st.Must(rsa.GenerateKey(rand.Reader, 2048))(t)}, failed},
		"no ID token":                   {fault{noIDToken: true}, failed},
		"another code":                  {fault{redirect: func(q url.Values) { q.Set("code", "other") }}, failed},
		"another state":                 {fault{redirect: func(q url.Values) { q.Set("state", "other") }}, "did not start in this browser"},
		"a refusal":                     {fault{redirect: func(q url.Values) { q.Set("error", "access_denied") }}, "access_denied"},
	} {
		o.run(name, func(t *testing.T, o office) {
			idp.have(c.fault)
			browser := o.stranger()
			page := browser.Get("/signin/password").Follow("Sign in with Company")
			if c.refusal != "" {
				page.Shows(c.refusal)
				st.Same(t, "the person", who(browser), "")
				return
			}
			st.Same(t, "the page and the person", page.Path+" "+who(browser), "/signin/password lead")
			st.Same(t, "the issuer", o.logIn(browser).Issuer, "")
		})
	}
	idp.have(fault{})
	st.Same(t, "the page for another site", o.stranger().Get("/signin/oidc?next="+url.QueryEscape(idp.URL)).Path, "/")
	st.Same(t, "the roster's revision", o.Core().Roster().Revision, revision)
	st.Mentions(t, o.notices("session.start"), `through OIDC as "Lead@example.com", subject "u1" of `+idp.URL)
	st.Mentions(t, o.notices("session.refuse"), "no verified e-mail address", "shared@example.com")

	o.Options.SignIn.OIDC.Issuer += "/" // which is not what the provider calls itself
	o.Restart()
	o.stranger().Get("/signin/oidc").Is(http.StatusBadGateway)
	o.Options.SignIn.OIDC = signin.OIDC{}
	o.Restart()
	o.stranger().Get("/signin").Lacks("Sign in with Company")
	o.stranger().Get("/signin/oidc").Is(http.StatusNotFound)
}

func TestAProviderMustBeReachedSafely(t *testing.T) {
	for issuer, want := range map[string]bool{
		"https://id.example.com/realm": true, "http://127.0.0.1:5556": true, "http://localhost:5556": true,
		"http://id.example.com": false, "http://127.0.0.1.example.com": false, "id.example.com": false, "": false,
	} {
		err := signin.OIDC{Issuer: issuer, ClientID: "remit"}.Validate()
		st.Same(t, issuer, err == nil, want)
		st.Same(t, "the error names OIDC", want || strings.Contains(err.Error(), "OIDC"), true)
	}
}
