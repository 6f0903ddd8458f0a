// Package alm is Remit's side of Polarion: the accounts that it signs in with,
// and the types, fields and roles that it adds to a project.
package alm

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"remit/gateway/mask"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tracing"
	"remit/polarion"
)

// ErrNoPolarion reports a team file that names no Polarion server.
var ErrNoPolarion = errors.New("the team file has no polarion section")

// Accounts hands out clients of the server that the roster names. They share its limits.
type Accounts struct {
	store   *store.Store
	backoff time.Duration

	mu     sync.Mutex
	config *roster.Polarion
	server *polarion.Server
}

// NewAccounts returns the accounts whose tokens are in s. A zero backoff is the client's default.
func NewAccounts(s *store.Store, backoff time.Duration) *Accounts {
	return &Accounts{store: s, backoff: backoff}
}

// Service returns the gateway's own client. No agent's write is ever made with it.
func (a *Accounts) Service(s *roster.Snapshot) (*polarion.Client, error) {
	config := s.Roster.Team.Polarion
	if config == nil {
		return nil, ErrNoPolarion
	}
	return a.client(config, config.Secret)
}

// Bot returns the client of an agent's bot user.
func (a *Accounts) Bot(s *roster.Snapshot, agent string) (*polarion.Client, error) {
	config := s.Roster.Team.Polarion
	found, _ := s.Agent(agent)
	switch {
	case config == nil:
		return nil, ErrNoPolarion
	case found == nil || found.Polarion == nil:
		return nil, fmt.Errorf("agent %s has no bot user in Polarion", agent)
	}
	bot := found.Polarion
	client, err := a.client(config, bot.Secret)
	if err != nil {
		return nil, err
	}
	// With someone else's token, the agent's work would pass for theirs.
	if user := client.Token().User; user != "" && !strings.EqualFold(user, bot.User) {
		return nil, fmt.Errorf("the secret %s is a token of the Polarion user %.80q, not of %s; an administrator must replace it", bot.Secret, user, bot.User)
	}
	return client, nil
}

// TokenPage returns where in Polarion a user's tokens are made, or "" if that is not known.
func (a *Accounts) TokenPage(config *roster.Polarion, user string) string {
	server, err := a.serverOf(config)
	if err != nil || user == "" {
		return ""
	}
	return server.TokenPageURL(user)
}

func (a *Accounts) client(config *roster.Polarion, secret string) (*polarion.Client, error) {
	token, err := a.store.Secret(secret)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("there is no Polarion token yet; an administrator must set the secret %s", secret)
	} else if err != nil {
		return nil, err
	}
	server, err := a.serverOf(config)
	if err != nil {
		return nil, err
	}
	return server.As(token), nil
}

func (a *Accounts) serverOf(config *roster.Polarion) (*polarion.Server, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if reflect.DeepEqual(config, a.config) {
		return a.server, nil
	}
	server, err := polarion.New(polarion.Options{
		URL: config.URL, CA: []byte(config.CA), RequestsPerSecond: config.RequestsPerSecond, Parallel: config.Parallel, Backoff: a.backoff,
		Mask: func(token, text string) string { return mask.New(token).Text(text) },
		Wrap: func(base http.RoundTripper) http.RoundTripper {
			return tracing.Transport{System: "polarion", Base: base}
		},
	})
	if err == nil {
		a.config, a.server = config, server
	}
	return server, err
}
