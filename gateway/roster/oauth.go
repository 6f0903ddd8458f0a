package roster

import (
	"errors"
	"net/url"
	"strings"
)

// OAuth says how the gateway gets access tokens for a connection's MCP server.
type OAuth struct {
	Grant        string   `json:"grant" file:"lower"`
	ClientID     string   `json:"client_id,omitempty"`     // without it, the gateway registers itself
	ClientSecret string   `json:"client_secret,omitempty"` // the name of a secret
	Scopes       []string `json:"scopes,omitempty" file:"noblank"`

	// Issuer is the only authorisation server that the MCP server may name.
	// With TokenURL, its metadata is not read.
	Issuer           string `json:"issuer,omitempty" file:"noblank"`
	AuthorizationURL string `json:"authorization_url,omitempty"`
	TokenURL         string `json:"token_url,omitempty"`
}

// The grants of OAuth 2.1, as it spells them.
const (
	GrantAuthorizationCode = "authorization_code" // a person signs in, once
	GrantClientCredentials = "client_credentials" // the gateway has an account of its own
)

var (
	validGrant      = oneOf(GrantAuthorizationCode, GrantClientCredentials)
	validOAuthScope = matching(`[!#-\[\]-~]+`, "one scope: it has a space, a quote or a character outside ASCII")
)

func (c Connection) checkOAuth(at place) {
	if c.OAuth == nil {
		return
	}
	at.in("url").must(c.URL, CheckSecureURL)
	if c.Secret != "" && c.SecretHeader == "" && c.Git == "" && c.GitHubAPI == "" {
		at.in("secret").errorf("with oauth, it is only for git, github_api or secret_header; a client's secret goes in oauth.client_secret")
	}
	c.OAuth.check(at.in("oauth"))
}

func (o *OAuth) check(at place) {
	at.in("grant").must(o.Grant, validGrant)
	at.in("client_secret").ifSet(o.ClientSecret, validSecretName)
	each(at.in("scopes"), o.Scopes, validOAuthScope)
	at.in("issuer").ifSet(o.Issuer, validIssuer)
	at.in("authorization_url").ifSet(o.AuthorizationURL, CheckSecureURL)
	at.in("token_url").ifSet(o.TokenURL, CheckSecureURL)

	unattended := o.Grant == GrantClientCredentials
	switch {
	case unattended && o.ClientSecret == "":
		at.in("client_secret").errorf("%s needs client_id, and the name of the client's secret here", o.Grant)
	case o.ClientID == "" && o.ClientSecret+o.TokenURL != "":
		at.in("client_id").errorf("it is needed with client_secret or token_url")
	case unattended && o.AuthorizationURL != "":
		at.in("authorization_url").errorf("only for the grant %s", GrantAuthorizationCode)
	case unattended && o.TokenURL != "":
	case !unattended && (o.AuthorizationURL == "") != (o.TokenURL == ""):
		at.in("token_url").errorf("give both authorization_url and token_url, or neither")
	case o.Issuer == "" && o.ClientSecret+o.TokenURL != "":
		at.in("issuer").errorf("name the authorisation server that the client is registered with, or the MCP server could choose where its credentials go")
	}
}

// CheckSecureURL reports whether a token may be sent to an address.
func CheckSecureURL(address string) error {
	if err := validURL(address); err != nil {
		return err
	}
	if !strings.HasPrefix(strings.ToLower(address), "https:") && !IsLoopbackURL(address) {
		return errors.New("OAuth needs an https:// URL, unless the host is localhost or a loopback address")
	}
	return nil
}

// IsLoopbackURL reports whether a URL is plainly one of this machine.
func IsLoopbackURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && IsLoopback(u.Hostname())
}

func validIssuer(s string) error {
	if err := CheckSecureURL(s); err != nil || !strings.ContainsAny(s, "?#") {
		return err
	}
	return errors.New("an issuer has nothing from ? or # on")
}
