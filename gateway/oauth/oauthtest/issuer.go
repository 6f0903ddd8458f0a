// Package oauthtest has stand-ins for tests: a strict OAuth 2.1 authorisation
// server, and an MCP server of the SDK that takes only its tokens. Both speak TLS under a private authority.
package oauthtest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// The client that every [Issuer] knows from the start. Its secret needs escaping in a header.
const (
	ClientID     = "remit"
	ClientSecret = "marker-client secret+/=%"
)

// Life is how long an access token lasts.
const Life = time.Hour

// An Issuer is an authorisation server at which everyone consents at once. It demands PKCE
// with S256, an exact redirect URI and a resource, and a client's own way to authenticate.
// It rotates refresh tokens, and ends the whole grant if a spent one comes back.
type Issuer struct {
	URL string

	now func() time.Time
	mux *http.ServeMux

	mu       sync.Mutex
	options  IssuerOptions
	clients  map[string]oauthex.ClientRegistrationResponse
	codes    map[string]*grant
	access   map[string]accessToken
	refresh  map[string]*grant
	requests []string
}

// IssuerOptions makes an issuer differ from the usual. It may be zero.
type IssuerOptions struct {
	OIDC      bool   // it has only OpenID Connect's metadata
	Method    string // how clients authenticate; client_secret_basic if empty
	NoRefresh bool
	Metadata  func(*oauthex.AuthServerMeta)
	Before    func(http.ResponseWriter, *http.Request) (answered bool) // runs before each request
}

type grant struct {
	client, resource, scope, redirect, challenge string
	latest                                       string // refresh token
	ended                                        bool
}

type accessToken struct {
	*grant
	expires time.Time
}

// StartIssuer starts an issuer on a clock, until the test ends.
func StartIssuer(t testing.TB, now func() time.Time) *Issuer {
	i := &Issuer{
		now: now, mux: http.NewServeMux(), codes: map[string]*grant{}, access: map[string]accessToken{}, refresh: map[string]*grant{},
		clients: map[string]oauthex.ClientRegistrationResponse{ClientID: {ClientID: ClientID, ClientSecret: ClientSecret}},
	}
	i.mux.HandleFunc("GET /.well-known/oauth-authorization-server/realm", i.metadata)
	i.mux.HandleFunc("GET /realm/.well-known/openid-configuration", i.metadata)
	i.mux.HandleFunc("POST /realm/register", i.register)
	i.mux.HandleFunc("GET /realm/authorize", i.authorize)
	i.mux.HandleFunc("POST /realm/token", i.token)
	i.mux.HandleFunc("POST /realm/revoke", i.revoke)
	i.URL = StartTLS(t, http.HandlerFunc(i.serve)) + "/realm"
	return i
}

// Set changes how the issuer behaves.
func (i *Issuer) Set(options IssuerOptions) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.options = options
}

// AllowRedirect registers the redirect URI of [ClientID].
func (i *Issuer) AllowRedirect(uri string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	client := i.clients[ClientID]
	client.RedirectURIs = []string{uri}
	i.clients[ClientID] = client
}

// Count counts the requests that have text in their path or grant type.
func (i *Issuer) Count(text string) int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(i.requests), func(r string) bool { return !strings.Contains(r, text) }))
}

// Secrets returns every code, token and client secret that the issuer has known.
func (i *Issuer) Secrets() (all []string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, client := range i.clients {
		all = append(all, client.ClientSecret)
	}
	for _, texts := range []map[string]*grant{i.codes, i.refresh} {
		for text := range texts {
			all = append(all, text)
		}
	}
	for text := range i.access {
		all = append(all, text)
	}
	return slices.DeleteFunc(all, func(text string) bool { return text == "" })
}

// Expire ends the access tokens early and, with grants, the refresh tokens too.
func (i *Issuer) Expire(grants bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for text, token := range i.access {
		token.ended = token.ended || grants
		i.access[text] = accessToken{grant: token.grant}
	}
}

// Valid counts the access tokens that still work.
func (i *Issuer) Valid() (n int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, token := range i.access {
		if i.works(token) {
			n++
		}
	}
	return n
}

func (i *Issuer) works(t accessToken) bool {
	return t.grant != nil && !t.ended && i.now().Before(t.expires)
}

func (i *Issuer) serve(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	i.requests = append(i.requests, r.URL.Path+" "+r.PostFormValue("grant_type"))
	before := i.options.Before
	i.mu.Unlock()
	if before == nil || !before(w, r) {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.mux.ServeHTTP(w, r)
	}
}

func answer[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// refuse repeats the request, secrets and all, as a careless server would.
func refuse(w http.ResponseWriter, r *http.Request, code string) {
	_, secret, _ := r.BasicAuth()
	answer(w, http.StatusBadRequest, map[string]string{"error": code, "error_description": secret + " " + r.Form.Encode()})
}

func (i *Issuer) method() string { return cmp.Or(i.options.Method, "client_secret_basic") }

func (i *Issuer) metadata(w http.ResponseWriter, r *http.Request) {
	if i.options.OIDC != strings.HasSuffix(r.URL.Path, "openid-configuration") {
		http.NotFound(w, r)
		return
	}
	m := &oauthex.AuthServerMeta{
		Issuer: i.URL, AuthorizationEndpoint: i.URL + "/authorize", TokenEndpoint: i.URL + "/token",
		RegistrationEndpoint: i.URL + "/register", RevocationEndpoint: i.URL + "/revoke",
		ResponseTypesSupported: []string{"code"}, CodeChallengeMethodsSupported: []string{"S256"}, ScopesSupported: []string{Scope, "offline_access"},
		TokenEndpointAuthMethodsSupported: []string{i.method()}, AuthorizationResponseIssParameterSupported: true,
	}
	if i.options.Metadata != nil {
		i.options.Metadata(m)
	}
	answer(w, http.StatusOK, m)
}

func (i *Issuer) register(w http.ResponseWriter, r *http.Request) {
	client := oauthex.ClientRegistrationResponse{ClientID: rand.Text()}
	if json.NewDecoder(r.Body).Decode(&client.ClientRegistrationMetadata) != nil || client.TokenEndpointAuthMethod != i.method() ||
		client.ApplicationType != "native" || !slices.Contains(client.GrantTypes, "refresh_token") {
		refuse(w, r, "invalid_client_metadata")
		return
	}
	if i.method() != "none" {
		client.ClientSecret = "marker-registered-" + rand.Text()
	}
	i.clients[client.ClientID] = client
	answer(w, http.StatusCreated, &client)
}

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	g := &grant{client: q.Get("client_id"), resource: q.Get("resource"), scope: q.Get("scope"), redirect: q.Get("redirect_uri"), challenge: q.Get("code_challenge")}
	if !slices.Contains(i.clients[g.client].RedirectURIs, g.redirect) || g.resource == "" || g.challenge == "" ||
		q.Get("response_type") != "code" || q.Get("code_challenge_method") != "S256" {
		refuse(w, r, "invalid_request")
		return
	}
	code := "marker-code-" + rand.Text()
	i.codes[code] = g
	http.Redirect(w, r, g.redirect+"?"+url.Values{"code": {code}, "state": {q.Get("state")}, "iss": {i.URL}}.Encode(), http.StatusFound)
}

// authenticate returns the client's id, or "".
func (i *Issuer) authenticate(r *http.Request) string {
	id, secret, basic := r.BasicAuth()
	if basic != (i.method() == "client_secret_basic") || basic && r.PostForm.Has("client_secret") {
		return ""
	}
	if basic {
		id, _ = url.QueryUnescape(id)
		secret, _ = url.QueryUnescape(secret)
	} else {
		id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	if client := i.clients[id]; client.ClientSecret == secret {
		return client.ClientID
	}
	return ""
}

func (i *Issuer) token(w http.ResponseWriter, r *http.Request) {
	client := i.authenticate(r)
	if client == "" {
		refuse(w, r, "invalid_client")
		return
	}
	g := i.redeem(client, r.PostForm)
	if g == nil || g.ended || g.client != client {
		refuse(w, r, "invalid_grant")
		return
	} else if g.resource == "" || g.resource != r.PostFormValue("resource") {
		refuse(w, r, "invalid_target")
		return
	}
	access := "marker-access-" + rand.Text()
	i.access[access] = accessToken{g, i.now().Add(Life)}
	if !i.options.NoRefresh && slices.Contains(strings.Fields(g.scope), "offline_access") {
		g.latest = "marker-refresh-" + rand.Text()
		i.refresh[g.latest] = g
	}
	answer(w, http.StatusOK, struct {
		Access  string `json:"access_token"`
		Type    string `json:"token_type"`
		Life    int    `json:"expires_in"`
		Refresh string `json:"refresh_token,omitempty"`
		Scope   string `json:"scope"`
	}{access, "Bearer", int(Life.Seconds()), g.latest, g.scope})
}

// redeem returns the grant that a token request proves, or nil.
func (i *Issuer) redeem(client string, form url.Values) *grant {
	switch form.Get("grant_type") {
	case "client_credentials":
		return &grant{client: client, resource: form.Get("resource"), scope: form.Get("scope")}
	case "authorization_code":
		g, sum := i.codes[form.Get("code")], sha256.Sum256([]byte(form.Get("code_verifier")))
		if g != nil && g.redirect == form.Get("redirect_uri") && g.challenge == base64.RawURLEncoding.EncodeToString(sum[:]) {
			g.challenge = "" // so that the code works once
			return g
		}
	case "refresh_token":
		if g := i.refresh[form.Get("refresh_token")]; g != nil {
			g.ended = g.ended || g.latest != form.Get("refresh_token")
			return g
		}
	}
	return nil
}

func (i *Issuer) revoke(w http.ResponseWriter, r *http.Request) {
	text := r.PostFormValue("token")
	if g := cmp.Or(i.refresh[text], i.access[text].grant); g != nil && g.client == i.authenticate(r) {
		g.ended = true
	} else if g != nil {
		refuse(w, r, "invalid_client")
	}
}
