package roster_test

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway/roster"
)

func TestWhatAConnectionsOAuthAndHeadersMayNotBe(t *testing.T) {
	const (
		url     = "url: https://tracker.example.com/mcp, "
		code    = url + "oauth: {grant: authorization_code"
		account = url + "oauth: {grant: client_credentials, client_id: a, client_secret: b"
	)
	for settings, want := range map[string]string{
		url + "oauth: {}":                     "grant",
		url + "oauth: {grant: password}":      "allowed: authorization_code, client_credentials",
		code + ", scopes: ['read write']}":    "is not one scope",
		code + ", issuer: 'http://id.test'}":  "oauth.issuer: OAuth needs an https:// URL",
		code + ", issuer: 'https://a/?b'}":    "nothing from ? or # on",
		code + ", client_secret: b}":          "oauth.client_id: it is needed",
		code + ", client_secret: 'a value!'}": "not its value",
		code + "}, secret: s":                 "goes in oauth.client_secret",
		account + "}":                         "oauth.issuer: name the authorisation server",

		code + ", client_id: a, client_secret: b}":               "oauth.issuer: name the authorisation server",
		code + ", client_id: a, token_url: 'https://a/token'}":   "give both",
		account + ", authorization_url: 'https://a/'}":           "only for the grant authorization_code",
		url + "oauth: {grant: client_credentials}":               "needs client_id",
		"url: http://a.test, oauth: {grant: authorization_code}": "url: OAuth needs an https:// URL",
		"command: [server], headers: {A: b}":                     "for an MCP server with a url",

		url + "headers: {Authorization: a value!}":            "looks like a credential",
		url + "headers: {private-token: a value!}":            "looks like a credential",
		url + "headers: {X-ApiKey: a value!}":                 "looks like a credential",
		url + "headers: {Transfer-Encoding: chunked}":         "the gateway's to set",
		url + "header_secrets: {MCP-Session-Id: s}":           "the gateway's to set",
		url + "header_secrets: {X-Key: 'a value!'}":           "not its value",
		url + `headers: {X-A: "a value!\r\nX-B: c"}`:          "line break",
		url + "headers: {'X A': b}":                           "the name of an HTTP header",
		url + "headers: {X-A: b, x-a: c}":                     "also set by headers",
		url + "secret: s, header_secrets: {authorization: t}": "also set by secret",
		code + "}, secret: s, secret_header: Authorization":   "also set by oauth",
		url + "ca: /etc/ssl/company.pem":                      "ca: expected the text of PEM certificates",
	} {
		_, err := roster.Parse("team.yaml", []byte("connections: [{id: tracker, "+settings+"}]"))
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, "team.yaml:1:") || strings.Contains(text, "a value!") {
			t.Errorf("%s:\n got %v\nwant %s", settings, err, want)
		}
	}
}

func TestATeamKnowsTheSecretsOfOAuthAndHeaders(t *testing.T) {
	f := parse(t, `connections: [{id: tracker, url: "http://localhost/mcp", git: "https://git.example.com", secret: git, headers: {X-Tenant: 7},
	  header_secrets: {X-Api-Key: proxy}, oauth: {grant: Client_Credentials, client_id: a, client_secret: client, token_url: "https://a/token"}}]`)
	wantEqual(t, f.Team.Secrets(), []string{"client", "git", "proxy"})
}
