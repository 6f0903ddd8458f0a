package files_test

import (
	"archive/tar"
	"bytes"
	"os"
	"testing"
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
