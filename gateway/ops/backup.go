package ops

import (
	"context"
	"errors"
	"fmt"
	"io"

	"remit/gateway"
	"remit/gateway/backup"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Backup writes a backup to what begin returns. An error after begin has been called leaves one that is not whole.
func (s Session) Backup(ctx context.Context, begin func(wire.Backup) io.Writer) error {
	_, err := perform(ctx, s, about("backup.create", ""), func(p *gateway.Permit) (wire.Backup, error) {
		b, err := backup.Write(ctx, s.Gateway, begin)
		if errors.Is(err, store.ErrLowSpace) || errors.Is(err, store.ErrInputsLost) {
			return b, fmt.Errorf("%w: %w", ErrConflict, err)
		} else if err != nil {
			return b, err
		}
		return b, p.Author().Commit(fmt.Sprintf("through record %s, sealed with key %s", b.ID, b.Key), func(*store.Tx) error { return nil })
	})
	return err
}

// RotateKey replaces the secrets key, and all the keys that it guards.
func (s Session) RotateKey(ctx context.Context) (*wire.Rotation, error) {
	return perform(ctx, s, about("secret.rotate_key", ""), func(p *gateway.Permit) (*wire.Rotation, error) {
		g := s.Gateway
		r, err := g.Ledger.RotateKey(ctx, p.Author().Commit)
		if errors.Is(err, store.ErrKeyFile) {
			return nil, fmt.Errorf("%w: nothing was changed, since %w", ErrConflict, err)
		} else if err != nil {
			return nil, err
		}
		return &wire.Rotation{ID: r.To, Previous: r.From, File: g.Store.KeyPath(), PublicKey: g.Ledger.PublicKey()}, nil
	})
}
