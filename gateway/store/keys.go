package store

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pocketbase/dbx"
)

const keySize = 32

// keys derive from a data key, which the database holds sealed by the key in
// the key file. The database alone therefore reveals no secret and can sign
// nothing, and replacing the key file means sealing one row again.
type keys struct {
	secrets cipher.AEAD
	signing []byte
}

// SigningSeed returns the seed of the key that signs the ledger's checkpoints.
func (s *Store) SigningSeed() []byte { return s.keys.signing }

func (s *Store) unlockKeys() error {
	var sealed []byte
	err := s.reader.NewQuery("SELECT sealed FROM data_key").Row(&sealed)
	first := errors.Is(err, sql.ErrNoRows)
	if err != nil && !first {
		return err
	}
	path := cmp.Or(s.opts.KeyFile, filepath.Join(s.opts.Dir, "secrets.key"))
	outer, err := readKeyFile(path, first)
	if err != nil {
		return err
	}
	if first {
		sealed = outer.Seal(nil, nil, randomKey(), nil)
		if _, err := s.writer.Insert("data_key", dbx.Params{"sealed": sealed}).Execute(); err != nil {
			return err
		}
	}
	dataKey, err := outer.Open(nil, nil, sealed, nil)
	if err != nil {
		return fmt.Errorf("the key in %s is not the one that this data was sealed with", path)
	}
	if s.keys.signing, err = hkdf.Expand(sha256.New, dataKey, "checkpoints", keySize); err != nil {
		return err
	}
	secrets, err := hkdf.Expand(sha256.New, dataKey, "secrets", keySize)
	if err != nil {
		return err
	}
	s.keys.secrets, err = newAEAD(secrets)
	return err
}

func readKeyFile(path string, mayCreate bool) (cipher.AEAD, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && mayCreate {
		text = fmt.Appendf(nil, "%x\n", randomKey())
		err = WriteSecretFile(path, text)
	}
	if err != nil {
		return nil, fmt.Errorf("the secrets key: %w", err)
	}
	key, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(key) != keySize {
		return nil, fmt.Errorf("the secrets key in %s must be %d hexadecimal digits", path, 2*keySize)
	}
	return newAEAD(key)
}

// WriteSecretFile replaces a file with one that only its owner can read. The
// file is whole and synced, its name included, on return.
func WriteSecretFile(path string, content []byte) error {
	if err := renameio.WriteFile(path, content, 0o600, renameio.IgnoreUmask(), renameio.WithStaticPermissions(0o600)); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func randomKey() []byte {
	key := make([]byte, keySize)
	rand.Read(key)
	return key
}

func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
