package backup_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/gateway/backup"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func archiveOf(t *testing.T, key store.Key, h tar.Header) []byte {
	var file bytes.Buffer
	st.Must(0, backup.Seal(&file, key, func(w io.Writer) error {
		packed := gzip.NewWriter(w)
		archive := tar.NewWriter(packed)
		return errors.Join(archive.WriteHeader(&h), archive.Close(), packed.Close())
	}))(t)
	return file.Bytes()
}

func names(t *testing.T, dir string) string {
	var found []string
	for _, entry := range st.Must(os.ReadDir(dir))(t) {
		found = append(found, entry.Name())
	}
	return strings.Join(found, " ")
}

func exec(t *testing.T, s *store.Store, statement string) {
	t.Helper()
	st.Must(0, s.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec(statement)
		return err
	}))(t)
}

func TestARestoreRefusesWithTheCauseAndLeavesNothing(t *testing.T) {
	t.Parallel()
	g := st.Start(t, server.Options{})
	opts := save(t, g)
	good, key := st.Must(os.ReadFile(opts.File))(t), st.Must(store.ReadKey(opts.KeyFile))(t)
	flipped := slices.Clone(good)
	flipped[len(good)/2] ^= 1
	resummed := flipped[:len(good)-sha256.Size]
	sum := sha256.Sum256(resummed)

	exec(t, g.Gateway.Store, "UPDATE ledger SET record = record || ' ' WHERE id = 1")
	edited := save(t, g)
	exec(t, g.Gateway.Store, "INSERT INTO _migrations VALUES ('remit_9999_future', 1)")
	later := save(t, g)

	for name, c := range map[string]struct {
		file  []byte
		cause string
	}{
		"empty":            {nil, "not a backup"},
		"something else":   {[]byte("agents: []\n"), "not a backup"},
		"cut in its line":  {good[:20], "cut short"},
		"cut by a byte":    {good[:len(good)-1], "cut short"},
		"added to":         {append(slices.Clone(good), '\n'), "damaged"},
		"a flipped bit":    {flipped, "damaged"},
		"altered":          {slices.Concat(resummed, sum[:]), "altered"},
		"a later format":   {bytes.Replace(good, []byte("backup 1"), []byte("backup 2"), 1), "later version"},
		"a later store":    {st.Must(os.ReadFile(later.File))(t), "later version"},
		"an edited ledger": {st.Must(os.ReadFile(edited.File))(t), "record 1 does not match its hash"},
		"another key":      {archiveOf(t, store.Key{1}, tar.Header{Name: "data.db"}), "the key is the wrong one"},
		"no manifest":      {archiveOf(t, key, tar.Header{Name: "data.db"}), "lacks its manifest"},
		"a path upwards":   {archiveOf(t, key, tar.Header{Name: "inputs/../../../escaped"}), "not a file of a data folder"},
		"an absolute path": {archiveOf(t, key, tar.Header{Name: filepath.Join(opts.Dir, "..", "escaped")}), "not a file of a data folder"},
		"a link":           {archiveOf(t, key, tar.Header{Name: "data.db", Typeflag: tar.TypeSymlink, Linkname: "../../key"}), "not a file of a data folder"},
	} {
		write(t, opts.File, c.file)
		_, err := backup.Restore(t.Context(), opts)
		st.Mentions(t, fmt.Sprint(name, ": ", err), c.cause)
		st.Same(t, name+" leaves", names(t, filepath.Dir(opts.Dir)), "backup key")
	}

	edited.AcceptBroken = true
	st.Mentions(t, st.Must(backup.Restore(t.Context(), edited))(t).Problems[0], "record 1")

	write(t, opts.File, good)
	opts.Dir = g.Options.Store.Dir
	_, err := backup.Restore(t.Context(), opts)
	st.Mentions(t, fmt.Sprint(err), "is not empty")
	st.Must(g.Admin.Agents(t.Context()))(t)

	t.Run("one that was killed starts no gateway, and can be done again", func(t *testing.T) {
		opts.Dir, opts.KeyApart = t.TempDir(), true
		st.Must(0, os.MkdirAll(filepath.Join(opts.Dir, store.Restoring, "inputs"), 0o700))(t)
		write(t, filepath.Join(opts.Dir, store.Database), []byte("half"))
		_, err := store.Open(store.Options{Dir: opts.Dir})
		st.Mentions(t, fmt.Sprint(err), "was cut short")
		st.Must(backup.Restore(t.Context(), opts))(t)
		st.Same(t, "the folder", names(t, opts.Dir), "data.db inputs lock")
		st.Same(t, "the mode", st.Must(os.Stat(filepath.Join(opts.Dir, store.Database)))(t).Mode(), fs.FileMode(0o600))
	})
}

func TestOnlyAWholeDownloadIsABackup(t *testing.T) {
	for _, size := range []int{0, 1, 256<<10 - 33, 256<<10 - 32, 256 << 10, 600 << 10} {
		body := bytes.Repeat([]byte{7}, size)
		sum := sha256.Sum256(body)
		whole := slices.Concat(body, sum[:])
		var copied bytes.Buffer
		st.Same(t, "the size", st.Must(wire.CopyBackup(&copied, bytes.NewReader(whole)))(t), int64(len(whole)))
		st.Same(t, "the copy is the same", bytes.Equal(copied.Bytes(), whole), true)
		for _, cut := range []int{1, sha256.Size} {
			_, err := wire.CopyBackup(io.Discard, bytes.NewReader(whole[:len(whole)-cut]))
			st.Same(t, "cut short", err, wire.ErrBackupDamaged)
		}
	}
}
