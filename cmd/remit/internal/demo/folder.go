package demo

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

	"remit/gateway/policy/check"
	"remit/gateway/store"
)

// What the demo keeps beside the gateway's own files.
const (
	stateFile   = "demo.json" // written first, so it marks the folder as a demo's
	lockFile    = "demo.lock"
	standinFile = "standin.json"
	trackerFile = "tracker.json"
	policyDir   = "policy"
)

// A folder is a demo's data folder, which this process has to itself.
type folder struct {
	state

	dir  string
	lock *flock.Flock
}

type state struct {
	Loaded       bool     `json:"loaded"`
	TrackerToken string   `json:"tracker_token"`
	Addresses    []string `json:"addresses"` // that the sample systems have had, the latest first
}

func openFolder(dir string) (*folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir}
	if err := f.checkOwner(); err != nil {
		return nil, fmt.Errorf("%w; give --data another folder", err)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data folder: %w", err)
	}
	f.lock = flock.New(f.path(lockFile))
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another demo is running on %s; for a second one, give --data another folder", dir)
	}
	if err := f.read(); err != nil {
		return nil, errors.Join(fmt.Errorf("%w; to start afresh, delete %s", err, dir), f.close())
	}
	return f, nil
}

// checkOwner refuses a folder in which the demo would change someone else's data.
func (f *folder) checkOwner() error {
	if !missing(f.path(stateFile)) {
		return nil
	}
	if store.Exists(f.dir) {
		return fmt.Errorf("%s holds a real gateway's data, and the demo keeps out of it", f.dir)
	}
	for _, name := range []string{standinFile, trackerFile} {
		if !missing(f.path(name)) {
			return fmt.Errorf("the demo would overwrite %s, which it did not make", f.path(name))
		}
	}
	return nil
}

func (f *folder) read() error {
	if missing(f.path(stateFile)) {
		f.TrackerToken = rand.Text()
		return f.save()
	}
	if err := readJSON(f.path(stateFile), &f.state); err != nil {
		return err
	}
	if f.Loaded && (!store.Exists(f.dir) || missing(f.path(standinFile)) || missing(f.path(trackerFile))) {
		return errors.New("some of the demo's files are gone")
	}
	return nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }
func (f *folder) save() error             { return writeJSON(f.path(stateFile), f.state) }
func (f *folder) close() error            { return f.lock.Unlock() }

// initPolicy makes the policy folder, whole or not at all, unless there is one.
func (f *folder) initPolicy() error {
	if !missing(f.path(policyDir)) {
		return nil
	}
	draft := f.path(".policy.new")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	site, err := fs.Sub(sample, "sample/site")
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(draft, "site"), site); err != nil { // in place of Init's example
		return err
	}
	if _, err := check.Init(draft, check.InitOptions{}); err != nil {
		return err
	}
	return os.Rename(draft, f.path(policyDir))
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

func writeJSON[T any](path string, value T) error {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}
