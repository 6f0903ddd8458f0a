package ops

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"remit/gateway"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// How long each way of signing in lasts.
const (
	SessionLife = 12 * time.Hour // in a browser or on the command line
	InviteLife  = 72 * time.Hour
)

// Invite makes a one-time link with which a person sets a password, and returns its text this once.
// Whoever makes it could use it, so it is judged as a token for that person, and the password keeps its issuer.
func (s Session) Invite(ctx context.Context, person string) (*wire.Token, error) {
	n := wire.NewToken{Holder: wire.Holder{Person: person}, Seconds: int64(InviteLife / time.Second)}
	t := s.newToken(store.KindInvite.NewID(""), person, InviteLife)
	facts := with(about("token.create", t.ID), struct {
		wire.NewToken
		Invite bool `json:"invite"`
	}{n, true})
	facts.Malformed = cmp.Or(facts.Malformed, s.checkNewToken(n))
	return s.issue(ctx, facts, t, (*store.Tx).AddLink)
}

// LogIn makes the person a token for their command line, which asked for it from an address.
// If parent is a token's id, it ends with that token.
func (s Session) LogIn(ctx context.Context, parent, address string) (*wire.Token, error) {
	t := s.newToken(store.KindLogin.NewID(parent), s.caller.Person, SessionLife)
	return s.issue(ctx, with(about("token.login", t.ID), struct {
		Address string `json:"address"`
	}{address}), t, (*store.Tx).AddToken)
}

// ChangePassword replaces the person's password, which they have shown that they know, and signs them out everywhere.
func (s Session) ChangePassword(ctx context.Context, old store.Token, verifier string) (store.Token, error) {
	t := store.NewPassword(s.caller.Person, s.caller.Issuer, verifier, s.Gateway.Now())
	return perform(ctx, s, about("password.change", t.ID), func(p *gateway.Permit) (store.Token, error) {
		return t, s.Gateway.WithRosterFixed(func() error {
			if old.ID == "" || s.Gateway.Store.Password(t.Person).ID != old.ID {
				return fmt.Errorf("%w: the password has just been changed or revoked", ErrConflict)
			}
			return p.Author().Commit("", func(tx *store.Tx) error { return tx.SetPassword(t) })
		})
	})
}

func (s Session) newToken(id, person string, life time.Duration) store.Token {
	now := s.Gateway.Now()
	t := store.Token{ID: id, Person: person, Issuer: s.caller.Person, Created: now, Expires: now.Add(life)}
	if person == s.caller.Person {
		t.Issuer = s.caller.Issuer // making oneself another token does not hide who made the first
	}
	return t
}

func (s Session) issue(ctx context.Context, facts gateway.Facts, t store.Token, add func(*store.Tx, store.Token) (string, error)) (*wire.Token, error) {
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Token, error) {
		issued := s.describeToken(t)
		err := s.WhileOnRoster(t.Person, func() error {
			return p.Author().Commit("", func(tx *store.Tx) (err error) {
				issued.Token, err = add(tx, t)
				return err
			})
		})
		if err != nil {
			return nil, err
		}
		return &issued, nil
	})
}

// WhileOnRoster runs f, which gives a person a token, unless they have left. A prune
// revokes the tokens that it finds, so none may be on its way in meanwhile.
func (o *Ops) WhileOnRoster(person string, f func() error) error {
	return o.Gateway.WithRosterFixed(func() error {
		if o.Gateway.Roster().Person(person) == nil {
			return notFound("person", person)
		}
		return f()
	})
}
