package ledger

import (
	"context"
	"fmt"
	"math"

	"golang.org/x/mod/sumdb/note"

	"remit/gateway/store"
)

// RotateKey replaces the secrets key, and with it the signing key. Record commits the change with its note.
func (l *Ledger) RotateKey(ctx context.Context, record func(note string, change func(*store.Tx) error) error) (done *store.Rotation, err error) {
	err = l.store.Rotate(ctx, func(r *store.Rotation) error {
		old := l.keys.Load()
		next, err := deriveKeys(r.SigningSeed())
		if err != nil {
			return err
		}
		done = r
		return record(fmt.Sprintf("secrets key %s replaces %s; signing key %s replaces %s", r.To, r.From, next.public, old.public), func(tx *store.Tx) error {
			retiring := store.RetiredKey{Public: old.public}
			if err := tx.SQL.QueryRow("SELECT coalesce(max(id), 0) FROM ledger").Scan(&retiring.Through); err != nil {
				return err
			}
			err := r.Apply(tx, retiring)
			tx.OnCommit(func() { l.keys.Store(next) })
			return err
		})
	})
	return done, err
}

// openNote checks a signature, and returns the last record for which its key can speak.
// A retired key has a last one, since it may have been retired because it leaked.
func (l *Ledger) openNote(signed string) (text string, through ID, _ error) {
	opened, err := note.Open([]byte(signed), note.VerifierList(l.keys.Load().verifier))
	if err == nil {
		return opened.Text, math.MaxInt64, nil
	}
	for _, retired := range l.store.RetiredKeys() {
		verifier, _ := note.NewVerifier(retired.Public) // it was sealed as it was made
		if opened, err := note.Open([]byte(signed), note.VerifierList(verifier)); err == nil {
			return opened.Text, ID(retired.Through), nil
		}
	}
	return "", 0, err
}
