package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync/atomic"
	"time"

	"remit/gateway/policy"
)

const (
	lookInterval = 100 * time.Millisecond
	// rereadInterval bounds how long an edit can hide by keeping a file's size and time.
	rereadInterval = time.Second
)

// A disk is a folder or an archive file. Nothing makes a change to one atomic,
// and half a file may well parse, so it counts only once two looks agree.
type disk struct {
	path    string
	load    func(path string, seen *stamps) (policy.Files, error)
	settled atomic.Pointer[look]
}

// A look is one reading of a disk.
type look struct {
	snapshot
	seen stamps
	at   time.Time
}

func (d *disk) read(ctx context.Context, _ snapshot) snapshot {
	settled := d.settled.Load()
	if settled != nil && time.Since(settled.at) < rereadInterval && settled.seen.current() {
		return settled.snapshot
	}
	var previous *look
	for {
		next := d.look()
		if next.confirms(previous) || settled != nil && next.equal(settled.snapshot) {
			d.settled.Store(next)
			return next.snapshot
		}
		previous = next
		if err := sleep(ctx, lookInterval); err != nil {
			return snapshot{err: fmt.Errorf("waiting for the files to stop changing: %w", err)}
		}
	}
}

// confirms reports whether nothing happened between two looks. Equal content
// would not show that: two saves can each be caught with the file empty or gone.
func (l *look) confirms(previous *look) bool {
	return previous != nil && l.equal(previous.snapshot) && l.seen.equal(previous.seen)
}

func (d *disk) look() *look {
	l := &look{at: time.Now()}
	l.seen.add(d.path)
	// Resolved once, so that a link that is swapped meanwhile cannot split the reading.
	target, err := filepath.EvalSymlinks(d.path)
	if err == nil {
		l.files, err = d.load(target, &l.seen)
	}
	if err != nil {
		l.snapshot = snapshot{err: err}
	}
	return l
}

func loadFolder(path string, seen *stamps) (policy.Files, error) {
	folder := stampedFS{root: path, seen: seen}
	files, err := policy.ReadFS(folder)
	if err != nil {
		return nil, err
	}
	switch info, err := fs.Stat(folder, signatureFile); {
	case errors.Is(err, fs.ErrNotExist):
		return files, nil
	case err != nil:
		return nil, err
	case info.Size() > maxSignature:
		return nil, policy.ErrTooLarge
	}
	files[signatureFile], err = fs.ReadFile(folder, signatureFile)
	return files, err
}

func loadArchive(path string, seen *stamps) (policy.Files, error) {
	file, err := stampedFS{root: filepath.Dir(path), seen: seen}.Open(filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return unpack(file)
}
