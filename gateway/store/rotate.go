package store

import (
	"context"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A rotation writes the new key beside the old, commits, and then renames it. Whenever
// that is cut short, one of the two files opens the database, and [settleKeyFile] finds which.
const nextKey = ".next"

// ErrKeyFile marks a rotation that cannot begin because of where the key is kept.
var ErrKeyFile = errors.New("the key file cannot be replaced")

// settleKeyFile opens the keyring, and finishes a rotation that was cut short after its commit.
func settleKeyFile(path string, sealed []byte) (*keyring, error) {
	ring, err := openKeyring(path, sealed)
	if err == nil {
		return ring, nil // any other file stays: this may be a copy, of whose original that is the key
	}
	if ring, errNext := openKeyring(path+nextKey, sealed); errNext == nil {
		return ring, promoteKeyFile(path)
	}
	return nil, err
}

func promoteKeyFile(path string) error {
	if err := os.Rename(path+nextKey, path); err != nil {
		return fmt.Errorf("the new secrets key is in force, but is still in %s: %w", path+nextKey, err)
	}
	return SyncFolder(filepath.Dir(path))
}

// Rotation replaces the secrets key, and the data key too: whoever has the old
// secrets key and an old backup has that one as well.
type Rotation struct {
	From, To string // the keys' ids

	store   *Store
	old     *keyring
	next    *keyring
	renamed error
}

// SigningSeed is what [Store.SigningSeed] will be.
func (r *Rotation) SigningSeed() []byte { return r.next.signingSeed() }

// Rotate has commit apply a rotation, and then clears the old key's traces from the folder.
func (s *Store) Rotate(ctx context.Context, commit func(*Rotation) error) error {
	return s.Upkeep(ctx, func() error {
		old := s.keys.ring.Load()
		next := &keyring{Data: newKey(), Gateway: old.Gateway, outer: newKey()}
		next.secrets = newAEAD(next.Data.derive("secrets"))
		r := &Rotation{From: old.outer.ID(), To: next.outer.ID(), store: s, old: old, next: next}
		if err := commit(r); err != nil {
			return err
		}
		if err := s.emptyLog(context.WithoutCancel(ctx)); err != nil {
			return errors.Join(r.renamed, fmt.Errorf("the new key is in force, but the old one opens the write-ahead log until a restart: %w", err))
		}
		return r.renamed
	})
}

// Apply seals everything anew. Nothing may follow it in a [Tx.Try].
func (r *Rotation) Apply(tx *Tx, retiring RetiredKey) error {
	keys := &r.store.keys
	var sealed []byte
	if err := tx.SQL.QueryRow("SELECT sealed FROM data_key").Scan(&sealed); err != nil {
		return err
	}
	// An earlier rotation may have failed halfway, and its file must not be written over.
	if stored, err := settleKeyFile(keys.path, sealed); err != nil {
		return fmt.Errorf("%w: %w", ErrKeyFile, err)
	} else if stored.outer != r.old.outer {
		return errors.New("an earlier rotation was not finished; restart the gateway")
	}
	if err := r.next.outer.Save(keys.path + nextKey); err != nil {
		return fmt.Errorf("%w: %w", ErrKeyFile, err)
	}
	r.next.Retired = append(slices.Clone(r.old.Retired), retiring)
	if err := errors.Join(r.resealSecrets(tx), r.resealAuthorisations(tx)); err != nil {
		return err
	}
	if _, err := tx.SQL.Exec("UPDATE data_key SET sealed = ?", r.next.sealed()); err != nil {
		return err
	}
	keys.secrets.sealing = r.next.secrets
	keys.secrets.opening.Store(&[]cipher.AEAD{r.next.secrets, r.old.secrets})
	tx.OnCommit(func() {
		keys.ring.Store(r.next)
		r.renamed = promoteKeyFile(keys.path)
	})
	return nil
}

// reseal leaves what is damaged as it is: that must not keep a leaked key in use.
func (r *Rotation) reseal(sealed, with []byte) []byte {
	plain, err := r.old.secrets.Open(nil, nil, sealed, with)
	if err != nil {
		return sealed
	}
	return r.next.secrets.Seal(nil, nil, plain, with)
}

func (r *Rotation) resealSecrets(tx *Tx) error {
	var rows []struct{ Name, Sealed string }
	if err := tx.NewQuery("SELECT name, sealed FROM secrets").All(&rows); err != nil {
		return err
	}
	for _, row := range rows {
		sealed, _ := base64.StdEncoding.DecodeString(row.Sealed) // if it is damaged, it stays so
		encoded := base64.StdEncoding.EncodeToString(r.reseal(sealed, []byte(row.Name)))
		if _, err := tx.SQL.Exec("UPDATE secrets SET sealed = ? WHERE name = ?", encoded, row.Name); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rotation) resealAuthorisations(tx *Tx) error {
	var rows []Authorisation
	if err := tx.NewQuery("SELECT connection, id, terms, content FROM authorisations").All(&rows); err != nil {
		return err
	}
	for _, a := range rows {
		if _, err := tx.SQL.Exec("UPDATE authorisations SET content = ? WHERE connection = ?", r.reseal(a.Content, a.sealedWith()), a.Connection); err != nil {
			return err
		}
	}
	return nil
}
