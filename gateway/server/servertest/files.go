package servertest

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Holding returns the names of the files under dir that have these bytes anywhere in them.
//
// Closing a file drops the process's locks on it, so it opens none: it has another process copy them.
func Holding(t testing.TB, dir string, text []byte) (names []string) {
	t.Helper()
	copied := t.TempDir()
	Must(exec.CommandContext(t.Context(), "cp", "-R", dir+"/.", copied).Output())(t)
	err := filepath.WalkDir(copied, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && bytes.Contains(Must(os.ReadFile(path))(t), text) {
			names = append(names, entry.Name())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}
