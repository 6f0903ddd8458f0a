package files

import (
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/go-json-experiment/json"
)

// Origin says what a folder is a checkout of.
type Origin struct {
	Connection string `json:"connection"`
	Repository string `json:"repository"`
	Commit     string `json:"commit"`
}

// Push is a commit that was asked for, and may or may not have been made.
type Push struct {
	Connection string            `json:"connection"`
	Repository string            `json:"repository"`
	Branch     string            `json:"branch"`
	Held       string            `json:"held,omitzero"`   // the call that decides it, if it had to wait
	Unsure     bool              `json:"unsure,omitzero"` // whether its answer was lost
	Blobs      map[string]string `json:"blobs"`           // by path
}

// A record is what is known of a folder's past. It is kept apart from git's own
// refs, so that no commit, reset or rebase of the agent's moves the baseline.
type record struct {
	Origin   Origin             `json:"origin"`
	Baseline map[string]Version `json:"baseline"`
	Pushes   []Push             `json:"pushes"`
}

const (
	gitDir     = ".git"
	recordPath = gitDir + "/remit.json"
	maxRecord  = 64 << 20
)

func (w workspace) hasRecord(folder string) bool {
	_, err := w.Lstat(path.Join(folder, recordPath))
	return err == nil
}

// record is zero for a folder that was neither checked out nor pushed.
func (w workspace) record() (r record, _ error) {
	if !w.hasRecord(".") {
		return r, nil
	}
	content, err := w.content(recordPath, maxRecord)
	if err == nil {
		err = json.Unmarshal(content, &r)
	}
	if err != nil {
		return r, fmt.Errorf("the folder's baseline in %s cannot be read; check the repository out into another folder: %w", recordPath, err)
	}
	return r, nil
}

func (w workspace) keep(r record) error {
	const draft = recordPath + ".new"
	content, err := json.Marshal(r)
	if err := errors.Join(err, w.MkdirAll(gitDir, 0o755), w.RemoveAll(draft), w.WriteFile(draft, content, 0o644)); err != nil {
		return err
	}
	return w.Rename(draft, recordPath)
}

// note adds the push on stdin to a folder's record.
func (w workspace) note(folder string, stdin io.Reader) (bool, error) {
	var p Push
	if err := json.UnmarshalRead(stdin, &p); err != nil {
		return false, err
	}
	in, err := w.folder(folder)
	if err != nil {
		return false, err
	}
	defer in.Close()
	r, err := in.record()
	if err != nil {
		return false, err
	}
	r.Pushes = append(r.Pushes, p)
	return true, in.keep(r)
}
