package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A stamp is how a path looked just before it was read.
type stamp struct {
	path string
	info fs.FileInfo // nil if nothing was there
}

func (s stamp) equal(t stamp) bool {
	if s.info == nil || t.info == nil {
		return s.info == t.info
	}
	return os.SameFile(s.info, t.info) && s.info.Size() == t.info.Size() &&
		s.info.Mode() == t.info.Mode() && s.info.ModTime().Equal(t.info.ModTime())
}

func (s stamp) current() bool {
	stat := os.Stat
	if s.info != nil && s.info.Mode()&fs.ModeSymlink != 0 {
		stat = os.Lstat
	}
	info, _ := stat(s.path) // nil on error
	return s.equal(stamp{s.path, info})
}

// stamps tell whether a reading is out of date, for one system call a file.
type stamps []stamp

func (s *stamps) add(path string) fs.FileInfo {
	info, _ := os.Stat(path) // the read that follows reports the error
	*s = append(*s, stamp{path, info})
	return info
}

func (s stamps) current() bool {
	return !slices.ContainsFunc(s, func(one stamp) bool { return !one.current() })
}

func (s stamps) equal(t stamps) bool { return slices.EqualFunc(s, t, stamp.equal) }

// A stampedFS is a folder that stamps whatever is read from it.
type stampedFS struct {
	root string
	seen *stamps
}

func (f stampedFS) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

func (f stampedFS) Stat(name string) (fs.FileInfo, error) { return os.Stat(f.path(name)) }

func (f stampedFS) Open(name string) (fs.File, error) {
	if info := f.seen.add(f.path(name)); info != nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name) // opening a pipe would block
	}
	return os.Open(f.path(name))
}

// ReadDir also stamps the links in a folder, hidden ones too: swapping
// Kubernetes' ..data changes every file at once, perhaps between two reads.
func (f stampedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	dir := f.path(name)
	f.seen.add(dir)
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			info, _ := entry.Info() // nil if it has gone already
			*f.seen = append(*f.seen, stamp{filepath.Join(dir, entry.Name()), info})
		}
	}
	return entries, err
}
