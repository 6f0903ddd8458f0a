package store

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"sync"

	"github.com/pocketbase/dbx"
)

// Payload is content that is stored once, under its digest: a bundle, a
// roster, a tool's definition, or a held call's arguments or result.
type Payload struct {
	Digest string
	packed []byte
}

// Digest returns the SHA-256 of content in hexadecimal.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// A new compressor is over a megabyte, and most payloads are a few hundred bytes.
var packers = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed) // it fails only for an unknown level
	return w
}}

// NewPayload readies content for [Tx.Put], so that the writer need not wait for that.
func NewPayload(content []byte) Payload {
	var packed bytes.Buffer
	w := packers.Get().(*gzip.Writer) //nolint:errcheck // the pool holds nothing else
	defer packers.Put(w)
	defer w.Reset(io.Discard) // so that the pool does not keep the content
	w.Reset(&packed)
	_, _ = w.Write(content) // a bytes.Buffer takes everything
	_ = w.Close()
	return Payload{Digest(content), packed.Bytes()}
}

// Put stores payloads for good.
func (tx *Tx) Put(payloads ...Payload) error { return tx.PutFor("", payloads...) }

// PutFor stores payloads until their owner releases them.
func (tx *Tx) PutFor(owner string, payloads ...Payload) error {
	for _, p := range payloads {
		if _, err := tx.SQL.Exec("INSERT OR IGNORE INTO payloads (digest, body) VALUES (?, ?)", p.Digest, p.packed); err != nil {
			return err
		}
		if err := tx.Use(owner, p.Digest); err != nil {
			return err
		}
	}
	return nil
}

// Use keeps a payload that is stored already, until that owner too releases it.
func (tx *Tx) Use(owner, digest string) error {
	_, err := tx.SQL.Exec("INSERT OR IGNORE INTO payload_uses (owner, digest) SELECT ?, digest FROM payloads WHERE digest = ?", owner, digest)
	return err
}

// Release ends an owner's uses, and deletes the payloads that nobody else has.
func (tx *Tx) Release(owner string) error {
	if owner == "" {
		return nil
	}
	_, err := tx.SQL.Exec(`DELETE FROM payloads WHERE digest IN (SELECT digest FROM payload_uses u WHERE owner = ?1
		AND NOT EXISTS (SELECT 1 FROM payload_uses WHERE digest = u.digest AND owner <> ?1))`, owner)
	if err == nil {
		_, err = tx.SQL.Exec("DELETE FROM payload_uses WHERE owner = ?", owner)
	}
	return err
}

// CallOwner and a decision's id name the owner of the result that is kept for a repeat of that call.
const CallOwner = "call:"

// Payload returns the content with that digest. Content that someone has
// changed in the database is an error.
func (s *Store) Payload(digest string) ([]byte, error) {
	var packed []byte
	if err := s.reader.Select("body").From("payloads").Where(dbx.HashExp{"digest": digest}).Row(&packed); err != nil {
		return nil, notFound(err, "payload "+digest)
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		if content, err := io.ReadAll(r); err == nil && Digest(content) == digest {
			return content, nil
		}
	}
	return nil, fmt.Errorf("payload %s does not match its digest", digest)
}
