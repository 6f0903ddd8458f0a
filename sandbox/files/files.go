// Package files works on a sandbox's files from the inside, where a link can
// lead to nothing that the agent could not read anyway.
//
// [Main] does the jobs, and a [Client] asks for them from outside. The agent can
// change all that a job reads, so the client takes an answer as the agent's word.
package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
)

// Limits.
const (
	MaxFile     = 5 << 20  // of a file that is read by itself
	MaxGathered = 16 << 20 // of the files that are read together
	MaxUnpacked = 1 << 30  // of an archive's files
	MaxEntries  = 50_000   // in an archive
	MaxChanges  = 5_000    // in a folder
)

// The jobs.
const (
	jobRead    = "read"
	jobUnpack  = "unpack"
	jobCompare = "compare"
	jobGather  = "gather"
	jobNote    = "note"
)

// An answer is all that a job writes.
type answer[T any] struct {
	Problem string `json:"problem,omitzero"`
	Result  T      `json:"result,omitzero"`
}

// Main does one job in the working folder. Args are its name and a path. What is
// wrong with the files is part of the answer, so an error means that there is none.
func Main(args []string, stdin io.Reader, stdout io.Writer) error {
	if len(args) != 2 {
		return errors.New("files: want a job and a path")
	}
	root, err := os.OpenRoot(".")
	if err != nil {
		return err
	}
	defer root.Close()
	w := workspace{root}
	switch args[0] {
	case jobRead:
		return do(args[1], stdin, stdout, w.read)
	case jobUnpack:
		return do(args[1], stdin, stdout, w.unpack)
	case jobCompare:
		return do(args[1], stdin, stdout, w.compare)
	case jobGather:
		return do(args[1], stdin, stdout, w.gather)
	case jobNote:
		return do(args[1], stdin, stdout, w.note)
	default:
		return fmt.Errorf("files: there is no job %q", args[0])
	}
}

func do[T any](path string, stdin io.Reader, stdout io.Writer, job func(string, io.Reader) (T, error)) error {
	var a answer[T]
	path, err := local(path)
	if err == nil {
		a.Result, err = job(path, stdin)
	}
	if err != nil {
		a = answer[T]{Problem: asText(err.Error())}
	}
	return json.MarshalWrite(stdout, a)
}

// local returns a path as it is from the working folder.
func local(path string) (string, error) {
	relative := path
	if here, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		relative, _ = filepath.Rel(here, path) // both are absolute
	}
	if !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%q is not in the workspace", path)
	}
	return filepath.Clean(relative), nil
}

// asText returns a name, which may be any bytes, in a form that JSON can carry.
func asText(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }
