package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"filippo.io/age"
	"github.com/go-json-experiment/json"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// unseal returns the archive in a backup, having checked all that can be without unpacking it.
func unseal(f *os.File, key store.Key) (io.Reader, error) {
	var version int
	var keyID string
	line, err := bufio.NewReader(io.NewSectionReader(f, 0, 256)).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if n, _ := fmt.Sscanf(line, firstLine, &version, &keyID); n == 0 {
		return nil, errors.New("it is not a backup that remit backup wrote")
	} else if version > format {
		return nil, fmt.Errorf("it was written by a later version of Remit (backup format %d); use that version", version)
	}
	size, err := wire.CopyBackup(io.Discard, f)
	if err != nil {
		return nil, err
	}
	if keyID != key.ID() {
		return nil, fmt.Errorf("the key is the wrong one: its id is %s, and the backup needs %.16q, the secrets key of the time when it was made", key.ID(), keyID)
	}
	identity, err := age.NewScryptIdentity(passphrase(key))
	if err != nil {
		return nil, err
	}
	identity.SetMaxWorkFactor(workFactor)
	opened, err := age.Decrypt(io.NewSectionReader(f, int64(len(line)), size-int64(len(line))-sha256.Size), identity)
	if err == nil {
		opened, err = gzip.NewReader(opened)
	}
	if err != nil {
		return nil, fmt.Errorf("it has been altered: %w", err)
	}
	return opened, nil
}

// ours matches the files that a backup has, and so nothing outside the folder.
var ours = regexp.MustCompile(`^(` + regexp.QuoteMeta(store.Database) + `|` + store.SegmentFolder + `/[a-z0-9]+)$`)

// unpack writes an archive's files into an empty folder.
func unpack(ctx context.Context, r io.Reader, dir string) (m manifest, _ error) {
	if err := os.Mkdir(filepath.Join(dir, store.SegmentFolder), 0o700); err != nil {
		return m, err
	}
	for archive := tar.NewReader(r); ctx.Err() == nil; {
		switch h, err := archive.Next(); {
		case errors.Is(err, io.EOF):
			if _, err := io.Copy(io.Discard, r); err != nil { // the seal's last part is checked at its end
				return m, fmt.Errorf("it has been altered: %w", err)
			} else if m.Checkpoint == "" || !store.Exists(dir) {
				return m, errors.New("it lacks its manifest or its database")
			}
			return m, store.SyncFolder(filepath.Join(dir, store.SegmentFolder))
		case err != nil:
			return m, fmt.Errorf("it has been altered: %w", err)
		case h.Name == manifestName:
			if err := json.UnmarshalRead(io.LimitReader(archive, 1<<20), &m); err != nil {
				return m, fmt.Errorf("its manifest is damaged: %w", err)
			}
		case h.Typeflag != tar.TypeReg || !ours.MatchString(h.Name):
			return m, fmt.Errorf("it has %.100q, which is not a file of a data folder", h.Name)
		default:
			if err := extract(archive, filepath.Join(dir, h.Name)); err != nil {
				return m, fmt.Errorf("unpacking %s: %w", h.Name, err)
			}
		}
	}
	return m, ctx.Err()
}

func extract(content io.Reader, path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Sync(), f.Close())
}
