package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// The runner's own files in the sandbox folder. No sandbox's name begins with a dot.
const (
	recordFile = ".machine.json"
	lockFile   = ".lock"
)

// A folder is where the sandboxes are. One process has it at a time, and it is not made until it is needed.
type folder struct {
	dir  string
	lock *flock.Flock // nil until it is open
	record
}

// A record is stored, so fields are only ever added.
type record struct {
	Key      string            `json:"key"`      // see [wire.SandboxReport.Machine]
	Gateways map[string]string `json:"gateways"` // for which each task's sandbox was made
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) exists() bool {
	_, err := os.Stat(f.path(recordFile))
	return f.dir != "" && err == nil
}

// open takes the folder for this process, and makes it if it is new.
func (f *folder) open() error {
	if f.lock != nil {
		return nil
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return fmt.Errorf("making the sandbox folder: %w", err)
	}
	lock := flock.New(f.path(lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("locking the sandbox folder: %w", err)
	} else if !locked {
		return fmt.Errorf("another runner is using the sandbox folder %s; give each a --sandbox-dir of its own", f.dir)
	}
	if err := f.load(); err != nil {
		f.record = record{}
		return errors.Join(fmt.Errorf("the record in %s: %w", f.path(recordFile), err), lock.Close())
	}
	f.lock = lock
	return nil
}

func (f *folder) load() error {
	f.record = record{Key: rand.Text(), Gateways: map[string]string{}}
	text, err := os.ReadFile(f.path(recordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return f.save()
	} else if err != nil {
		return err
	}
	return json.Unmarshal(text, &f.record)
}

func (f *folder) save() error {
	text, err := json.Marshal(f.record, json.Deterministic(true))
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(f.dir, 0o700), renameio.WriteFile(f.path(recordFile), text, 0o600, renameio.WithTempDir(f.dir)))
}

func (f *folder) close() {
	if f.lock != nil {
		_ = f.lock.Close() // nothing was written to it
	}
}
