package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/pocketbase/pocketbase/tools/auth"
	"golang.org/x/oauth2"

	"remit/gateway/mask"
)

// OIDC is an OpenID Connect provider, and the gateway's registration with it. The zero value is none.
type OIDC struct {
	Issuer           string
	ClientID, Secret string
	Name             string // on the button; the issuer's host if empty
}

// Validate reports a set-up that could never work, without asking the provider.
func (o OIDC) Validate() error {
	switch {
	case o == OIDC{Secret: o.Secret}:
		return nil
	case o.Issuer == "" || o.ClientID == "":
		return errors.New("an OIDC provider needs both an issuer and a client id")
	default:
		return protected(o.Issuer)
	}
}

// protected refuses an address at which others could read a secret or forge an answer.
func protected(address string) error {
	u, err := url.Parse(address)
	if err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || parseHop(u.Hostname()).IsLoopback())) {
		return nil
	}
	return fmt.Errorf("the OIDC provider's address %.200q must be an https URL, unless it is on loopback", address)
}

func (o OIDC) label() string {
	u, err := url.Parse(o.Issuer)
	if err != nil {
		return ""
	}
	return cmp.Or(o.Name, u.Host)
}

// endpoints is what the gateway reads of a provider's discovery document.
type endpoints struct {
	Issuer   string `json:"issuer"`
	Auth     string `json:"authorization_endpoint"`
	Token    string `json:"token_endpoint"`
	Keys     string `json:"jwks_uri"`
	UserInfo string `json:"userinfo_endpoint"`
}

func (o OIDC) discover(ctx context.Context) (*endpoints, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(o.Issuer, "/")+"/.well-known/openid-configuration", nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	e := new(endpoints)
	if err := json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), e); err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s, and not with a discovery document", request.URL, response.Status)
	} else if e.Issuer != o.Issuer {
		return nil, fmt.Errorf("the provider calls itself %.200q, and not %q", e.Issuer, o.Issuer)
	}
	return e, cmp.Or(protected(e.Auth), protected(e.Token), protected(e.Keys), protected(cmp.Or(e.UserInfo, e.Token)))
}

// A provider is PocketBase's, with what that lacks: discovery and the nonce.
type provider struct {
	*auth.OIDC
	userInfo string
}

func (o OIDC) provider(ctx context.Context, e *endpoints, callback string) provider {
	p := auth.NewOIDCProvider()
	p.SetContext(ctx)
	p.SetClientId(o.ClientID)
	p.SetClientSecret(o.Secret)
	p.SetRedirectURL(callback)
	p.SetAuthURL(e.Auth)
	p.SetTokenURL(e.Token)
	p.SetScopes([]string{"openid", "email"})
	// It checks the ID token only while it has no address for user info.
	p.SetExtra(map[string]any{"jwksURL": e.Keys, "issuers": []string{o.Issuer}})
	return provider{p, e.UserInfo}
}

// user trades a code for the user, whose e-mail address is empty unless the provider has verified it.
func (p provider) user(code string, t trip) (*auth.AuthUser, error) {
	token, err := p.FetchToken(code, oauth2.VerifierOption(t.Verifier))
	if err != nil {
		return nil, masked(err, p.ClientSecret())
	}
	user, err := p.userOf(token, t)
	if err != nil {
		return nil, masked(err, token.AccessToken)
	}
	return user, nil
}

// masked is for an error that quotes the provider, which may have repeated what it was sent.
func masked(err error, secret string) error { return errors.New(mask.New(secret).Text(err.Error())) }

func (p provider) userOf(token *oauth2.Token, t trip) (*auth.AuthUser, error) {
	if _, ok := token.Extra("id_token").(string); !ok { // PocketBase would panic
		return nil, errors.New("the provider sent no ID token")
	}
	user, err := p.FetchAuthUser(token)
	switch {
	case err != nil:
		return nil, err
	case user.RawUser["nonce"] != t.Nonce:
		return nil, errors.New("the ID token has another sign-in's nonce")
	case user.Id == "" || user.RawUser["exp"] == nil:
		return nil, errors.New("the ID token lacks a subject or an expiry")
	case user.RawUser["azp"] != nil && user.RawUser["azp"] != p.ClientId():
		return nil, errors.New("the ID token was issued to another client")
	case user.RawUser["email_verified"] != nil || p.userInfo == "":
		return user, nil
	}
	p.SetUserInfoURL(p.userInfo) // some providers keep the address out of the ID token
	info, err := p.FetchAuthUser(token)
	if err == nil && info.Id != user.Id {
		return nil, errors.New("the user info is of another subject than the ID token")
	}
	return info, err
}
