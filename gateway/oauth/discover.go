package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"remit/gateway/mcpwire"
	"remit/gateway/roster"
)

// A resource is what an MCP server says about getting in.
type resource struct {
	id     string // what tokens are asked for, as in RFC 8707
	issuer string
	scopes []string
}

// findResource asks only the MCP server's own origin. If issuer is given, the server may name no other.
func (k *Keeper) findResource(ctx context.Context, c *roster.Connection, issuer string) (resource, error) {
	web, err := k.web(c)
	if err != nil {
		return resource{}, err
	}
	challenge, err := probe(ctx, web, c.URL)
	if err != nil {
		return resource{}, fmt.Errorf("cannot reach the server: %s", excerpt(err, nil))
	}
	metadata, err := readMetadata(ctx, web, c.URL, challenge["resource_metadata"])
	if err != nil && issuer == "" {
		return resource{}, fmt.Errorf("the server's metadata cannot be used: %s; check the connection's url, or give oauth.issuer", excerpt(err, nil))
	}
	found := resource{metadata.Resource, issuer, strings.Fields(challenge["scope"])}
	if len(found.scopes) == 0 {
		found.scopes = metadata.ScopesSupported
	}
	switch named := metadata.AuthorizationServers; {
	case c.OAuth.TokenURL != "":
	case issuer == "" && len(named) == 0:
		found.issuer = originOf(c.URL) // as servers did before they had metadata
	case issuer == "":
		found.issuer = named[0]
		return found, mayLead(c.URL, found.issuer)
	case len(named) > 0 && !slices.ContainsFunc(named, func(other string) bool { return sameIssuer(other, issuer) }):
		remedy := "change oauth.issuer"
		if c.OAuth.Issuer == "" {
			remedy = "disconnect it first"
		}
		return found, fmt.Errorf("the server names %.200q as its authorisation server, but the connection is tied to %s; if that move is expected, %s", named[0], issuer, remedy)
	}
	return found, nil
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// probe returns the parameters of the challenge that a request without a token gets.
func probe(ctx context.Context, web *http.Client, address string) (map[string]string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return nil, errors.New("its address is not a URL")
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := web.Transport.RoundTrip(req) // the client's errors would repeat the address's query
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	challenge, _ := mcpwire.BearerChallenge(resp.Header)
	return challenge, nil
}

// readMetadata returns the first document of RFC 9728 that is about the server, or about its
// whole origin. If there is none, it returns one that has only the server's
// address, and what is wrong with the one that the server named, if it did.
func readMetadata(ctx context.Context, web *http.Client, address, named string) (_ *oauthex.ProtectedResourceMetadata, unusable error) {
	origin, path := originOf(address), ""
	if u, err := url.Parse(address); err == nil && u.Path != "/" {
		path = u.EscapedPath()
	}
	wellKnown := origin + "/.well-known/oauth-protected-resource"
	places := []string{wellKnown + path, wellKnown}
	if originOf(named) == origin {
		places = slices.Insert(places, 0, named)
	} else if named != "" {
		unusable = fmt.Errorf("%.200q is on another origin", named)
	}
	for _, place := range slices.Compact(places) {
		for _, id := range slices.Compact([]string{origin + path, origin + strings.TrimSuffix(path, "/"), origin, origin + "/"}) {
			metadata, err := oauthex.GetProtectedResourceMetadata(ctx, place, id, web)
			if err == nil {
				return metadata, nil
			} else if place == named {
				unusable = cmp.Or(unusable, err)
			}
		}
	}
	return &oauthex.ProtectedResourceMetadata{Resource: origin + path}, unusable
}

// findServer reads the metadata of an issuer that the team file names, or that a person has agreed to.
func (k *Keeper) findServer(ctx context.Context, c *roster.Connection, issuer string) (*oauthex.AuthServerMeta, error) {
	if o := c.OAuth; o.TokenURL != "" {
		return &oauthex.AuthServerMeta{Issuer: o.Issuer, AuthorizationEndpoint: o.AuthorizationURL, TokenEndpoint: o.TokenURL}, nil
	}
	web, err := k.web(c)
	if err != nil {
		return nil, err
	}
	server, err := auth.GetAuthServerMetadata(ctx, strings.TrimSuffix(issuer, "/"), web)
	if err != nil || server == nil {
		return nil, fmt.Errorf("the metadata of the authorisation server %s cannot be used: %s; check oauth.issuer, or give its endpoints in the connection's oauth",
			issuer, excerpt(cmp.Or(err, errors.New("it has none")), nil))
	}
	return server, checkServer(c, server)
}

func checkServer(c *roster.Connection, server *oauthex.AuthServerMeta) error {
	if !unattended(c) {
		if !slices.Contains(server.CodeChallengeMethodsSupported, "S256") {
			return fmt.Errorf("the authorisation server %s does not offer PKCE with S256, without which a stolen code would be enough", server.Issuer)
		} else if err := mayLead(server.Issuer, server.AuthorizationEndpoint); err != nil {
			return err
		}
	}
	for i, endpoint := range []string{server.TokenEndpoint, server.RegistrationEndpoint, server.RevocationEndpoint} {
		if i > 0 && endpoint == "" {
			continue
		} else if err := mayLead(server.Issuer, endpoint); err != nil {
			return err
		} else if c.OAuth.Issuer == "" && originOf(endpoint) != originOf(server.Issuer) {
			return fmt.Errorf("the authorisation server %s sends the gateway on to %.200q; if you trust it to, give it as oauth.issuer", server.Issuer, endpoint)
		}
	}
	return nil
}

// newClient returns the client that the team file describes, which has no id if it is yet to be registered.
func newClient(c *roster.Connection, server *oauthex.AuthServerMeta, resource string) client {
	cl := client{
		Issuer: server.Issuer, TokenURL: server.TokenEndpoint, RevocationURL: server.RevocationEndpoint,
		Resource: resource, ID: c.OAuth.ClientID, Method: methodBasic,
	}
	for _, method := range []string{methodBasic, methodPost, methodNone} {
		if slices.Contains(server.TokenEndpointAuthMethodsSupported, method) {
			cl.Method = method
			break
		}
	}
	return cl
}

// register gets the client an id, by RFC 7591.
func (k *Keeper) register(ctx context.Context, c *roster.Connection, endpoint string, cl client, scopes []string) (client, error) {
	back := k.redirectURL(c.ID)
	advice := "register a client there with the redirect URI " + back + ", and give its oauth.client_id"
	if endpoint == "" {
		return cl, fmt.Errorf("the authorisation server %s does not let clients register themselves; %s", cl.Issuer, advice)
	}
	web, err := k.web(c)
	if err != nil {
		return cl, err
	}
	application := "web"
	if roster.IsLoopbackURL(back) {
		application = "native"
	}
	registered, err := oauthex.RegisterClient(ctx, endpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "Remit", ApplicationType: application, RedirectURIs: []string{back}, TokenEndpointAuthMethod: cl.Method,
		GrantTypes: []string{roster.GrantAuthorizationCode, "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(scopes, " "),
	}, web)
	if err != nil {
		cause, _, _ := strings.Cut(excerpt(err, nil), "{") // an answer that it could not read may hold the secret
		return cl, fmt.Errorf("the authorisation server %s did not register the gateway: %s; %s", cl.Issuer, strings.TrimRight(cause, " (:"), advice)
	}
	cl.ID, cl.Secret, cl.Method = registered.ClientID, registered.ClientSecret, cmp.Or(registered.TokenEndpointAuthMethod, cl.Method)
	if cl.Method == methodNone {
		cl.Secret = ""
	}
	return cl, nil
}
