package store

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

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

// NewPayload readies content for [Tx.Put], so that the writer need not wait for that.
func NewPayload(content []byte) Payload {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(content) // a bytes.Buffer takes everything
	_ = w.Close()
	return Payload{Digest(content), packed.Bytes()}
}

// Put stores payloads.
func (tx *Tx) Put(payloads ...Payload) error {
	for _, p := range payloads {
		if _, err := tx.SQL.Exec("INSERT OR IGNORE INTO payloads (digest, body) VALUES (?, ?)", p.Digest, p.packed); err != nil {
			return err
		}
	}
	return nil
}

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
