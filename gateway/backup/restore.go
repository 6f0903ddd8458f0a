package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"remit/gateway/roster"
	"remit/gateway/store"
)

// RestoreOptions says what to restore, and where.
type RestoreOptions struct {
	File, Dir, KeyFile string

	KeyApart     bool // leave the key out of the folder
	AcceptBroken bool // go on although the ledger does not verify
}

// Restored says what a restore made.
type Restored struct {
	Epoch string `json:"id"`
	roster.Freeze
	Unknown  int      `json:"unknown"` // held calls that were pending
	Problems []string `json:"problems,omitempty"`
}

// Restore makes a frozen gateway's data folder. It works in a folder within that one,
// which is the last thing to go: until then no gateway starts there, and another
// restore clears away what this one left.
func Restore(ctx context.Context, opts RestoreOptions) (_ *Restored, err error) {
	key, err := store.ReadKey(opts.KeyFile)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(opts.File)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	target := &target{RestoreOptions: opts, stage: filepath.Join(opts.Dir, store.Restoring)}
	if err := target.checkEmpty(); err != nil {
		return nil, err
	}
	archive, err := unseal(f, key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", opts.File, err)
	}
	var restored *Restored
	err = target.fill(func() error {
		m, err := unpack(ctx, archive, target.stage)
		if err == nil {
			restored, err = freeze(ctx, store.Options{Dir: target.stage, KeyFile: opts.KeyFile}, m, opts.AcceptBroken)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", opts.File, err)
		}
		return target.moveIn(key)
	})
	return restored, err
}

// A target is the folder that is being restored into.
type target struct {
	RestoreOptions
	stage string
}

// brought are the names that a restore brings to the folder.
var brought = []string{store.KeyFile, store.SegmentFolder, store.Database}

// isGiven reports whether a name in the folder is the key or the backup itself.
func (t *target) isGiven(name string) bool {
	found, _ := os.Stat(filepath.Join(t.Dir, name))
	return slices.ContainsFunc([]string{t.KeyFile, t.File}, func(path string) bool {
		given, _ := os.Stat(path)
		return os.SameFile(found, given)
	})
}

func (t *target) checkEmpty() error {
	entries, err := os.ReadDir(t.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, notCutShort := os.Stat(t.stage)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == store.LockFile, name == "lost+found", t.isGiven(name):
		case notCutShort == nil && (name == store.Restoring || slices.Contains(brought, name)):
		default:
			return fmt.Errorf("%s is not empty: it has %s; restore into a new folder", t.Dir, name)
		}
	}
	return nil
}

// fill runs work with the folder locked, and takes back all that it did if it fails.
func (t *target) fill(work func() error) (err error) {
	_, absent := os.Stat(t.Dir)
	if err := os.MkdirAll(t.Dir, 0o700); err != nil {
		return err
	}
	lock, err := store.Lock(t.Dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := t.checkEmpty(); err != nil { // again, now that no gateway can start there
		return err
	}
	if err = errors.Join(t.clear(), os.Mkdir(t.stage, 0o700), store.SyncFolder(t.Dir)); err == nil {
		err = work()
	}
	if err == nil {
		return errors.Join(os.RemoveAll(t.stage), store.SyncFolder(t.Dir), store.SyncFolder(filepath.Join(t.Dir, "..")))
	}
	if err = errors.Join(err, t.clear(), os.Remove(lock.Path())); absent != nil {
		err = errors.Join(err, os.Remove(t.Dir))
	}
	return err
}

func (t *target) clear() error {
	for _, name := range brought {
		if t.isGiven(name) {
			continue
		}
		if err := os.RemoveAll(filepath.Join(t.Dir, name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(t.stage)
}

func (t *target) moveIn(key store.Key) error {
	if _, err := os.Stat(filepath.Join(t.stage, store.Database+"-wal")); err == nil {
		return errors.New("the database was not closed cleanly; is the disk full?")
	}
	if err := key.Save(filepath.Join(t.stage, store.KeyFile)); err != nil {
		return err
	}
	for _, name := range brought {
		if name == store.KeyFile && (t.KeyApart || t.isGiven(name)) {
			continue
		}
		if err := os.Rename(filepath.Join(t.stage, name), filepath.Join(t.Dir, name)); err != nil {
			return err
		}
	}
	return store.SyncFolder(t.Dir)
}
