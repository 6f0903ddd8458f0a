package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/store"
	"remit/sandbox/files"
)

// A target is what a commit goes on top of.
type target struct {
	from  string            // the branch, or the one that it will start from
	isNew bool              // whether the branch is yet to be made
	tree  tree              // nil if there is no API to ask
	sent  map[string]string // the blobs that earlier pushes from the folder left there, by path
}

// unknownBlob stands for a file that a push may or may not have changed.
const unknownBlob = "?"

// recall finds what earlier pushes have left. The sandbox says which were asked
// for, and the gateway's own record what became of those that were held.
func (p *push) recall(t *target, pushes []files.Push) error {
	for _, earlier := range pushes {
		if !p.isHere(earlier.Connection, earlier.Repository) {
			continue
		}
		status, err := p.statusOf(earlier)
		switch sameBranch := earlier.Branch == p.Branch; {
		case err != nil:
			return err
		case status.Open() && sameBranch: // approved in the wrong order, it would undo this one
			return fmt.Errorf("nothing was sent: your earlier push to %s is still %s; wait for it, or withdraw it, with check_held_call and the id %q", p.Branch, status, earlier.Held)
		case status == holds.Done || status == holds.Unknown:
			t.add(earlier.Blobs, sameBranch, status == holds.Done)
		}
	}
	return nil
}

func (p *push) statusOf(earlier files.Push) (holds.Status, error) {
	switch {
	case earlier.Unsure:
		return holds.Unknown, nil
	case earlier.Held == "":
		return holds.Done, nil
	}
	h, err := p.g.Held(earlier.Held)
	if errors.Is(err, store.ErrNotFound) || err == nil && h.Caller.Task != p.caller.Task {
		return holds.Unknown, nil
	} else if err != nil {
		return "", err
	}
	if h.ReplacedBy == "" {
		return h.Status, nil
	}
	earlier.Held = h.ReplacedBy
	status, err := p.statusOf(earlier)
	if status == holds.Done { // a person reworded it, so the files may not be those that were sent
		status = holds.Unknown
	}
	return status, err
}

func (t *target) add(blobs map[string]string, sameBranch, sure bool) {
	for name, blob := range blobs {
		switch {
		case sure && sameBranch && !t.isNew, t.tree[name].GetSHA() == blob: // it is there, if only by a merge
			t.sent[name] = blob
		case sameBranch && t.tree == nil:
			t.sent[name] = unknownBlob
		}
	}
}

// A commit is what can be sent of a folder's changes.
type commit struct {
	send []files.Change
	size int64 // of those; once past the limit, it is not exact

	// By path.
	conflicts, deleted, binary, links, modes []string
}

func (t *target) commitOf(changes []files.Change) *commit {
	c := new(commit)
	for _, change := range changes {
		name, now := change.Path, change.Now
		expected := cmp.Or(t.sent[name], change.Base.Blob)
		there := expected
		if t.tree != nil {
			there = t.tree[name].GetSHA()
		}
		switch {
		case now.Blob == expected || now.Blob == there:
			if now.Blob != "" && change.Base.Blob != "" && now.Mode != change.Base.Mode {
				c.modes = append(c.modes, name)
			}
		case now.Blob == "":
			c.deleted = append(c.deleted, name)
		case now.Mode == filemode.Symlink:
			c.links = append(c.links, name)
		case change.Binary:
			c.binary = append(c.binary, name)
		case there != expected || t.tree.hasFileAbove(name):
			c.conflicts = append(c.conflicts, name)
		default:
			c.send, c.size = append(c.send, change), c.size+min(change.Size, input.MaxArgs+1)
		}
	}
	return c
}

// hasFileAbove reports whether a file, link or submodule is where a path needs a folder.
func (t tree) hasFileAbove(name string) bool {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if entry := t[folder]; entry != nil && entry.GetType() != "tree" {
			return true
		}
	}
	return false
}

// caveats says in what the branch will differ from the folder.
func (c *commit) caveats() (lines []string) {
	say := func(what string, names []string) {
		if len(names) > 0 {
			lines = append(lines, what+": "+list(names)+".")
		}
	}
	var executable []string
	for _, change := range c.send {
		if change.Now.Mode == filemode.Executable {
			executable = append(executable, change.Path)
		}
	}
	say("Deletions cannot be sent, so these files stay on the branch", c.deleted)
	say("Binary files cannot be sent", c.binary)
	say("Symbolic links cannot be sent", c.links)
	say("Changes of mode cannot be sent", c.modes)
	say("Modes cannot be sent, so these files will not be executable on the branch", executable)
	return lines
}

func list(names []string) string {
	const most = 20
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.200q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
