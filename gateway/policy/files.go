package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/loader/filter"
)

// MaxBundle is the size limit for a bundle's files together.
const MaxBundle = 32 << 20

// ErrTooLarge reports a bundle past [MaxBundle].
var ErrTooLarge = fmt.Errorf("the bundle is larger than the limit of %d MiB", MaxBundle>>20)

// Files is the content of a bundle, by slash-separated path from its root.
type Files map[string][]byte

// Belongs reports whether a file at that path is part of a bundle. Notes,
// hidden files and what editors leave behind are not. A slip such as x.REGO or
// data.yaml.txt is, so that testing the bundle can point it out.
func Belongs(name string) bool {
	if name == bundle.ManifestExt {
		return true
	}
	if strings.HasPrefix(name, ".") || strings.Contains(name, "/.") {
		return false
	}
	return slices.Contains([]string{".rego", ".json", ".yaml", ".yml"}, path.Ext(strings.TrimSuffix(strings.ToLower(name), ".txt")))
}

// ReadFS reads the bundle in a folder, following symbolic links.
func ReadFS(folder fs.FS) (Files, error) {
	files, size := Files{}, int64(0)
	var visit fs.WalkDirFunc
	visit = func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(path.Base(name), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir(), hidden && !Belongs(name):
			return nil
		}
		info, err := fs.Stat(folder, name)
		switch {
		case err != nil:
			return err
		case info.IsDir(): // a link, which the walk would not enter; the system ends a loop of them
			return fs.WalkDir(folder, name, visit)
		case !Belongs(name):
			return nil
		}
		if size += info.Size(); size > MaxBundle {
			return ErrTooLarge
		}
		files[name], err = fs.ReadFile(folder, name)
		return err
	}
	return files, fs.WalkDir(folder, ".", visit)
}

// Paths returns the files' paths in order.
func (f Files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

// Digest returns the bundle's revision: the SHA-256 of the lines that
// sha256sum prints for its files, in order of path.
func (f Files) Digest() string {
	var listing []byte
	for _, name := range f.Paths() {
		listing = fmt.Appendf(listing, "%x  %s\n", sha256.Sum256(f[name]), name)
	}
	sum := sha256.Sum256(listing)
	return hex.EncodeToString(sum[:])
}

// Loader presents the files to OPA's bundle reader.
func (f Files) Loader() bundle.DirectoryLoader { return &loader{files: f, unread: f.Paths()} }

type loader struct {
	files  Files
	unread []string
}

func (l *loader) NextFile() (*bundle.Descriptor, error) {
	if len(l.unread) == 0 {
		return nil, io.EOF
	}
	name := l.unread[0]
	l.unread = l.unread[1:]
	return bundle.NewDescriptor(name, name, bytes.NewReader(l.files[name])), nil
}

func (l *loader) WithFilter(filter.LoaderFilter) bundle.DirectoryLoader   { return l }
func (l *loader) WithPathFormat(bundle.PathFormat) bundle.DirectoryLoader { return l }
func (l *loader) WithSizeLimitBytes(int64) bundle.DirectoryLoader         { return l }
func (l *loader) WithFollowSymlinks(bool) bundle.DirectoryLoader          { return l }
