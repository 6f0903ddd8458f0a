package files

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// Version is a file as git knows it. It is zero if there is no file.
type Version struct {
	Blob string            `json:"blob,omitzero"`
	Mode filemode.FileMode `json:"mode,omitzero"`
}

// Change is a file that is not as in the baseline, or that a push has had.
type Change struct {
	Path   string  `json:"path"`
	Base   Version `json:"base,omitzero"`
	Now    Version `json:"now,omitzero"`
	Size   int64   `json:"size,omitzero"`
	Binary bool    `json:"binary,omitzero"` // whether its content or its name is not text
}

// Comparison says how a folder stands to its baseline, which is empty unless it was checked out.
type Comparison struct {
	Origin  Origin   `json:"origin,omitzero"`
	Pushes  []Push   `json:"pushes"`  // oldest first
	Changes []Change `json:"changes"` // in order of path
}

// BlobOf returns git's id for a file's content.
func BlobOf(content []byte) string {
	return plumbing.ComputeHash(plumbing.BlobObject, content).String()
}

func (w workspace) compare(folder string, _ io.Reader) (Comparison, error) {
	in, err := w.folder(folder)
	if err != nil {
		return Comparison{}, err
	}
	defer in.Close()
	r, err := in.record()
	if err != nil {
		return Comparison{}, err
	}
	for above := folder; above != "." && r.Origin == (Origin{}); {
		if above = path.Dir(above); w.hasRecord(above) { // its files would go to the top of the repository
			return Comparison{}, fmt.Errorf("%q is a part of %q; name that folder", folder, above)
		}
	}
	c := &comparing{workspace: in, tracked: map[string]bool{}, changes: map[string]Change{}, pushed: map[string]bool{}}
	c.start(r)
	if err := c.walk(".", c.patterns(gitDir+"/info/exclude", "."), false); err != nil {
		return Comparison{}, err
	} else if len(c.changes) > MaxChanges {
		return Comparison{}, errTooMany
	}
	changes := slices.SortedFunc(maps.Values(c.changes), func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return Comparison{Origin: r.Origin, Pushes: r.Pushes, Changes: changes}, nil
}

var errTooMany = fmt.Errorf("more than the limit of %d files have changed; add what was generated to .gitignore", MaxChanges)

type comparing struct {
	workspace
	tracked map[string]bool // the files that count even if they are ignored, and their folders
	pushed  map[string]bool
	changes map[string]Change // a file counts as deleted until it is found
	added   int
}

func (c *comparing) start(r record) {
	for _, p := range r.Pushes {
		for name := range p.Blobs {
			c.pushed[name], c.changes[name] = true, Change{Path: name}
		}
	}
	for name, version := range r.Baseline {
		c.changes[name] = Change{Path: name, Base: version}
	}
	for name := range c.changes {
		c.track(name)
	}
	var staged index.Index // for git add --force; without it, .gitignore alone decides
	if content, err := c.content(gitDir+"/index", maxRecord); err == nil && index.NewDecoder(bytes.NewReader(content)).Decode(&staged) == nil {
		for _, e := range staged.Entries {
			c.track(e.Name)
		}
	}
}

func (c *comparing) track(name string) {
	for ; !c.tracked[name]; name = path.Dir(name) {
		c.tracked[name] = true
	}
}

// patterns returns those of an ignore file for a folder, or none if it cannot be read.
func (c *comparing) patterns(file, folder string) (patterns []gitignore.Pattern) {
	var domain []string
	if folder != "." {
		domain = strings.Split(folder, "/")
	}
	content, _ := c.content(file, MaxFile)
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\uFEFF")) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}

func (c *comparing) walk(folder string, patterns []gitignore.Pattern, inIgnored bool) error {
	dir, err := c.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return err
	}
	patterns = slices.Concat(patterns, c.patterns(path.Join(folder, ".gitignore"), folder))
	for _, e := range entries {
		name := path.Join(folder, e.Name())
		ignored := inIgnored || gitignore.NewMatcher(patterns).Match(strings.Split(name, "/"), e.IsDir())
		switch {
		case isGitDir(e.Name()), ignored && !c.tracked[asText(name)]:
		case e.IsDir() && c.hasRecord(name):
			err = fmt.Errorf("the folder holds %q, which is a repository of its own; name that folder, or add it to .gitignore", name)
		case e.IsDir():
			err = c.walk(name, patterns, ignored)
		case e.Type().IsRegular(), e.Type() == fs.ModeSymlink: // git passes over other kinds too
			err = c.visit(name, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *comparing) visit(name string, e fs.DirEntry) error {
	shown := asText(name)
	earlier, known := c.changes[shown]
	if !known {
		if c.added++; c.added > MaxChanges {
			return errTooMany
		}
	}
	change, err := c.look(name, e)
	change.Path, change.Base, change.Binary = shown, earlier.Base, change.Binary || shown != name
	if c.changes[shown] = change; change.Now == change.Base && !c.pushed[shown] {
		delete(c.changes, shown)
	}
	return err
}

// look describes a file as it is now.
func (c *comparing) look(name string, e fs.DirEntry) (Change, error) {
	if e.Type() == fs.ModeSymlink {
		target, err := c.Readlink(name)
		return Change{Now: Version{BlobOf([]byte(target)), filemode.Symlink}}, err
	}
	f, info, err := c.regular(name)
	if err != nil {
		return Change{}, err
	}
	defer f.Close()
	// Its start is enough to tell whether a file that could be sent is text.
	start := make([]byte, min(info.Size(), MaxGathered))
	if _, err := io.ReadFull(f, start); err != nil {
		return Change{}, fmt.Errorf("reading %q: %w", name, err)
	}
	hasher := plumbing.NewHasher(plumbing.BlobObject, info.Size())
	_, err = io.Copy(hasher, io.MultiReader(bytes.NewReader(start), f))
	return Change{Now: Version{hasher.Sum().String(), modeOf(info)}, Size: info.Size(), Binary: !IsText(start)}, err
}

func modeOf(info fs.FileInfo) filemode.FileMode {
	if info.Mode()&0o100 != 0 {
		return filemode.Executable
	}
	return filemode.Regular
}
