package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A folder holds one sandbox. Only the runner may enter it, and only what is
// under its "workspace" and "home" is the agent's.
type folder string

// kept names those two, by their paths inside.
var kept = map[string]string{Workspace: "workspace", Home: "home"}

// stamp is an empty file that marks a folder as a sandbox, and dates it.
const stamp = "created"

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

func (p *Pool) folder(id string) (folder, error) {
	if !validID.MatchString(id) {
		return "", fmt.Errorf("%q cannot be a sandbox's id: use up to 128 letters, digits, dots, dashes and underscores, and begin with a letter or digit", id)
	}
	return folder(filepath.Join(p.options.Dir, id)), nil
}

// scratch names a folder that is no sandbox's.
func (p *Pool) scratch() folder { return folder(filepath.Join(p.options.Dir, "."+rand.Text())) }

func (f folder) join(name string) string { return filepath.Join(string(f), name) }

// owner returns the user that sandboxes run as: the runner's, unless that is root.
func owner() (uid, gid int) {
	const unprivileged = 65532 // not "nobody", whom other services share
	if os.Geteuid() == 0 {
		return unprivileged, unprivileged
	}
	return os.Geteuid(), os.Getegid()
}

// handOver gives a file of the runner's to that user.
func handOver(path string, mode fs.FileMode) error {
	uid, gid := owner()
	return errors.Join(os.Chmod(path, mode), os.Chown(path, uid, gid))
}

// create makes the sandbox if it is new, and otherwise undoes an agent's locking itself out.
func (f folder) create() error {
	for _, name := range kept {
		if err := os.MkdirAll(f.join(name), 0o700); err != nil {
			return fmt.Errorf("making the sandbox's folder: %w", err)
		}
		if err := handOver(f.join(name), 0o700); err != nil {
			return fmt.Errorf("making the sandbox's folder: %w", err)
		}
	}
	if f.exists() {
		return nil
	}
	return os.WriteFile(f.join(stamp), nil, 0o600)
}

func (f folder) exists() bool {
	_, _, ok := f.times()
	return ok
}

// times relies on each command's making and removing a folder in this one.
func (f folder) times() (created, used time.Time, ok bool) {
	first, err1 := os.Stat(f.join(stamp))
	last, err2 := os.Stat(string(f))
	if err1 != nil || err2 != nil {
		return created, used, false
	}
	return first.ModTime(), last.ModTime(), true
}

// remove deletes the stamp last, so that a sandbox that is half removed is still listed.
func (f folder) remove() error {
	if !f.exists() {
		return nil
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range kept {
		if err := removeAll(root, name); err != nil {
			return err
		}
	}
	return os.RemoveAll(string(f))
}

// removeAll also removes folders that are read-only, as Go's module cache is.
func removeAll(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	unlock(root, name)
	return root.RemoveAll(name)
}

func unlock(parent *os.Root, name string) {
	if info, err := parent.Lstat(name); err != nil || !info.IsDir() || parent.Chmod(name, 0o700) != nil {
		return
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		unlock(dir, entry.Name())
	}
}

// clearWay prepares for a file to be mounted at a path. If that is among the
// agent's files, a driver would follow any link that the agent left on the way,
// so everything there but real folders is replaced. No command may be running.
func (f folder) clearWay(path string) error {
	for top, name := range kept {
		if rest, ok := strings.CutPrefix(path, top+"/"); ok {
			root, err := os.OpenRoot(f.join(name))
			if err != nil {
				return err
			}
			defer root.Close()
			return makeMountPoint(root, strings.Split(rest, "/"))
		}
	}
	return nil
}

func makeMountPoint(root *os.Root, steps []string) error {
	uid, gid := owner()
	var path string
	for i, step := range steps {
		path = filepath.Join(path, step)
		var err error
		switch info, _ := root.Lstat(path); {
		case i == len(steps)-1:
			if err = removeAll(root, path); err == nil {
				err = root.WriteFile(path, nil, 0o600)
			}
		case info != nil && info.IsDir():
			err = root.Chmod(path, 0o700)
		default:
			err = errors.Join(root.RemoveAll(path), root.Mkdir(path, 0o700))
		}
		if err := errors.Join(err, root.Lchown(path, uid, gid)); err != nil {
			return err
		}
	}
	return nil
}
