package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"remit/gateway/mask"
	"remit/gateway/plain"
	"remit/gateway/roster"
)

// A client is the gateway as one authorisation server knows it. Its addresses
// are those of the sign-in, and are never discovered again.
type client struct {
	Issuer        string `json:"issuer"`
	TokenURL      string `json:"token_url"`
	RevocationURL string `json:"revocation_url,omitempty"`
	Resource      string `json:"resource"`

	ID     string `json:"id"`
	Secret string `json:"secret,omitempty"` // only if the gateway registered itself
	Method string `json:"method"`           // how it gives its secret
}

// How a client authenticates, in the words of RFC 7591.
const (
	methodBasic = "client_secret_basic"
	methodPost  = "client_secret_post"
	methodNone  = "none"
)

// A grant is a client with its tokens. As JSON, it is an authorisation's content.
type grant struct {
	Client client    `json:"client"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Scopes []string  `json:"scopes"`

	Access  string    `json:"access,omitempty"`
	Refresh string    `json:"refresh,omitempty"`
	Issued  time.Time `json:"issued,omitzero"`
	Expires time.Time `json:"expires,omitzero"` // zero if the server did not say
	Lapsed  string    `json:"lapsed,omitempty"` // why it has no tokens any more
}

// valid leaves a token time to arrive.
func (g *grant) valid(now time.Time) bool { return g.lasts(now, min(g.life()/10, 10*time.Second)) }

// due is true from the last fifth of a token's life on.
func (g *grant) due(now time.Time) bool { return !g.lasts(now, g.life()/5) }

func (g *grant) life() time.Duration { return g.Expires.Sub(g.Issued) }

func (g *grant) lasts(now time.Time, more time.Duration) bool {
	return g.Access != "" && (g.Expires.IsZero() || now.Add(more).Before(g.Expires))
}

// signInAsClient asks only for the team file's scopes, since nobody would see what the MCP server proposes.
func (k *Keeper) signInAsClient(ctx context.Context, c *roster.Connection) (grant, error) {
	found, err := k.findResource(ctx, c, c.OAuth.Issuer)
	if err != nil {
		return grant{}, err
	}
	server, err := k.findServer(ctx, c, found.issuer)
	if err != nil {
		return grant{}, err
	}
	form := url.Values{"grant_type": {roster.GrantClientCredentials}}
	if scopes := c.OAuth.Scopes; len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	return k.redeem(ctx, c, grant{Client: newClient(c, server, found.id), Scopes: c.OAuth.Scopes}, form)
}

// refresh returns a grant without tokens if the authorisation server has ended it.
func (k *Keeper) refresh(ctx context.Context, c *roster.Connection, g grant) (grant, error) {
	next, err := k.redeem(ctx, c, g, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}})
	refused, ok := errors.AsType[refusal](err)
	if ok && (refused.code == "invalid_grant" || refused.code == "invalid_client" && c.OAuth.ClientID == "") {
		g.Access, g.Refresh, g.Expires = "", "", time.Time{}
		g.Lapsed = fmt.Sprintf("the authorisation server answered %s: the authorisation has expired, was revoked, or comes from a backup", refused.code)
		return g, nil
	}
	return next, err
}

// redeem returns g with the tokens that form is good for.
func (k *Keeper) redeem(ctx context.Context, c *roster.Connection, g grant, form url.Values) (grant, error) {
	web, secret, err := k.credentials(c, g.Client)
	if err != nil {
		return g, err
	}
	// This client sends any grant, and unlike oauth2.Config it can name the resource in a refresh.
	form.Set("resource", g.Client.Resource)
	request := clientcredentials.Config{
		ClientID: g.Client.ID, ClientSecret: secret, TokenURL: g.Client.TokenURL, EndpointParams: form, AuthStyle: g.Client.style(secret),
	}
	asked := k.opts.Now()
	token, err := request.Token(context.WithValue(ctx, oauth2.HTTPClient, web))
	if err != nil {
		return g, explain(c, err, mask.New(secret, g.Access, g.Refresh, form.Get("code"), form.Get("code_verifier")))
	}
	g.Access, g.Refresh, g.Issued, g.Expires = token.AccessToken, token.RefreshToken, asked, time.Time{}
	if life := time.Until(token.Expiry); life > 0 {
		g.Expires = asked.Add(life)
	}
	if scope, _ := token.Extra("scope").(string); scope != "" {
		g.Scopes = strings.Fields(mask.New(g.Access, g.Refresh).Text(scope))
	}
	return g, nil
}

// credentials returns how to reach the authorisation server, and the client's secret of today, if it has one.
func (k *Keeper) credentials(c *roster.Connection, cl client) (web *http.Client, secret string, err error) {
	if secret = cl.Secret; c.OAuth.ClientSecret != "" {
		if secret, err = k.opts.Store.Secret(c.OAuth.ClientSecret); err != nil {
			return nil, "", err
		}
	}
	web, err = k.web(c)
	return web, secret, err
}

// style is never left to be detected, which would send a refresh token twice.
func (cl client) style(secret string) oauth2.AuthStyle {
	if secret == "" || cl.Method == methodPost {
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleInHeader
}

// A refusal is a token endpoint's answer other than a token.
type refusal struct{ code, text string }

func (r refusal) Error() string { return r.text }

// explain leaves out the answer's body, which could hold anything.
func explain(c *roster.Connection, err error, secrets mask.Masker) error {
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return fmt.Errorf("no token from the authorisation server: %s", excerpt(err, secrets))
	}
	said := strings.TrimSpace(fmt.Sprintf("%d %s %s", answer.Response.StatusCode, answer.ErrorCode, answer.ErrorDescription))
	text := "the authorisation server answered " + plain.Shorten(secrets.Text(said), 300)
	switch o := c.OAuth; {
	case answer.ErrorCode == "invalid_client" && o.ClientSecret != "":
		text += "; check oauth.client_id, and set the client's secret with remit secret set " + o.ClientSecret
	case answer.ErrorCode == "invalid_scope":
		text += "; check oauth.scopes"
	}
	return refusal{answer.ErrorCode, text}
}

// revoke follows RFC 7009, under which a refresh token takes its access tokens with it.
func (k *Keeper) revoke(ctx context.Context, c *roster.Connection, g grant) error {
	form := url.Values{"token": {cmp.Or(g.Refresh, g.Access)}}
	if g.Client.RevocationURL == "" || form.Get("token") == "" {
		return nil
	}
	web, secret, err := k.credentials(c, g.Client)
	if err != nil {
		return err
	}
	inHeader := g.Client.style(secret) == oauth2.AuthStyleInHeader
	if !inHeader {
		if form.Set("client_id", g.Client.ID); secret != "" {
			form.Set("client_secret", secret)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.Client.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	if req.Header.Set("Content-Type", "application/x-www-form-urlencoded"); inHeader {
		req.SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(secret))
	}
	resp, err := web.Do(req)
	if err != nil {
		return errors.New(excerpt(err, mask.New(secret, g.Access, g.Refresh)))
	}
	if _ = resp.Body.Close(); resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d", resp.StatusCode)
	}
	return nil
}
