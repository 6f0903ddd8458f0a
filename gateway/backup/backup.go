// Package backup writes a running gateway's state to one file, and makes a data folder of such a file.
//
// A backup is a line that names its format and its key, then a gzipped tar archive
// in the age format, with the secrets key as the passphrase, and last the SHA-256 of
// all that. So a download can be checked without the key, and a wrong key is not taken for damage.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"filippo.io/age"
	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/store"
	"remit/gateway/wire"
)

const (
	format       = 1
	firstLine    = "remit-backup %d key %s\n"
	manifestName = "manifest.json"

	// The passphrase has 256 random bits, so there is nothing to gain by making it slow to try.
	workFactor = 10
)

// A manifest is the archive's first file.
type manifest struct {
	Time       time.Time `json:"time"`
	Checkpoint string    `json:"checkpoint"` // of its last record
}

func passphrase(key store.Key) string { return hex.EncodeToString(key[:]) }

// Write writes a backup to what begin returns, which is called once there is a snapshot.
func Write(ctx context.Context, g *gateway.Gateway, begin func(wire.Backup) io.Writer) (b wire.Backup, _ error) {
	_ = g.Flush() // without the last outcomes, it is still worth having
	err := g.Store.Snapshot(ctx, func(s *store.Snapshot) error {
		head := ledger.Head{ID: ledger.ID(s.Head)}
		copy(head.Hash[:], s.Hash)
		checkpoint, err := g.Ledger.SignHead(head)
		if err != nil {
			return err
		}
		b = wire.Backup{ID: head.ID.String(), Time: g.Now(), Key: s.Key.ID()}
		return seal(begin(b), s.Key, func(w io.Writer) error { return pack(w, manifest{b.Time, checkpoint}, s.Files) })
	})
	return b, err
}

func seal(w io.Writer, key store.Key, content func(io.Writer) error) error {
	recipient, err := age.NewScryptRecipient(passphrase(key))
	if err != nil {
		return err
	}
	recipient.SetWorkFactor(workFactor)
	sum := sha256.New()
	summed := io.MultiWriter(w, sum)
	if _, err := fmt.Fprintf(summed, firstLine, format, key.ID()); err != nil {
		return err
	}
	sealed, err := age.Encrypt(summed, recipient)
	if err != nil {
		return err
	}
	if err := content(sealed); err != nil {
		return err // with no checksum, so that what was written cannot pass for a backup
	}
	if err := sealed.Close(); err != nil {
		return err
	}
	_, err = w.Write(sum.Sum(nil))
	return err
}

func pack(w io.Writer, m manifest, files []store.SnapshotFile) error {
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is a valid one
	archive := tar.NewWriter(packed)
	add := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: m.Time})
	}
	described, err := json.Marshal(m)
	if err = errors.Join(err, add(manifestName, int64(len(described)))); err == nil {
		_, err = archive.Write(described)
	}
	if err != nil {
		return err
	}
	for _, file := range files {
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err = add(file.Name, file.Size); err == nil {
			_, err = io.CopyN(archive, content, file.Size)
		}
		if err := errors.Join(err, content.Close()); err != nil {
			return fmt.Errorf("backing up %s: %w", file.Name, err)
		}
	}
	return errors.Join(archive.Close(), packed.Close())
}
