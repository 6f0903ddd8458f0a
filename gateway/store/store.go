// Package store keeps the gateway's state in an embedded PocketBase.
//
// PocketBase supplies the database, its collections and its migrations. None
// of its HTTP routes are served, since they would go round the policy. There is
// one writer, and every commit is synced before [Store.Write] returns.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/pocketbase/dbx"
	"github.com/pocketbase/pocketbase/core"
	_ "github.com/pocketbase/pocketbase/migrations" // PocketBase's own tables
	"golang.org/x/sync/semaphore"
)

// What a data folder holds.
const (
	Database      = "data.db"
	SegmentFolder = "inputs"
	LockFile      = "lock"
	Restoring     = ".restoring" // where a restore works; until it is gone, the folder is not whole
)

// ErrNotFound reports that nothing is stored under an id.
var ErrNotFound = errors.New("not found")

// Options says where a store is kept. Only Dir is required.
type Options struct {
	Dir     string
	KeyFile string // the key that seals secrets; DIR/secrets.key if empty
	MinFree int64  // the free-space floor in bytes; see [Store.Room]

	// Commit, if set, is called in place of each commit, so that a test can
	// fail one before or after it takes effect, or stall it.
	Commit func(commit func() error) error
	// Sync, if set, is likewise called in place of syncing a file of inputs.
	Sync func(*os.File) error
}

// Store is an open data folder.
type Store struct {
	opts      Options
	lock      *flock.Flock
	app       *core.BaseApp
	reader    *dbx.DB
	writer    *dbx.DB // one connection
	keys      keys
	tokens    tokenIndex
	events    signal
	followers sync.Map // of the *atomic.Int64 in which each keeps its last event
	space     space
	upkeep    *semaphore.Weighted

	secretsVersion atomic.Int64

	writing sync.Mutex // held for a transaction and its OnCommit functions
	segment segment
}

// Open opens a data folder, creating or migrating it if need be. Only one
// process at a time can have it open.
func Open(opts Options) (_ *Store, err error) {
	if opts.Dir, err = filepath.Abs(opts.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(opts.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("creating the data folder: %w", err)
	}
	s := &Store{opts: opts, upkeep: semaphore.NewWeighted(1)}
	if s.lock, err = Lock(opts.Dir); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(opts.Dir, Restoring)); err == nil {
		return nil, errors.Join(fmt.Errorf("a restore into %s was cut short; run remit restore again", opts.Dir), s.lock.Unlock())
	}
	for _, leftover := range []string{snapshotFile, snapshotFile + "-journal"} { // of a crash during a backup
		_ = os.Remove(filepath.Join(opts.Dir, leftover))
	}
	s.app = core.NewBaseApp(core.BaseAppConfig{DataDir: opts.Dir, DBConnect: connect, DataMaxOpenConns: 8, DataMaxIdleConns: 2})
	// No collection has files, and this hook would look for some in the background, even after Close.
	s.app.OnModelAfterDeleteSuccess().Unbind("__pbFilesManagerDelete__")
	s.app.OnModelCreate(core.LogsTableName).BindFunc(forwardLog)
	if err := s.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the data folder %s: %w", opts.Dir, err), s.Close())
	}
	return s, nil
}

// Lock takes a data folder for this process.
func Lock(dir string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, LockFile))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("locking the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("the data folder %s is in use by another remit process", dir)
	}
	return lock, nil
}

// forwardLog writes a line of PocketBase's log to the process's, in place of a table that nobody reads.
func forwardLog(e *core.ModelEvent) error {
	if line, ok := e.Model.(*core.Log); ok {
		slog.Log(e.Context, slog.Level(line.Level), line.Message, "from", "pocketbase", "error", line.Data["error"])
	}
	return nil
}

// Exists reports whether dir holds a store.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, Database))
	return err == nil
}

func (s *Store) start() error {
	if err := s.app.Bootstrap(); err != nil {
		return err
	}
	s.reader, _ = s.app.ConcurrentDB().(*dbx.DB)
	s.writer, _ = s.app.NonconcurrentDB().(*dbx.DB)
	if err := s.migrate(); err != nil {
		return err
	}
	if err := s.unlockKeys(); err != nil {
		return err
	}
	// A crash may have left in the log what a rotation or a pruning was to erase. Someone else's read is no reason not to start.
	_, _ = s.writer.NewQuery("PRAGMA wal_checkpoint(TRUNCATE)").Execute()
	return s.loadTokens()
}

// connect opens a database as PocketBase does, but with synchronous=FULL: under
// its default, a power cut can undo a commit that was reported as done.
func connect(path string) (*dbx.DB, error) {
	// SQLite would make the file, and after it its log, readable by everyone.
	// An existing file is left alone: closing it would drop this process's locks on it.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		f.Close()
	}
	return dbx.Open("sqlite", address(path,
		"busy_timeout(10000)", "journal_mode(WAL)", "journal_size_limit(67108864)", "synchronous(FULL)", "fullfsync(ON)",
		"foreign_keys(ON)", "temp_store(MEMORY)", "cache_size(-2000)", "secure_delete(ON)"))
}

func address(path string, pragmas ...string) string {
	return (&url.URL{Scheme: "file", Path: path, RawQuery: url.Values{"_pragma": pragmas}.Encode()}).String()
}

// Close releases the data folder.
func (s *Store) Close() error {
	err := s.app.OnTerminate().Trigger(&core.TerminateEvent{App: s.app}, func(e *core.TerminateEvent) error {
		return e.App.ResetBootstrapState()
	})
	s.writing.Lock()
	defer s.writing.Unlock()
	return errors.Join(err, s.segment.close(), s.lock.Unlock())
}

// Dir returns the data folder's path.
func (s *Store) Dir() string { return s.opts.Dir }

// Reader returns connections for reading. They see whatever has been committed.
func (s *Store) Reader() *dbx.DB { return s.reader }

// NewID returns a random id of the kind that PocketBase gives its records.
func NewID() string { return core.GenerateDefaultRandomId() }

// notFound turns the database's word for a missing row into ours.
func notFound(err error, what string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%s: %w", what, ErrNotFound)
	}
	return err
}
