package source

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage"

	"remit/gateway/policy"
)

// A treeish says where in a repository the bundle is.
type treeish struct {
	ref    string
	subdir string // "." for the root
}

// findRef looks up a short name such as main or v1, in the order that git does.
func findRef(refs storer.ReferenceStorer, name string) (*plumbing.Reference, bool) {
	for _, rule := range plumbing.RefRevParseRules {
		if ref, err := storer.ResolveReference(refs, plumbing.ReferenceName(fmt.Sprintf(rule, name))); err == nil {
			return ref, true
		}
	}
	return nil, false
}

// resolve returns the commit that a revision such as v1 or HEAD~2 names.
func resolve(repo storage.Storer, revision string) (plumbing.Hash, error) {
	// Left to itself, go-git prefers a commit that begins with 2024 to the tag 2024.
	end := strings.IndexAny(revision+"~", "~^")
	exact := revision
	if ref, ok := findRef(repo, revision[:end]); ok {
		exact = ref.Hash().String() + revision[end:]
	}
	commit, err := (&git.Repository{Storer: repo}).ResolveRevision(plumbing.Revision(exact))
	if err == nil {
		return *commit, nil
	}
	if errors.Is(err, plumbing.ErrReferenceNotFound) || errors.Is(err, plumbing.ErrObjectNotFound) || errors.Is(err, io.EOF) {
		err = errNoRef(revision)
	}
	if cut, _ := repo.Shallow(); len(cut) > 0 { // only a hint
		err = fmt.Errorf("%w; the clone is shallow, so it may need a deeper fetch", err)
	}
	return plumbing.ZeroHash, err
}

func errNoRef(ref string) error {
	return fmt.Errorf("the repository has no branch, tag or commit %s", ref)
}

// readCommit reads the bundle in a folder of a commit.
func readCommit(objects storer.EncodedObjectStorer, hash plumbing.Hash, subdir string) (policy.Files, error) {
	commit, err := object.GetCommit(objects, hash)
	if err != nil {
		return nil, fmt.Errorf("commit %.12s: %w", hash, err)
	}
	tree, err := commit.Tree()
	if err == nil && subdir != "." {
		tree, err = tree.Tree(subdir)
	}
	if err != nil {
		return nil, fmt.Errorf("folder %s of commit %.12s: %w", subdir, hash, err)
	}
	r := treeReader{objects: objects, files: policy.Files{}}
	if err := r.readTree("", tree.Hash); err != nil {
		return nil, err
	}
	return r.files, nil
}

// A treeReader collects a bundle from git's objects. It does its own walking,
// because go-git's walker takes a tree that it cannot read for the end.
type treeReader struct {
	objects storer.EncodedObjectStorer
	files   policy.Files
	room    budget
}

func (r *treeReader) readTree(dir string, hash plumbing.Hash) error {
	tree, err := object.GetTree(r.objects, hash)
	if err != nil {
		return fmt.Errorf("folder %s: %w", dir, err)
	}
	for _, entry := range tree.Entries {
		if err := r.readEntry(path.Join(dir, entry.Name), entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *treeReader) readEntry(name string, entry object.TreeEntry) error {
	wanted := policy.Belongs(name) || name == signatureFile
	regular := entry.Mode.IsFile() && entry.Mode != filemode.Symlink
	if wanted && regular {
		return r.readFile(name, entry.Hash)
	}
	switch err := r.room.take(name, 0); {
	case err != nil:
		return err
	case regular, !wanted && strings.HasPrefix(entry.Name, "."):
		return nil
	case entry.Mode == filemode.Dir:
		return r.readTree(name, entry.Hash)
	}
	// Passing over it could drop rules that a checkout would have.
	return fmt.Errorf("%s is a link or a submodule, which a bundle in git cannot hold", name)
}

func (r *treeReader) readFile(name string, hash plumbing.Hash) error {
	if !validName(name) {
		return fmt.Errorf("%q is not a plain path inside the bundle", name)
	}
	blob, err := object.GetBlob(r.objects, hash)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if err := r.room.take(name, blob.Size); err != nil {
		return err
	}
	content, err := blob.Reader()
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer content.Close()
	r.files[name] = make([]byte, blob.Size)
	_, err = io.ReadFull(content, r.files[name])
	return err
}
