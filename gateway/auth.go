package gateway

import (
	"errors"
	"strings"

	"remit/gateway/store"
)

// ErrNoToken reports a request without a bearer token.
var ErrNoToken = errors.New("the request has no bearer token")

// Authenticate returns the valid token in an Authorization header.
func (g *Gateway) Authenticate(authorization string) (store.Token, error) {
	scheme, text, _ := strings.Cut(authorization, " ")
	if text = strings.TrimSpace(text); text == "" || !strings.EqualFold(scheme, "Bearer") {
		return store.Token{}, ErrNoToken
	}
	return g.Store.Authenticate(text, g.Now())
}

// CallerOf returns the caller that a token stands for.
func CallerOf(t store.Token) Caller {
	return Caller{Person: t.Person, Agent: t.Agent, Project: t.Project, Task: t.Task, Issuer: t.Issuer}
}
