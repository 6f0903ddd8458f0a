package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Upkeep runs work once no backup, rotation or erasure is under way, and keeps them waiting meanwhile.
func (s *Store) Upkeep(ctx context.Context, work func() error) error {
	if err := s.upkeep.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.upkeep.Release(1)
	return work()
}

// RemoveInputs deletes the inputs with ids in a range. Those in segments are scraps until [Store.Erase].
func (tx *Tx) RemoveInputs(first, last int64) error {
	_, err := tx.SQL.Exec("INSERT INTO scraps (segment, start, size) SELECT segment, start, size FROM inputs NOT INDEXED WHERE id BETWEEN ? AND ? AND segment IS NOT NULL", first, last)
	if err == nil {
		_, err = tx.SQL.Exec("DELETE FROM inputs WHERE id BETWEEN ? AND ?", first, last)
	}
	return err
}

// Erase clears what has been deleted out of the files. SQLite overwrites it in
// the database; that leaves the write-ahead log and the segments.
func (s *Store) Erase(ctx context.Context) error {
	return s.Upkeep(ctx, func() error {
		var last int64
		if err := s.reader.NewQuery("SELECT coalesce(max(id), 0) FROM scraps").Row(&last); err != nil {
			return err
		}
		// Once the log is empty, no reader is left who still sees a row that points to these scraps.
		err := s.emptyLog(ctx)
		for more := last > 0; more && err == nil; {
			more, err = s.eraseScraps(ctx, last)
		}
		return err
	})
}

// emptyLog moves the write-ahead log into the database and cuts it to nothing. It
// holds the writer only for the last few pages, and gives way if a reader is in the way.
func (s *Store) emptyLog(ctx context.Context) error {
	db, err := s.aside("busy_timeout(5)", "synchronous(FULL)", "fullfsync(ON)")
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = backoff.Retry(ctx, func() (busy bool, err error) {
		var frames, moved int
		if _, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)"); err != nil {
			return false, err
		}
		s.writing.Lock()
		defer s.writing.Unlock()
		if err = db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &moved); err == nil && busy {
			err = errors.New("a long read keeps the write-ahead log in use")
		}
		return busy, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
	return err
}

// aside opens a connection to the database that takes nothing from the readers or the writer.
func (s *Store) aside(pragmas ...string) (*sql.DB, error) {
	return sql.Open("sqlite", address(filepath.Join(s.opts.Dir, Database), pragmas...))
}

type scrap struct {
	ID, Start, Size int64
	Segment         string
}

// eraseScraps erases a few megabytes, or a whole segment if no input is left in it.
func (s *Store) eraseScraps(ctx context.Context, last int64) (more bool, _ error) {
	const atOnce = 4 << 20
	var scraps []scrap
	if err := s.reader.NewQuery("SELECT * FROM scraps ORDER BY id LIMIT 256").WithContext(ctx).All(&scraps); err != nil {
		return false, err
	}
	n := 0
	for size := int64(0); n < len(scraps) && scraps[n].ID <= last && scraps[n].Segment == scraps[0].Segment && size < atOnce; n++ {
		size += scraps[n].Size
	}
	if n == 0 {
		return false, nil
	}
	if err := s.eraseFrom(scraps[0].Segment, scraps[:n], last); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return true, s.Write(func(tx *Tx) error {
		_, err := tx.SQL.Exec("DELETE FROM scraps WHERE id <= ?", scraps[n-1].ID)
		return err
	})
}

func (s *Store) eraseFrom(name string, scraps []scrap, last int64) error {
	folder, err := os.OpenRoot(filepath.Join(s.opts.Dir, SegmentFolder))
	if err != nil {
		return err
	}
	defer folder.Close()
	switch spent, err := s.closeIfSpent(name, last); {
	case err != nil:
		return err
	case spent:
		return errors.Join(folder.Remove(name), SyncFolder(folder.Name()))
	}
	f, err := folder.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	zeros := make([]byte, 64<<10)
	for _, scrap := range scraps {
		for done := int64(0); done < scrap.Size && err == nil; done += int64(len(zeros)) {
			_, err = f.WriteAt(zeros[:min(scrap.Size-done, int64(len(zeros)))], scrap.Start+done)
		}
	}
	return errors.Join(err, f.Sync(), f.Close())
}

// closeIfSpent reports whether nobody can need a segment, and if so sees that nothing is added to it.
func (s *Store) closeIfSpent(name string, last int64) (spent bool, _ error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	const query = "SELECT NOT EXISTS (SELECT 1 FROM inputs WHERE segment = ?1) AND NOT EXISTS (SELECT 1 FROM scraps WHERE id > ?2 AND segment = ?1)"
	err := s.writer.DB().QueryRow(query, name, last).Scan(&spent)
	if spent && s.segment.file != nil && filepath.Base(s.segment.file.Name()) == name {
		err = s.segment.close()
	}
	return spent, err
}
