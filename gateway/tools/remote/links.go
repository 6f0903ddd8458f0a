package remote

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	"remit/gateway"
	"remit/gateway/oauth"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/upstream"
)

// A link is the live connection to one server.
type link struct {
	*upstream.Conn
	config  upstream.Config // without its callback, bearer and logger, so that it can be compared
	tokens  *oauth.Source   // nil without OAuth
	listing atomic.Pointer[[]upstream.Tool]

	// What config was last worked out from. Guarded by Toolbox.mu.
	connection *roster.Connection
	secrets    int64
}

// link returns the link for c as it is described, with today's secret. So a new
// address or credential is in force on the very next call.
func (t *Toolbox) link(c *roster.Connection) (*link, error) {
	secrets := t.g.Store.SecretsVersion()
	t.mu.RLock()
	l := t.links[c.ID]
	current := l != nil && l.connection == c && l.secrets == secrets
	t.mu.RUnlock()
	if current {
		return l, nil
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	config, tokens, err := t.configure(c) // under the lock, so that an old secret cannot replace a new one
	if t.links == nil {
		return nil, errors.New("the gateway is shutting down")
	}
	if now, _ := t.g.Roster().Connection(c.ID); !reflect.DeepEqual(now, c) {
		// A latecomer must not bring the old server back in place of the new one.
		return nil, fmt.Errorf("connection %s has just been edited: %w", c.ID, gateway.ErrFactsChanged)
	}
	if l = t.links[c.ID]; l != nil && (err != nil || l.tokens != tokens || !reflect.DeepEqual(l.config, config)) {
		t.drop(c.ID)
	}
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", c.ID, err)
	}
	if l = t.links[c.ID]; l == nil {
		l = t.newLink(config, tokens)
		t.links[c.ID] = l
	}
	l.connection, l.secrets = c, secrets
	return l, nil
}

func (t *Toolbox) newLink(config upstream.Config, tokens *oauth.Source) *link {
	l := &link{config: config, tokens: tokens}
	if tokens != nil {
		config.Bearer = tokens
	}
	config.Logger = t.g.Log
	config.OnTools = func(_ context.Context, listed []upstream.Tool) error {
		l.listing.Store(&listed)
		return t.noticeListing(l)
	}
	l.Conn = upstream.New(config)
	return l
}

// noticeListing sets a link's last listing against the reviews. A link that
// has been replaced says nothing about the new server.
func (t *Toolbox) noticeListing(l *link) error {
	listed := l.listing.Load()
	if listed == nil || t.existing(l.config.Name) != l {
		return nil
	}
	return t.noticeChanges(l.config.Name, *listed)
}

func (t *Toolbox) configure(c *roster.Connection) (config upstream.Config, tokens *oauth.Source, err error) {
	config = upstream.Config{
		Name: c.ID, URL: c.URL, Command: c.Command, CA: c.CA,
		Timeout: time.Duration(c.TimeoutSeconds) * time.Second, Recheck: t.opts.Recheck, Version: t.opts.Version,
	}
	if !c.HasServer() {
		return config, nil, errors.New("it has only a git host, and no MCP server")
	}
	if c.Command != nil && !t.opts.AllowCommands {
		return config, nil, ErrCommands
	}
	for _, name := range sortedKeys(c.Env) {
		config.Env = append(config.Env, name+"="+c.Env[name])
	}
	if err := t.addCredentials(&config, c); err != nil || c.OAuth == nil {
		return config, nil, err
	}
	tokens, err = t.OAuth.Source(c)
	return config, tokens, err
}

func (t *Toolbox) existing(connection string) *link {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.links[connection]
}

func (t *Toolbox) lastListing(connection string) []upstream.Tool {
	if l := t.existing(connection); l != nil {
		if listed := l.listing.Load(); listed != nil {
			return *listed
		}
	}
	return nil
}

// drop closes a link once its calls have ended. The caller holds t.mu.
func (t *Toolbox) drop(connection string) {
	l := t.links[connection]
	delete(t.links, connection)
	t.closing.Go(func() {
		if err := l.Close(t.lifetime); err != nil {
			t.g.Log.Warn("closing a connection", "connection", connection, "error", err)
		}
	})
}

// Keep holds links open to the connections in use, so that changes to their
// tools are noticed before an agent calls, and closes the others, until ctx ends.
func (t *Toolbox) Keep(ctx context.Context) {
	since, err := t.g.Store.LastEvent()
	t.reconcile()
	if err == nil {
		for event, failed := range t.g.Store.Follow(ctx, since) {
			if err = failed; event.Kind == store.RosterChanged || event.Kind == store.SecretChanged {
				t.reconcile()
			}
		}
	}
	if err != nil {
		t.g.Log.Error("connections are now opened only when they are used", "error", err)
	}
}

func (t *Toolbox) reconcile() {
	t.OAuth.Forget()
	t.mu.Lock()
	s := t.g.Roster()
	for id := range t.links {
		if c, status := s.Connection(id); status != roster.Active || !c.HasServer() {
			t.drop(id)
		}
	}
	t.mu.Unlock()
	if s.Roster.Frozen != nil { // since the backup, a connection may have been disabled, or its refresh token used
		return
	}
	for id := range s.Roster.Reviews {
		if c, status := t.g.Roster().Connection(id); status == roster.Active {
			if l, err := t.link(c); err == nil {
				l.Start()
			}
		}
	}
}

// Close cuts off the calls in flight, and ends every session and child.
func (t *Toolbox) Close() {
	t.mu.Lock()
	for id := range t.links {
		t.drop(id)
	}
	t.links = nil
	t.mu.Unlock()
	t.end()
	t.closing.Wait()
	t.OAuth.Close()
}

// Health says why a connection's tools cannot be called now, or returns nil.
func (t *Toolbox) Health(c *roster.Connection) error {
	if !c.HasServer() {
		return nil
	}
	l, err := t.link(c)
	if err != nil {
		return err
	}
	return l.Health()
}

// Health knows of a missing token before the next call or listing has needed one.
func (l *link) Health() error {
	if l.tokens != nil {
		if err := l.tokens.Health(); err != nil {
			return fmt.Errorf("connection %s: %w", l.config.Name, err)
		}
	}
	return l.Conn.Health()
}

// Unready counts the servers in use that cannot be reached now, and those that have yet to answer for the first time.
func (t *Toolbox) Unready() (down, connecting int) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, l := range t.links {
		if err := l.Health(); errors.Is(err, upstream.ErrConnecting) {
			connecting++
		} else if err != nil {
			down++
		}
	}
	return down, connecting
}
