package files

import (
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// A baseline is the first commit of a new repository. It is fed file by file,
// since go-git's Add rewrites the index for each, and leaves out what is ignored.
type baseline struct {
	repository *git.Repository
	storage    *filesystem.Storage
	index      index.Index
	versions   map[string]Version
}

func newBaseline(folder string) (*baseline, error) {
	storage := filesystem.NewStorage(osfs.New(path.Join(folder, gitDir)), cache.NewObjectLRUDefault())
	repository, err := git.InitWithOptions(storage, osfs.New(folder), git.InitOptions{DefaultBranch: "refs/heads/work"})
	return &baseline{repository: repository, storage: storage, index: index.Index{Version: 2}, versions: map[string]Version{}}, err
}

func (b *baseline) add(name string, mode filemode.FileMode, size int64, content io.Reader) error {
	blob, writeHeader, err := b.storage.LazyWriter()
	if err != nil {
		return err
	}
	hasher := plumbing.NewHasher(plumbing.BlobObject, size)
	if err = writeHeader(plumbing.BlobObject, size); err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(blob, hasher), content)
	b.index.Entries = append(b.index.Entries, &index.Entry{Name: name, Hash: hasher.Sum(), Mode: mode})
	b.versions[asText(name)] = Version{Blob: hasher.Sum().String(), Mode: mode}
	return errors.Join(err, blob.Close())
}

func (b *baseline) commit(origin Origin) error {
	author := &object.Signature{Name: "Remit", Email: "remit@localhost", When: time.Now()}
	config, err := b.repository.Config()
	if err != nil {
		return err
	}
	config.User.Name, config.User.Email = author.Name, author.Email // these commits never leave the sandbox
	tree, err := b.repository.Worktree()
	if err := errors.Join(err, b.repository.SetConfig(config), b.storage.SetIndex(&b.index)); err != nil {
		return err
	}
	commit, err := tree.Commit(fmt.Sprintf("%s at %s", origin.Repository, origin.Commit), &git.CommitOptions{Author: author, AllowEmptyCommits: true})
	if err == nil {
		_, err = b.repository.CreateTag("baseline", commit, nil)
	}
	return err
}
