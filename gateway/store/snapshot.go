package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/dustin/go-humanize"
)

// snapshotFile has its name only while it is being written.
const snapshotFile = "snapshot.tmp"

// ErrInputsLost reports a segment that does not have all that the database says it has.
var ErrInputsLost = errors.New("a file of inputs is missing or cut short")

// Snapshot is the store as it was after one commit.
type Snapshot struct {
	Key   Key // that opens it
	Files []SnapshotFile

	// The ledger's last record.
	Head int64
	Hash []byte
}

// SnapshotFile is one of a snapshot's files.
type SnapshotFile struct {
	Name string // within a data folder
	Size int64
	Open func() (io.ReadCloser, error) // it may go on past Size
}

// Snapshot calls use with a snapshot, and never holds the writer. The database is copied
// first, since the write-ahead log would grow for as long as a slow download was reading it.
func (s *Store) Snapshot(ctx context.Context, use func(*Snapshot) error) error {
	return s.Upkeep(ctx, func() error {
		if err := s.roomForCopy(); err != nil {
			return err
		}
		name := filepath.Join(s.opts.Dir, snapshotFile)
		copied, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		defer copied.Close()
		snapshot, err := s.copyTo(ctx, copied)
		if err := errors.Join(err, os.Remove(name)); err != nil {
			return fmt.Errorf("copying the database: %w", err)
		}
		return use(snapshot)
	})
}

// roomForCopy keeps a backup from taking the disk below the floor, which would stop the agents.
func (s *Store) roomForCopy() error {
	var size uint64
	err := s.reader.NewQuery("SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size").Row(&size)
	if err != nil {
		return err
	}
	free, floor, err := s.freeSpace()
	if err == nil && free < floor+size {
		err = fmt.Errorf("%w: %s is free, and a backup needs %s for a copy of the database, beside the %s that agents' calls need",
			ErrLowSpace, humanize.IBytes(free), humanize.IBytes(size), humanize.IBytes(floor))
	}
	return err
}

func (s *Store) copyTo(ctx context.Context, copied *os.File) (*Snapshot, error) {
	db, err := s.aside("busy_timeout(10000)", "synchronous(OFF)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, "VACUUM INTO ?", copied.Name()); err != nil { // one read transaction, and no free pages
		_ = os.Remove(copied.Name() + "-journal")
		return nil, err
	}
	size, err := copied.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{Key: s.keys.ring.Load().outer, Files: []SnapshotFile{{Database, size, func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(copied, 0, size)), nil
	}}}}
	return snapshot, s.describe(ctx, snapshot, copied.Name())
}

// describe fills in what the copied database says of itself.
func (s *Store) describe(ctx context.Context, snapshot *Snapshot, copied string) error {
	db, err := sql.Open("sqlite", address(copied, "query_only(ON)"))
	if err != nil {
		return err
	}
	defer db.Close()
	var sealed []byte
	err = db.QueryRowContext(ctx, "SELECT id, hash, sealed FROM ledger, data_key ORDER BY id DESC LIMIT 1").Scan(&snapshot.Head, &snapshot.Hash, &sealed)
	if err != nil {
		return err
	}
	if _, err := newAEAD(snapshot.Key[:]).Open(nil, nil, sealed, nil); err != nil {
		return errors.New("a rotation of the secrets key was not finished; restart the gateway")
	}
	rows, err := db.QueryContext(ctx, "SELECT segment, max(start + size) FROM inputs WHERE segment IS NOT NULL GROUP BY segment")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var segment string
		var size int64
		if err := rows.Scan(&segment, &size); err != nil {
			return err
		}
		name := filepath.Join(s.opts.Dir, SegmentFolder, segment)
		if info, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() < size { // later, a download could only break off
			return fmt.Errorf("%w: put it back from a backup, or give up what it lacks with: truncate -s %d %s", ErrInputsLost, size, name)
		}
		snapshot.Files = append(snapshot.Files, SnapshotFile{path.Join(SegmentFolder, segment), size, func() (io.ReadCloser, error) {
			return os.OpenInRoot(filepath.Join(s.opts.Dir, SegmentFolder), segment)
		}})
	}
	return rows.Err()
}
