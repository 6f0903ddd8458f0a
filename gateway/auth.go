package gateway

import (
	"crypto/subtle"
	"errors"
	"strings"

	"remit/gateway/store"
	"remit/gateway/tasks"
)

// ErrNoToken reports a request without a bearer token.
var ErrNoToken = errors.New("the request has no bearer token")

// Authenticate returns the valid token in an Authorization header.
func (g *Gateway) Authenticate(authorization string) (store.Token, error) {
	scheme, text, _ := strings.Cut(authorization, " ")
	if text = strings.TrimSpace(text); text == "" || !strings.EqualFold(scheme, "Bearer") {
		return store.Token{}, ErrNoToken
	}
	if subtle.ConstantTimeCompare([]byte(text), []byte(g.RunnerToken)) == 1 {
		return store.Token{Runner: Self}, nil
	}
	if !tasks.IsToken(text) {
		return g.Store.Authenticate(text, g.Now())
	}
	lease, err := g.Tasks.Lease(text)
	if err != nil {
		return store.Token{}, err
	}
	return store.Token{ID: lease.ID, Agent: lease.Agent, Project: lease.Project, Task: lease.Task, Run: lease.ID}, nil
}

// CallerOf returns the caller that a token stands for.
func CallerOf(t store.Token) Caller {
	return Caller{Person: t.Person, Agent: t.Agent, Project: t.Project, Task: t.Task, Run: t.Run, Issuer: t.Issuer}
}
