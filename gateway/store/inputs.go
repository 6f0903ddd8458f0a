package store

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A decision's input is kept apart from the ledger's chain, which holds only
// its digest. A small one is a row. A large one would cost SQLite several
// copies and dozens of system calls, so it is appended to a segment file, which
// is synced before the row that points into it commits. Either way it lacks its
// setting, the roster's facts that it opens with, which all such inputs share.
const (
	maxInRow   = 8 << 10
	maxSegment = 256 << 20
)

// InputColumns selects a [StoredInput] from the table inputs.
const InputColumns = "(SELECT opening FROM settings s WHERE s.id = setting), body, segment, start, size"

// StoredInput is an input, or where to find it. It is zero if the input was removed.
type StoredInput struct {
	Setting     []byte
	Body        []byte
	Segment     sql.NullString
	Start, Size sql.NullInt64
}

// Place readies an input, less its setting, for its row, moving it to a segment if it is large.
func (tx *Tx) Place(input []byte) (StoredInput, error) {
	if len(input) <= maxInRow {
		return StoredInput{Body: input}, nil
	}
	s := &tx.store.segment
	if s.file == nil || s.size >= maxSegment {
		if err := tx.store.startSegment(); err != nil {
			return StoredInput{}, err
		}
	}
	start := s.size
	if _, err := s.file.WriteAt(input, start); err != nil {
		return StoredInput{}, errors.Join(err, s.close())
	}
	s.size, s.unsynced = start+int64(len(input)), true
	return StoredInput{
		Segment: sql.NullString{String: filepath.Base(s.file.Name()), Valid: true},
		Start:   sql.NullInt64{Int64: start, Valid: true},
		Size:    sql.NullInt64{Int64: int64(len(input)), Valid: true},
	}, nil
}

// Input returns an input's bytes, or nil if it was removed.
func (s *Store) Input(stored StoredInput) ([]byte, error) {
	if !stored.Segment.Valid {
		return append(stored.Setting, stored.Body...), nil
	}
	f, err := os.OpenInRoot(filepath.Join(s.opts.Dir, SegmentFolder), stored.Segment.String)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	input := make([]byte, int64(len(stored.Setting))+min(max(stored.Size.Int64, 0), maxSegment))
	if _, err := f.ReadAt(input[copy(input, stored.Setting):], stored.Start.Int64); err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.Name(), err)
	}
	return input, nil
}

// segment is the file being appended to, and is guarded by Store.writing. One
// is never reopened, after a failure or a restart, so a torn end harms nothing.
type segment struct {
	file     *os.File
	size     int64
	unsynced bool
}

func (s *Store) startSegment() error {
	folder := filepath.Join(s.opts.Dir, SegmentFolder)
	if err := errors.Join(s.syncSegment(), s.segment.close(), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(folder, NewID()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	s.segment.file = f
	if err := errors.Join(SyncFolder(folder), SyncFolder(s.opts.Dir)); err != nil {
		return errors.Join(err, s.segment.close())
	}
	return nil
}

func (s *Store) syncSegment() error {
	if !s.segment.unsynced {
		return nil
	}
	sync := (*os.File).Sync
	if s.opts.Sync != nil {
		sync = s.opts.Sync
	}
	if err := sync(s.segment.file); err != nil {
		return errors.Join(err, s.segment.close()) // a second sync could succeed with the data lost
	}
	s.segment.unsynced = false
	uncache(s.segment.file)
	return nil
}

func (s *segment) close() (err error) {
	if s.file != nil {
		err = s.file.Close()
	}
	*s = segment{}
	return err
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
