package store

import (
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
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"
	"github.com/pocketbase/dbx"
)

// KeyFile is where in the data folder the secrets key is, unless it is said to be elsewhere.
const KeyFile = "secrets.key"

const keySize = 32

// Key is the secrets key, which is kept in a file and never in the database.
type Key [keySize]byte

func newKey() (k Key) {
	rand.Read(k[:])
	return k
}

// ReadKey reads a key file.
func ReadKey(path string) (Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Key{}, fmt.Errorf("the secrets key: %w", err)
	}
	key, err := hex.DecodeString(strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")))
	if err != nil || len(key) != keySize {
		return Key{}, fmt.Errorf("the secrets key in %s must be %d hexadecimal digits", path, 2*keySize)
	}
	return Key(key), nil
}

// Save writes a key file.
func (k Key) Save(path string) error { return WriteSecretFile(path, fmt.Appendf(nil, "%x\n", k)) }

// ID names the key, and reveals nothing of it.
func (k Key) ID() string { return hex.EncodeToString(k.derive("id")[:8]) }

func (k Key) derive(purpose string) []byte {
	derived, _ := hkdf.Expand(sha256.New, k[:], purpose, keySize) // only a length of kilobytes fails
	return derived
}

func newAEAD(key []byte) cipher.AEAD {
	block, _ := aes.NewCipher(key) // every key here has the right size
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// A keyring is what the database holds sealed by the secrets key. The database
// alone therefore reveals no secret, and can sign nothing.
type keyring struct {
	Data    Key          `json:"data"` // from which the sealing and signing keys derive
	Gateway string       `json:"gateway"`
	Retired []RetiredKey `json:"retired,omitempty"`

	outer   Key
	secrets cipher.AEAD
}

// RetiredKey is the public half of a signing key that a rotation replaced.
type RetiredKey struct {
	Public  string `json:"public"`
	Through int64  `json:"through"` // the last record that it could have signed
}

func (r *keyring) sealed() []byte {
	plain, _ := json.Marshal(r) // bytes, strings and numbers always encode
	return newAEAD(r.outer[:]).Seal(nil, nil, plain, nil)
}

func openKeyring(path string, sealed []byte) (_ *keyring, err error) {
	r := new(keyring)
	if r.outer, err = ReadKey(path); err != nil {
		return nil, err
	}
	switch plain, err := newAEAD(r.outer[:]).Open(nil, nil, sealed, nil); {
	case err != nil:
		return nil, fmt.Errorf("the key in %s is not the one that this data was sealed with", path)
	case len(plain) == keySize: // until its first rotation, it is just the data key
		r.Data = Key(plain)
		r.Gateway = Digest(append([]byte("gateway id\x00"), r.signingSeed()...))[:32]
	default:
		if err := json.Unmarshal(plain, r); err != nil {
			return nil, err
		}
	}
	r.secrets = newAEAD(r.Data.derive("secrets"))
	return r, nil
}

func (r *keyring) signingSeed() []byte { return r.Data.derive("checkpoints") }

type keys struct {
	path    string
	ring    atomic.Pointer[keyring]
	secrets sealer
}

// A sealer seals as the transaction that is under way should, and opens what was sealed
// on either side of a rotation: a reader's row may be older or newer than Store.keys.ring.
type sealer struct {
	sealing cipher.AEAD // guarded by Store.writing
	opening atomic.Pointer[[]cipher.AEAD]
}

func (s *sealer) Seal(dst, nonce, plain, with []byte) []byte {
	return s.sealing.Seal(dst, nonce, plain, with)
}

func (s *sealer) Open(dst, nonce, sealed, with []byte) (plain []byte, err error) {
	for _, aead := range *s.opening.Load() {
		if plain, err = aead.Open(dst, nonce, sealed, with); err == nil {
			break
		}
	}
	return plain, err
}

// SigningSeed returns the seed of the key that signs the ledger's checkpoints.
func (s *Store) SigningSeed() []byte { return s.keys.ring.Load().signingSeed() }

// RetiredKeys returns the keys that signed before this one, oldest first.
func (s *Store) RetiredKeys() []RetiredKey { return s.keys.ring.Load().Retired }

// KeyID returns the id of the secrets key.
func (s *Store) KeyID() string { return s.keys.ring.Load().outer.ID() }

// KeyPath returns where the secrets key is.
func (s *Store) KeyPath() string { return s.keys.path }

// GatewayID tells this data folder from others. It outlasts rotations and restores.
func (s *Store) GatewayID() string { return s.keys.ring.Load().Gateway }

func (s *Store) unlockKeys() (err error) {
	if s.keys.path = s.opts.KeyFile; s.keys.path == "" {
		s.keys.path = filepath.Join(s.opts.Dir, KeyFile)
	}
	if target, err := filepath.EvalSymlinks(s.keys.path); err == nil { // a rotation replaces the file, not a link to it
		s.keys.path = target
	}
	var sealed []byte
	if err = s.reader.NewQuery("SELECT sealed FROM data_key").Row(&sealed); errors.Is(err, sql.ErrNoRows) {
		sealed, err = s.makeDataKey()
	}
	if err != nil {
		return err
	}
	ring, err := settleKeyFile(s.keys.path, sealed)
	if err != nil {
		return err
	}
	s.keys.ring.Store(ring)
	s.keys.secrets.opening.Store(&[]cipher.AEAD{ring.secrets})
	return nil
}

func (s *Store) makeDataKey() (sealed []byte, _ error) {
	outer, err := ReadKey(s.keys.path)
	if errors.Is(err, fs.ErrNotExist) {
		outer = newKey()
		if err = outer.Save(s.keys.path); err != nil {
			err = fmt.Errorf("the secrets key: %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	data := newKey()
	sealed = newAEAD(outer[:]).Seal(nil, nil, data[:], nil)
	_, err = s.writer.Insert("data_key", dbx.Params{"sealed": sealed}).Execute()
	return sealed, err
}

// WriteSecretFile replaces a file with one that only its owner can read. The
// file is whole and synced, its name included, on return.
func WriteSecretFile(path string, content []byte) error {
	err := renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)), renameio.IgnoreUmask(), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}
