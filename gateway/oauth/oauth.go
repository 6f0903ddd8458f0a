// Package oauth gets and keeps the access tokens of MCP servers that ask for
// OAuth 2.1. It asks no policy. It promises that:
//
//   - nothing is sent to an authorisation server that the team file has not
//     named and a person has not seen, whatever an MCP server says;
//   - a refresh token goes only to the endpoint that issued it, once at a time;
//   - a token is on disk before it is used, and in no error or log;
//   - an authorisation ends with the settings under which it was given.
//
// The SDK's own handlers keep their state in memory, discover anew at each 401
// and leave the resource out of a refresh. So only its requests are used here.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/trust"
	"remit/gateway/wire"
)

const (
	// stepTimeout bounds a renewal, and each step of a sign-in.
	stepTimeout = 30 * time.Second

	// grace is how long a request may hold up a shutdown or a disconnection.
	grace = 5 * time.Second
)

// Options are all required.
type Options struct {
	Store     *store.Store
	Roster    func() *roster.Snapshot
	Header    func(*roster.Connection) (http.Header, error) // for whatever goes to the MCP server's origin
	PublicURL string
	Now       func() time.Time
	Log       *slog.Logger
}

// Keeper has the authorisations of all connections.
type Keeper struct {
	opts       Options
	transports trust.Transports

	lifetime context.Context // of renewals, which outlive the call that starts them
	end      context.CancelFunc
	renewals sync.WaitGroup

	mu      sync.Mutex
	sources map[string]*Source // by connection
	signIns map[string]*SignIn // by ticket
}

// New returns a keeper that has done no I/O yet.
func New(opts Options) *Keeper {
	k := &Keeper{opts: opts, sources: map[string]*Source{}, signIns: map[string]*SignIn{}}
	k.transports.Base = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true} // requests are rare
	k.lifetime, k.end = context.WithCancel(context.Background())
	return k
}

// Close waits a little for renewals under way: one that is cut off may have spent its refresh token.
func (k *Keeper) Close() {
	defer k.end()
	defer time.AfterFunc(grace, k.end).Stop()
	k.renewals.Wait()
}

// termsOf digests the settings that an authorisation is given under. It is empty without OAuth.
func termsOf(c *roster.Connection) string {
	if c == nil || c.OAuth == nil {
		return ""
	}
	o := c.OAuth
	return store.Digest(fmt.Appendf(nil, "%q %q", []string{c.URL, o.Grant, o.ClientID, o.Issuer, o.AuthorizationURL, o.TokenURL}, o.Scopes))
}

// VoidOutdated deletes the authorisations whose connection is gone from next, or has other terms there.
func VoidOutdated(tx *store.Tx, next *roster.Snapshot) error {
	return tx.VoidAuthorisations(func(id, terms string) bool {
		c, _ := next.Connection(id)
		return termsOf(c) != terms
	})
}

var errEdited = errors.New("the connection's address or OAuth settings have been edited")

// current returns a connection as it is now, provided that it still has those terms.
func (k *Keeper) current(id, terms string) (*roster.Connection, error) {
	c, _ := k.opts.Roster().Connection(id)
	if termsOf(c) != terms {
		return nil, errEdited
	}
	return c, nil
}

// Forget drops from memory the tokens of connections that were edited or removed.
func (k *Keeper) Forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for id, s := range k.sources {
		if _, err := k.current(id, s.row.Terms); err != nil {
			delete(k.sources, id)
		}
	}
}

// Source returns where a connection's tokens come from: the same one for as
// long as its authorisation lasts. Since the caller has met new settings or
// secrets, a renewal that failed may be tried again at once.
func (k *Keeper) Source(c *roster.Connection) (*Source, error) {
	s, err := k.source(c)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.notBefore = time.Time{}
	}
	return s, err
}

// source reads the store under the lock, so that no authorisation ever has two sources.
func (k *Keeper) source(c *roster.Connection) (_ *Source, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	row := store.Authorisation{Connection: c.ID, Terms: termsOf(c)}
	if _, err := k.current(c.ID, row.Terms); err != nil {
		return nil, err
	}
	var g grant
	if !unattended(c) {
		if row, err = k.opts.Store.Authorisation(c.ID, row.Terms); errors.Is(err, store.ErrNotFound) {
			delete(k.sources, c.ID)
			return nil, fmt.Errorf("nobody has authorised it; an administrator must do so at %s", k.page(c.ID))
		} else if err != nil {
			return nil, err
		} else if json.Unmarshal(row.Content, &g) != nil {
			return nil, errors.New("its authorisation cannot be read; disconnect it, and authorise it again")
		}
	}
	if s := k.sources[c.ID]; s == nil || s.row.ID != row.ID || s.row.Terms != row.Terms {
		k.sources[c.ID] = k.newSource(row, g, unattended(c))
	}
	return k.sources[c.ID], nil
}

func unattended(c *roster.Connection) bool { return c.OAuth.Grant == roster.GrantClientCredentials }

func (k *Keeper) page(connection string) string {
	return k.opts.PublicURL + "/admin/connections/" + connection
}

// Status describes a connection's authorisation without asking any server. It is nil without OAuth.
func (k *Keeper) Status(c *roster.Connection) *wire.OAuth {
	if c.OAuth == nil {
		return nil
	}
	status := &wire.OAuth{Grant: c.OAuth.Grant, State: wire.Unauthorised, Issuer: c.OAuth.Issuer, Page: k.page(c.ID)}
	if s, err := k.source(c); err != nil {
		status.Problem = err.Error()
	} else {
		s.describe(status)
	}
	return status
}

// Awaits reports whether a connection, as it is or as it is planned, has yet to be authorised by a person.
func (k *Keeper) Awaits(c *roster.Connection) bool {
	if attended(c) != nil {
		return false
	}
	_, err := k.opts.Store.Authorisation(c.ID, termsOf(c))
	return errors.Is(err, store.ErrNotFound)
}

// Commit makes a change and records it with a note, both or neither.
type Commit func(note string, change func(*store.Tx) error) error

// Disconnect deletes a connection's authorisation, and then asks the authorisation server to revoke it.
func (k *Keeper) Disconnect(ctx context.Context, c *roster.Connection, commit Commit) error {
	if err := attended(c); err != nil {
		return err
	}
	s, unreadable := k.source(c)
	err := commit("", func(tx *store.Tx) error {
		return tx.VoidAuthorisations(func(id, _ string) bool { return id == c.ID })
	})
	if err == nil && unreadable == nil {
		if err := k.revoke(ctx, c, s.held()); err != nil {
			k.opts.Log.Warn("the tokens are deleted, but the authorisation server did not revoke them", "connection", c.ID, "error", err)
		}
	}
	return err
}

// UnfitError reports a request that does not fit the connection or its sign-in.
type UnfitError struct{ error }

// ServerError reports that the MCP server or its authorisation server did not play its part.
type ServerError struct{ error }

func attended(c *roster.Connection) error {
	if c.OAuth == nil || unattended(c) {
		return UnfitError{fmt.Errorf("connection %s does not use OAuth with the grant %s, so no person authorises it", c.ID, roster.GrantAuthorizationCode)}
	}
	return nil
}
