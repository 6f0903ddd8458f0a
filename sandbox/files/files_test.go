package files_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/sandbox/files"
	"remit/sandbox/sandboxtest"
)

// here does the jobs in this process, unconfined, so that only the jobs' own care keeps them in the workspace.
var here = files.Client(func(_ context.Context, args []string, stdin io.Reader, stdout io.Writer) error {
	return files.Main(args, stdin, stdout)
})

var origin = files.Origin{Connection: "hub", Repository: "acme/app", Commit: strings.Repeat("a", 40)}

// enter makes a workspace the working folder. The folder above it has a file "outside".
func enter(t testing.TB) {
	t.Helper()
	sandboxtest.Need(t, "git")
	t.Chdir(t.TempDir())
	sh(t, "echo private > outside; mkdir workspace")
	t.Chdir("workspace")
}

func sh(t testing.TB, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func isProblem(t *testing.T, err error, part string) {
	t.Helper()
	if _, is := errors.AsType[files.ProblemError](err); !is || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a problem with %q", err, part)
	}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

type entry struct {
	tar.Header
	content string
}

func file(name, content string) entry {
	return entry{tar.Header{Typeflag: tar.TypeReg, Name: "top/" + name, Mode: 0o664, Size: int64(len(content))}, content}
}

func link(kind byte, name, target string) entry {
	return entry{Header: tar.Header{Typeflag: kind, Name: "top/" + name, Linkname: target}}
}

// archive leaves out whatever follows an entry that is shorter than it says.
func archive(entries ...entry) []byte {
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	w := tar.NewWriter(zipped)
	for _, e := range entries {
		_ = w.WriteHeader(&e.Header)
		_, _ = io.WriteString(w, e.content)
	}
	_ = errors.Join(w.Close(), zipped.Close())
	return b.Bytes()
}

func unpack(t testing.TB, folder string, entries ...entry) {
	t.Helper()
	if count, err := here.Unpack(t.Context(), folder, origin, bytes.NewReader(archive(entries...))); err != nil || count != len(entries) {
		t.Fatalf("unpacked %d of %d: %v", count, len(entries), err)
	}
}

func TestOnlyARegularFileInTheWorkspaceIsRead(t *testing.T) {
	enter(t)
	sh(t, `mkdir dir; echo passed > dir/a; ln -s dir/a inner; ln -s ../outside up; ln -s "$PWD/../outside" absolute; ln -s .. above
		mkfifo fifo; head -c 5242880 /dev/zero > full; head -c 5242881 /dev/zero > large`)
	absolute, _ := filepath.Abs("dir/a")
	for path, size := range map[string]int{"dir/a": 7, "./dir/../inner": 7, absolute: 7, "full": files.MaxFile} {
		if content, err := here.Read(t.Context(), path); err != nil || len(content) != size {
			t.Errorf("%s: %d bytes, %v", path, len(content), err)
		}
	}
	for path, want := range map[string]string{
		"missing": "there is no", "dir": "is a folder", "fifo": "is a FIFO", "large": "limit of 5 MiB", "a\x00": "zero byte", "": "not in the workspace",
		"up": "leads out", "absolute": "leads out", "above/outside": "leads out", "../outside": "not in the workspace", filepath.Dir(absolute) + "/../../outside": "not in the workspace",
	} {
		_, err := here.Read(t.Context(), path)
		isProblem(t, err, want)
	}
}

func TestGitTakesTheBaselineForItsOwn(t *testing.T) {
	enter(t)
	script := file("bin/run", "#!/bin/sh\n")
	script.Mode = 0o4775
	unpack(t, "src/app", file("z", ""), file("a/b", "b"), file("a.c", "c"), file("a-b/c", "c"), file(".gitignore", "*.log\n"), file("kept.log", "x"),
		file("caf\xe9", "latin"), script, link(tar.TypeSymlink, "etc", "/etc"))
	same(t, sh(t, `cd src/app; git fsck --strict; git status --short; git ls-files | wc -l; stat -c %A bin/run | cut -c1-4; git log --format=%s baseline
		echo more >> a/b; git commit -qam Edit; git diff --name-only baseline; ls -A ../..`), "9\n-rwx\nacme/app at "+origin.Commit+"\na/b\nsrc")
	same(t, changed(t, "src/app"), "a/b")
}

func TestNothingIsUnpackedOverWork(t *testing.T) {
	enter(t)
	sh(t, "mkdir app empty; echo mine > app/a; echo mine > file; ln -s .. up")
	for _, folder := range []string{"app", "file", "up", "up/new", "."} {
		_, err := here.Unpack(t.Context(), folder, origin, bytes.NewReader(archive(file("a", "theirs"))))
		isProblem(t, err, "name a new folder")
	}
	unpack(t, "empty", file("a", "theirs"))
	same(t, sh(t, "cat app/a file empty/a; echo; ls .."), "mine\nmine\ntheirs\noutside\nworkspace")
}

func TestABadArchiveLeavesNothing(t *testing.T) {
	enter(t)
	huge, whole := file("huge", ""), archive(file("a", "a"))
	huge.Size = files.MaxUnpacked + 1
	for _, c := range []struct {
		want    string
		archive []byte
	}{
		{"not a path", archive(file("../../outside", "x"))},
		{"not a path", archive(file("/absolute", "x"))},
		{"not a path", archive(file("sub/.Git/hooks/pre-commit", "x"))},
		{"exists", archive(link(tar.TypeSymlink, "up", "../.."), file("up/outside", "x"))},
		{"exists", archive(link(tar.TypeSymlink, "g", ".git"), link(tar.TypeSymlink, "g/hooks", "../hooks"))},
		{"exists", archive(file("a", "1"), file("a", "2"))},
		{"not a file", archive(link(tar.TypeLink, "hard", "../outside"))},
		{"not a file", archive(link(tar.TypeFifo, "fifo", ""))},
		{"limit of 1024 MiB", archive(huge)},
		{"limit of 50000", archive(slices.Repeat([]entry{link(tar.TypeDir, "", "")}, files.MaxEntries+1)...)},
		{"unexpected EOF", whole[:len(whole)-4]},
		{"invalid header", []byte("<html>Sign in</html>")},
	} {
		_, err := here.Unpack(t.Context(), "app", origin, bytes.NewReader(c.archive))
		isProblem(t, err, c.want)
		same(t, sh(t, "ls -A; cat ../outside"), "private")
	}
}

func changed(t *testing.T, folder string) string {
	t.Helper()
	found, err := here.Compare(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, c := range found.Changes {
		names = append(names, c.Path)
	}
	return strings.Join(names, "\n")
}

func TestTheChangesAreThoseThatGitFinds(t *testing.T) {
	enter(t)
	unpack(t, "app", file(".gitignore", "# generated\n*.log\n!keep.log\n/build/\n"), file("same", "1"), file("edited", "1"), file("committed", "1"),
		file("gone", "1"), file("mode", "1"), file("build/tracked", "1"), file("dir/inside", "1"), file("undone", "1"))
	sh(t, `cd app; echo 2 > committed; echo 2 > undone; git commit -qam Edit; printf 1 > undone; echo 2 > edited; rm gone; chmod +x mode
		echo 2 > build/tracked; mkdir -p sub/build; echo tmp > sub/.gitignore; echo excluded > .git/exclude; mkdir -p .git/info; mv .git/exclude .git/info
		for f in new a.log keep.log forced.log build/out build/keep.log sub/build/out sub/tmp tmp excluded; do echo new > $f; done
		git add -f forced.log; rm -r dir; ln -s ../.. dir; mkfifo fifo`)
	got := changed(t, "app")
	same(t, got, sh(t, "cd app; git add -A; git diff --cached --no-renames --name-only baseline"))
	same(t, fmt.Sprint(strings.Count(got, "\n")+1), "13")
}

func TestAFileIsGatheredOnlyAsItWasCompared(t *testing.T) {
	enter(t)
	sh(t, "echo one > a; echo two > b")
	found, _ := here.Compare(t.Context(), ".")
	texts, err := here.Gather(t.Context(), ".", found.Changes)
	same(t, fmt.Sprint(texts, err), "[one\n two\n] <nil>")
	sh(t, "echo three > b")
	_, err = here.Gather(t.Context(), ".", found.Changes)
	isProblem(t, err, "changed while")
}

func TestACheckoutIsComparedOnlyAsAWhole(t *testing.T) {
	enter(t)
	unpack(t, "app", file("src/deep/a", "1"))
	for folder, want := range map[string]string{".": `holds "app"`, "app/src/deep": `a part of "app"`, "app/src/deep/a": "not a folder"} {
		_, err := here.Compare(t.Context(), folder)
		isProblem(t, err, want)
	}
}

func TestTooManyChangesAreRefused(t *testing.T) {
	enter(t)
	sh(t, fmt.Sprintf("seq %d | xargs touch", files.MaxChanges+1))
	_, err := here.Compare(t.Context(), ".")
	isProblem(t, err, "limit of 5000 files")
}

func TestAnAnswerIsBoundedAndChecked(t *testing.T) {
	for _, answer := range []string{
		``, `{} {}`, `{"extra":1}`, `{"result":{"Changes":[]}}`, `{"result":{},"result":{}}`, `{"result":{}}` + strings.Repeat(" ", 9<<20),
		`{"result":{"changes":[{"path":"../a"}]}}`, `{"result":{"changes":[{"path":".git/config"}]}}`, `{"result":{"changes":[{"path":"a","size":-1}]}}`,
		`{"result":{"changes":[{"path":"a"},{"path":"a"}]}}`, `{"result":{"origin":{"commit":"main"}}}`,
	} {
		liar := files.Client(func(_ context.Context, _ []string, _ io.Reader, stdout io.Writer) error {
			_, err := io.WriteString(stdout, answer)
			return err
		})
		_, err := liar.Compare(t.Context(), "app")
		isProblem(t, err, "not one that the job could give")
	}
}

// BenchmarkCheckout unpacks 5,000 files of 8 kB, and then looks for changes.
func BenchmarkCheckout(b *testing.B) {
	enter(b)
	var entries []entry
	for i := range 5000 {
		entries = append(entries, file(fmt.Sprintf("%d/%d.go", i%100, i), strings.Repeat(fmt.Sprintf("%07d\n", i), 1000)))
	}
	packed := archive(entries...)
	for i := 0; b.Loop(); i++ {
		_, unpacking := here.Unpack(b.Context(), fmt.Sprint(i), origin, bytes.NewReader(packed))
		_, comparing := here.Compare(b.Context(), fmt.Sprint(i))
		if err := errors.Join(unpacking, comparing); err != nil {
			b.Fatal(err)
		}
	}
}
