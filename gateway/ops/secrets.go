package ops

import (
	"context"
	"errors"
	"strings"
	"time"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// MaxSecret is the size limit for a secret.
const MaxSecret = 64 << 10

// ErrPastExpiry turns down a secret that is said to have expired already.
var ErrPastExpiry = errors.New("the secret's expiry must be in the future")

// Secrets lists the secrets, without their values.
func (s Session) Secrets(ctx context.Context) (secrets []wire.Secret, err error) {
	if err := s.allow(ctx, reading("secret.list", "")); err != nil {
		return nil, err
	}
	infos, err := s.Gateway.Store.Secrets()
	for _, info := range infos {
		secrets = append(secrets, describeSecret(info))
	}
	return secrets, err
}

// SetSecret stores or replaces a secret. Its value reaches neither the policy nor the ledger.
func (s Session) SetSecret(ctx context.Context, name string, v wire.SecretValue) (*wire.Secret, error) {
	if err := roster.CheckID(name); err != nil {
		return nil, invalid("the secret's name: %w", err)
	}
	if v.Value == "" || len(v.Value) > MaxSecret || strings.ContainsRune(v.Value, 0) {
		return nil, invalid("a secret is text of 1 to %d bytes, without a NUL", MaxSecret)
	}
	if !v.Expires.IsZero() && !v.Expires.After(s.Gateway.Now()) {
		return nil, InvalidError{ErrPastExpiry}
	}
	return perform(ctx, s, with(about("secret.set", name), struct {
		Expires time.Time `json:"expires,omitzero"`
	}{v.Expires.UTC()}), func(p *gateway.Permit) (*wire.Secret, error) {
		info := store.SecretInfo{Name: name, SetBy: s.caller.Person, SetAt: s.Gateway.Now(), Expires: v.Expires.UTC()}
		return new(describeSecret(info)), p.Author().Commit("", func(tx *store.Tx) error { return tx.SetSecret(info, v.Value) })
	})
}

// DeleteSecret removes a secret.
func (s Session) DeleteSecret(ctx context.Context, name string) (*wire.State, error) {
	return perform(ctx, s, about("secret.delete", name), func(p *gateway.Permit) (*wire.State, error) {
		return &wire.State{ID: name, Status: roster.Missing}, p.Author().Commit("", func(tx *store.Tx) error { return tx.DeleteSecret(name) })
	})
}

func describeSecret(info store.SecretInfo) wire.Secret {
	return wire.Secret{ID: info.Name, SetBy: info.SetBy, SetAt: info.SetAt, Expires: info.Expires}
}
