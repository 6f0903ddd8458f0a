package files

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-json-experiment/json"
)

// unpack makes a folder of the line with an origin and the tar.gz on stdin, and
// counts its files. The folder appears whole or not at all.
func (w workspace) unpack(folder string, stdin io.Reader) (int, error) {
	if !w.isFree(folder) {
		return 0, fmt.Errorf("%q is in use, and nothing is unpacked over it; name a new folder", folder)
	}
	input := bufio.NewReader(stdin)
	var origin Origin
	line, err := input.ReadSlice('\n')
	if err := errors.Join(err, json.Unmarshal(line, &origin)); err != nil {
		return 0, err
	}
	draft := ".checkout-" + rand.Text()
	if err := w.Mkdir(draft, 0o755); err != nil {
		return 0, err
	}
	defer w.RemoveAll(draft) //nolint:errcheck // it is gone if all went well
	count, err := w.fill(draft, origin, input)
	if err != nil {
		return 0, err
	}
	if info, err := w.Lstat(folder); err == nil && info.IsDir() {
		_ = w.Remove(folder) // only if it is still empty; otherwise renaming fails
	}
	return count, errors.Join(w.MkdirAll(path.Dir(folder), 0o755), w.Rename(draft, folder))
}

// isFree reports whether there is nothing at a path, or only an empty folder.
func (w workspace) isFree(folder string) bool {
	info, err := w.Lstat(folder)
	if err != nil || !info.IsDir() || folder == "." {
		return errors.Is(err, fs.ErrNotExist)
	}
	entries, err := fs.ReadDir(w.FS(), folder)
	return err == nil && len(entries) == 0
}

func (w workspace) fill(folder string, origin Origin, archive io.Reader) (int, error) {
	in, err := w.folder(folder)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	u := &unpacking{workspace: in, links: map[string]string{}}
	if u.baseline, err = newBaseline(folder); err != nil {
		return 0, err
	}
	if err := u.all(archive); err != nil {
		return 0, fmt.Errorf("the archive cannot be unpacked: %w", err)
	}
	if err := u.baseline.commit(origin); err != nil {
		return 0, fmt.Errorf("making the baseline commit: %w", err)
	}
	return len(u.baseline.versions), in.keep(record{Origin: origin, Baseline: u.baseline.versions})
}

type unpacking struct {
	workspace
	baseline *baseline
	links    map[string]string // made last, so that nothing is written through one
	entries  int
	size     int64
}

func (u *unpacking) all(archive io.Reader) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = u.entry(header, entries)
		}
		if err != nil {
			return err
		}
	}
	const maxPadding = 1 << 20
	if _, err := io.Copy(io.Discard, io.LimitReader(unzipped, maxPadding)); err != nil { // the checksum is at the end
		return err
	}
	for name, target := range u.links {
		if err := u.Symlink(target, name); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacking) entry(h *tar.Header, content io.Reader) error {
	_, name, _ := strings.Cut(strings.TrimSuffix(h.Name, "/"), "/") // all is in one folder, named after the commit
	u.entries++
	switch {
	case u.entries > MaxEntries:
		return fmt.Errorf("it has more than the limit of %d files and folders", MaxEntries)
	case h.Size > MaxUnpacked-u.size:
		return fmt.Errorf("its files are larger than the limit of %d MiB", MaxUnpacked>>20)
	case h.Typeflag == tar.TypeXGlobalHeader, h.Typeflag == tar.TypeDir && name == "":
		return nil
	case !validPath(asText(name)):
		return fmt.Errorf("%q is not a path that a repository can have", h.Name)
	}
	u.size += h.Size
	if err := u.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch h.Typeflag {
	case tar.TypeDir:
		return u.MkdirAll(name, 0o755)
	case tar.TypeSymlink:
		u.links[name] = h.Linkname
		return u.baseline.add(name, filemode.Symlink, int64(len(h.Linkname)), strings.NewReader(h.Linkname))
	case tar.TypeReg:
		return u.file(name, h, content)
	default:
		return fmt.Errorf("%q is not a file, a folder or a symbolic link", h.Name)
	}
}

func (u *unpacking) file(name string, h *tar.Header, content io.Reader) error {
	mode := modeOf(h.FileInfo())
	permissions, _ := mode.ToOSFileMode() // it fails only for a mode that git does not have
	f, err := u.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	return errors.Join(u.baseline.add(name, mode, h.Size, io.TeeReader(content, f)), f.Close())
}

// validPath reports whether git would check a path out.
func validPath(name string) bool {
	const longest = 4096
	return fs.ValidPath(name) && name != "." && len(name) <= longest && !strings.Contains(name, "\x00") &&
		!slices.ContainsFunc(strings.Split(name, "/"), isGitDir)
}

func isGitDir(name string) bool { return strings.EqualFold(name, gitDir) }
