package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/mask"
	"remit/gateway/store"
	"remit/gateway/wire"
)

const (
	// pause follows a renewal that failed or did not help, so that calls cannot flood the token endpoint.
	pause = 5 * time.Second

	// maskedTokens is how many access and refresh tokens stay masked. A slow call may come back with an old one.
	maskedTokens = 6
)

// A Source has one connection's access token, and renews it. It is safe for concurrent use.
type Source struct {
	k          *Keeper
	row        store.Authorisation // without its content
	unattended bool                // the client credentials grant, whose tokens are not stored
	masker     atomic.Pointer[mask.Masker]

	mu        sync.Mutex
	grant     grant
	recent    []string      // tokens, the newest last
	renewal   chan struct{} // closed when the renewal under way ends; nil if there is none
	failure   error         // of the latest renewal
	notBefore time.Time     // when the next one may start
	refused   bool          // whether the server has turned the access token down
	refusedAt time.Time     // when that last led to a renewal

	unsaved *grant // owned by the renewal: received, but not yet on disk
}

func (k *Keeper) newSource(row store.Authorisation, g grant, unattended bool) *Source {
	row.Content = nil
	s := &Source{k: k, row: row, unattended: unattended}
	s.adopt(g)
	return s
}

// adopt puts g in use. The caller holds s.mu.
func (s *Source) adopt(g grant) {
	s.grant, s.refused = g, false
	s.recent = append(s.recent[max(0, len(s.recent)+2-maskedTokens):], g.Access, g.Refresh)
	s.masker.Store(new(mask.New(slices.Concat(s.recent, []string{g.Client.Secret})...)))
}

// Masker hides the tokens that are in use, or lately were.
func (s *Source) Masker() mask.Masker { return *s.masker.Load() }

func (s *Source) held() grant {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.grant
}

// Token returns an access token. Near its end that is renewed in the
// background, so a caller waits only if there is none to use.
func (s *Source) Token(ctx context.Context) (string, error) {
	token, renewal, err := s.take(true)
	if token != "" || renewal == nil {
		return token, err
	}
	select {
	case <-renewal:
		token, _, err = s.take(false)
		return token, err
	case <-ctx.Done():
		return "", fmt.Errorf("waiting for an access token from the authorisation server: %w", ctx.Err())
	}
}

// take returns a token or why there is none, and any renewal under way.
func (s *Source) take(mayRenew bool) (token string, renewal <-chan struct{}, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.k.opts.Now()
	if mayRenew && s.renewal == nil && s.renews() && (s.refused || s.grant.due(now)) && !now.Before(s.notBefore) {
		g := s.grant
		s.renewal = make(chan struct{})
		s.k.renewals.Go(func() { s.renew(g) })
	}
	if s.usable(now) {
		return s.grant.Access, nil, nil
	}
	return "", s.renewal, cmp.Or(s.problem(now), errRefused)
}

var errRefused = errors.New("the server refuses even a new access token; check that the authorisation server issues tokens for this address, with the scopes that it needs")

// Replace returns another token in place of one that the server refused.
// However many callers were refused it, there is one renewal.
func (s *Source) Replace(ctx context.Context, refused string) (string, error) {
	if err := s.refuse(refused); err != nil {
		return "", err
	}
	return s.Token(ctx)
}

func (s *Source) refuse(token string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch now := s.k.opts.Now(); {
	case s.refused || token != s.grant.Access:
	case !s.renews():
		return s.lapse("the server refuses its access token, and there is no refresh token")
	case now.Before(s.refusedAt.Add(pause)):
		return errRefused
	default:
		s.refused, s.refusedAt = true, now
	}
	return nil
}

func (s *Source) renews() bool { return s.unattended || s.grant.Refresh != "" }

func (s *Source) usable(now time.Time) bool { return !s.refused && s.grant.valid(now) }

// problem is why the token is not being renewed as it should be, or nil.
func (s *Source) problem(now time.Time) error {
	if s.renews() || s.grant.valid(now) {
		return s.failure
	}
	return s.lapse(cmp.Or(s.grant.Lapsed, "its access token has expired, and there is no refresh token"))
}

func (s *Source) lapse(why string) error {
	return fmt.Errorf("%s; an administrator must authorise it again at %s", why, s.k.page(s.row.Connection))
}

// Health says why there is no token to be had, or returns nil. It asks no server.
func (s *Source) Health() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := s.k.opts.Now(); !s.usable(now) {
		return s.problem(now)
	}
	return nil
}

func (s *Source) describe(status *wire.OAuth) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g, now := s.grant, s.k.opts.Now()
	status.By, status.At, status.Scopes, status.Expires, status.Renews = g.By, g.At, g.Scopes, g.Expires, s.renews()
	status.Issuer = cmp.Or(g.Client.Issuer, status.Issuer)
	if !s.renews() && !g.valid(now) {
		status.State = wire.Lapsed
	} else if g.Access != "" {
		status.State = wire.Authorised
	}
	if err := s.problem(now); err != nil {
		status.Problem = err.Error()
	}
}

// renew replaces g. It holds no lock while it waits for the network or the disk.
func (s *Source) renew(g grant) {
	next, err := s.next(g)
	if why := cmp.Or(next.Lapsed, fmt.Sprint(err)); err != nil || next.Lapsed != "" {
		s.k.opts.Log.Warn("an access token was not renewed", "connection", s.row.Connection, "error", why)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure = err; err == nil {
		s.adopt(next)
	} else {
		s.notBefore = s.k.opts.Now().Add(pause)
	}
	close(s.renewal)
	s.renewal = nil
}

// next returns what follows g, once that is on disk.
func (s *Source) next(g grant) (grant, error) {
	c, err := s.k.current(s.row.Connection, s.row.Terms)
	if err != nil {
		return g, err
	}
	ctx, cancel := context.WithTimeout(s.k.lifetime, stepTimeout)
	defer cancel()
	if s.unattended {
		return s.k.signInAsClient(ctx, c)
	}
	if s.unsaved == nil { // otherwise g's refresh token is spent, and only the disk is tried again
		if g, err = s.k.refresh(ctx, c, g); err != nil {
			return g, err
		}
		s.unsaved = &g
	}
	row := s.row
	if row.Content, err = json.Marshal(s.unsaved); err == nil {
		err = s.k.opts.Store.Write(func(tx *store.Tx) error { return tx.RenewAuthorisation(row) })
	}
	if err != nil {
		return g, fmt.Errorf("the new tokens are not used until they can be stored: %w", err)
	}
	g, s.unsaved = *s.unsaved, nil
	return g, nil
}
