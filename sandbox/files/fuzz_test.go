package files_test

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/sandbox/files"
)

func FuzzAnArchiveIsUnpackedIntoItsFolderOrNotAtAll(f *testing.F) {
	f.Add("link", "..", "link/escaped", byte(tar.TypeSymlink))
	f.Add("docs/link", "../a", "docs/é.md", byte(tar.TypeSymlink))
	f.Add("a", "b", "../../escaped", byte(tar.TypeLink))
	f.Fuzz(func(t *testing.T, first, target, second string, kind byte) {
		above := t.TempDir()
		if err := os.Mkdir(above+"/workspace", 0o700); err != nil {
			t.Fatal(err)
		}
		t.Chdir(above + "/workspace")
		want := 0
		if _, err := here.Unpack(t.Context(), "app", origin, bytes.NewReader(archive(link(kind, first, target), file(second, "text")))); err == nil {
			want = 1
		}
		inside, _ := os.ReadDir(".")
		if beside, _ := os.ReadDir(".."); len(beside) != 1 || len(inside) != want {
			t.Fatalf("the workspace has %v, and is among %v", inside, beside)
		}
	})
}

func FuzzNoAnswerOfASandboxNamesAFileTwiceOrOutsideTheRepository(f *testing.F) {
	f.Add(`{"result":{"changes":[{"path":"a","size":1},{"path":"docs/é.md"}]}}`)
	f.Add(`{"result":{"changes":[{"path":"a/../.Git/config"},{"path":"b"},{"path":"b"}]}}`)
	f.Fuzz(func(t *testing.T, answer string) {
		sandbox := files.Client(func(_ context.Context, _ []string, _ io.Reader, stdout io.Writer) error {
			_, err := io.WriteString(stdout, answer)
			return err
		})
		found, _ := sandbox.Compare(t.Context(), "app")
		seen := map[string]bool{}
		for _, change := range found.Changes {
			name := change.Path
			if seen[name] || !filepath.IsLocal(name) || filepath.Clean(name) != name || strings.Contains(strings.ToLower("/"+name+"/"), "/.git/") {
				t.Fatalf("%s is taken for a change to %q", answer, name)
			}
			seen[name] = true
		}
	})
}
