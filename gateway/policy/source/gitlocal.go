package source

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"remit/gateway/policy"
)

// A localRepository is read in place, with no git program. Its version is the commit.
type localRepository struct {
	dir string
	at  treeish
}

func (r *localRepository) read(_ context.Context, last snapshot) snapshot {
	repo, err := openStorage(r.dir) // afresh, or packs that have arrived since would go unseen
	if err != nil {
		return snapshot{err: err}
	}
	defer repo.Close()
	commit, err := resolve(repo, r.at.ref)
	if err != nil {
		return snapshot{err: err}
	}
	if commit.String() == last.version {
		return last
	}
	files, err := readCommit(repo, commit, r.at.subdir)
	if err != nil {
		return snapshot{err: err} // with no version: a repack may have been under way
	}
	return snapshot{files: files, version: commit.String()}
}

// openStorage stands in for git.PlainOpen, which refuses sparse and partial
// clones and cannot see borrowed objects. CI systems make all three.
func openStorage(dir string) (*filesystem.Storage, error) {
	own, ok := gitDir(dir)
	if !ok {
		return nil, errors.New("not a git repository")
	}
	shared := follow(own, "commondir", "", own) // differs in a linked work tree
	return filesystem.NewStorageWithOptions(
		dotgit.NewRepositoryFilesystem(osfs.New(own), osfs.New(shared)),
		cache.NewObjectLRUDefault(),
		filesystem.Options{AlternatesFS: osfs.New("/"), LargeObjectThreshold: policy.MaxBundle},
	), nil
}

// gitDir returns the git directory of a work tree or a bare repository.
func gitDir(dir string) (string, bool) {
	if own := follow(dir, ".git", "gitdir: ", filepath.Join(dir, ".git")); exists(own, "HEAD") {
		return own, true
	}
	return dir, exists(dir, "HEAD") && exists(dir, "objects")
}

// follow returns the path that a file in dir names after a prefix, or
// otherwise if there is no such file.
func follow(dir, file, prefix, otherwise string) string {
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		return otherwise
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(text), prefix))
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// enclosingRepository returns the root of the repository that holds the current
// directory, and the way from there to it.
func enclosingRepository() (dir, here string, err error) {
	if dir, err = os.Getwd(); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", "", err
	}
	for ; ; dir, here = filepath.Dir(dir), path.Join(filepath.Base(dir), here) {
		if _, ok := gitDir(dir); ok {
			return dir, here, nil
		}
		if dir == filepath.Dir(dir) {
			return "", "", errors.New("the current directory is not in a git repository")
		}
	}
}

// IsRef reports whether REF, of a spec REF[:SUBDIR], names a commit in the
// repository that holds the current directory.
func IsRef(spec string) bool {
	ref, _, _ := strings.Cut(spec, ":")
	dir, _, err := enclosingRepository()
	if err != nil || ref == "" {
		return false
	}
	repo, err := openStorage(dir)
	if err != nil {
		return false
	}
	defer repo.Close()
	_, err = resolve(repo, ref)
	return err == nil
}
