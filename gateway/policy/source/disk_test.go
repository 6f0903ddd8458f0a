package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"remit/gateway/policy"
	"remit/policies"
)

// These tests run on a fake clock: a sleep takes no time, and a step that is
// due between two looks is never late.

// A recorder has the calls that Watch made since they were last checked.
type recorder struct {
	*testing.T
	calls watcher
}

// watching runs test once a watch on path has reported edition a.
func watching(t *testing.T, path string, test func(recorder)) {
	synctest.Test(t, func(t *testing.T) {
		r := recorder{t, watch(t, open(t, path, Options{}))}
		time.Sleep(lookInterval / 2) // out of step with the watch
		r.want(sample("a"))
		test(r)
	})
}

// want checks what is reported within 300 ms.
func (r recorder) want(calls ...policy.Files) {
	r.Helper()
	time.Sleep(300 * time.Millisecond)
	compare(r.T, len(calls), len(r.calls))
	for _, files := range calls {
		r.calls.wantFiles(r.T, files)
	}
}

// relink points a link at a target in one step.
func relink(t testing.TB, link, target string) {
	ok(t, os.Symlink(target, link+"_tmp"))
	ok(t, os.Rename(link+"_tmp", link))
}

// configMap lays out editions a and b as Kubernetes does, with a in force.
func configMap(t *testing.T) string {
	dir := t.TempDir()
	writeFiles(t, filepath.Join(dir, "..a"), sample("a"))
	writeFiles(t, filepath.Join(dir, "..b"), sample("b"))
	relink(t, filepath.Join(dir, "..data"), "..a")
	for _, name := range []string{".manifest", "main.rego", "site", "limits", "lists"} {
		relink(t, filepath.Join(dir, name), filepath.Join("..data", name))
	}
	return dir
}

func TestWatchSeesEdits(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), sample("a"))
	watching(t, dir, func(r recorder) {
		writeFiles(r, dir, sample("longer"))
		r.want(sample("longer"))

		writeFiles(r, dir, policy.Files{"site/new/deep/more.rego": []byte("package more")})
		r.want(with(sample("longer"), "site/new/deep/more.rego", "package more"))

		writeFiles(r, dir, policy.Files{"saving": []byte("package else")})
		ok(r, os.Rename(filepath.Join(dir, "saving"), filepath.Join(dir, "site/new/deep/more.rego")))
		r.want(with(sample("longer"), "site/new/deep/more.rego", "package else"))

		ok(r, os.RemoveAll(filepath.Join(dir, "site/new")))
		r.want(sample("longer"))
	})
}

func TestWatchSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), sample("a"))
	watching(t, dir, func(r recorder) {
		before, err := os.Stat(filepath.Join(dir, "main.rego"))
		ok(r, err)
		writeFiles(r, dir, policy.Files{"main.rego": sample("b")["main.rego"]})
		ok(r, os.Chtimes(filepath.Join(dir, "main.rego"), before.ModTime(), before.ModTime()))
		time.Sleep(rereadInterval)
		r.want(with(sample("a"), "main.rego", string(sample("b")["main.rego"])))
	})
}

func TestWatchIgnoresWhatEditorsLeave(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), sample("a"))
	watching(t, dir, func(r recorder) {
		writeFiles(r, dir, policy.Files{".main.rego.swp": {1}, "main.rego~": {1}, "4913": {}, "#main.rego#": {1}, ".git/config.json": {1}})
		ok(r, os.Symlink("someone@host.1234", filepath.Join(dir, ".#main.rego")))
		writeFiles(r, dir, sample("a"))
		time.Sleep(rereadInterval)
		r.want()
	})
}

func TestWatchNeverReportsAHalfSavedFile(t *testing.T) {
	for name, begin := range map[string]func(path string) error{
		"truncated":     func(path string) error { return os.Truncate(path, int64(len("package remit.site\n"))) },
		"renamed aside": func(path string) error { return os.Rename(path, path+"~") },
	} {
		t.Run(name, func(t *testing.T) {
			dir := writeFiles(t, t.TempDir(), sample("a"))
			rules := filepath.Join(dir, "site/rules.rego")
			watching(t, dir, func(r recorder) {
				for range 5 { // every look finds the same half
					ok(r, begin(rules))
					// The disk's own clock is real, and may not have moved since the last save.
					for _, path := range []string{rules, filepath.Dir(rules)} {
						if exists(path, "") {
							ok(r, os.Chtimes(path, time.Now(), time.Now()))
						}
					}
					time.Sleep(lookInterval)
					ok(r, os.WriteFile(rules, []byte("package remit.site\n\nsaved := true\n"), 0o644))
				}
				r.want(with(sample("a"), "site/rules.rego", "package remit.site\n\nsaved := true\n"))
			})
		})
	}
}

func TestWatchFollowsAConfigMap(t *testing.T) {
	dir := configMap(t)
	watching(t, dir, func(r recorder) {
		writeFiles(r, filepath.Join(dir, "..b"), policy.Files{"more.rego": []byte("package more")})
		relink(r, filepath.Join(dir, "..data"), "..b")
		time.Sleep(lookInterval) // the link to a new file comes after the swap
		relink(r, filepath.Join(dir, "more.rego"), "..data/more.rego")
		ok(r, os.RemoveAll(filepath.Join(dir, "..a")))
		r.want(with(sample("b"), "more.rego", "package more"))
	})
}

func TestWatchFollowsASwappedLink(t *testing.T) {
	releases := t.TempDir()
	writeFiles(t, filepath.Join(releases, "a/policy"), sample("a"))
	writeFiles(t, filepath.Join(releases, "b/policy"), sample("b"))
	for below, target := range map[string]string{".": "%s/policy", "policy": "%s"} {
		current := filepath.Join(releases, "current")
		relink(t, current, fmt.Sprintf(target, "a"))
		watching(t, filepath.Join(current, below), func(r recorder) {
			relink(r, current, fmt.Sprintf(target, "b"))
			r.want(sample("b"))
		})
	}
}

func TestSwapsDuringALookNeverMixEditions(t *testing.T) {
	dir := configMap(t)
	// Each look reads main.rego from edition a, and the site's rules from b.
	d := &disk{path: dir, load: func(path string, seen *stamps) (policy.Files, error) {
		relink(t, filepath.Join(dir, "..data"), "..a")
		return policy.ReadFS(swapping{stampedFS{path, seen}, func() {
			// Kept, so that the next link cannot take its inode within one tick of the disk's clock.
			ok(t, os.Rename(filepath.Join(dir, "..data"), filepath.Join(t.TempDir(), "old")))
			relink(t, filepath.Join(dir, "..data"), "..b")
		}})
	}}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantError(t, d.read(ctx, snapshot{}).err, "waiting for the files to stop changing")
	})
}

type swapping struct {
	stampedFS
	swap func()
}

func (s swapping) Stat(name string) (fs.FileInfo, error) {
	if name == "site" {
		s.swap()
	}
	return s.stampedFS.Stat(name)
}

func TestWatchOutlastsAMissingFolder(t *testing.T) {
	dir := writeFiles(t, filepath.Join(t.TempDir(), "policy"), sample("a"))
	watching(t, dir, func(r recorder) {
		ok(r, os.RemoveAll(dir))
		time.Sleep(3 * rereadInterval)
		if err := r.calls.next(r.T).err; !errors.Is(err, fs.ErrNotExist) {
			r.Fatalf("got %v, want it missing", err)
		}
		writeFiles(r, dir, sample("a"))
		r.want(sample("a"))
	})
}

func TestWatchFollowsAnArchive(t *testing.T) {
	path := writeArchive(t, build(t, sample("a"), BuildOptions{}))
	next := build(t, sample("b"), BuildOptions{})
	watching(t, path, func(r recorder) {
		ok(r, os.WriteFile(path, next[:100], 0o644))
		time.Sleep(lookInterval)
		ok(r, os.WriteFile(path, next, 0o644))
		r.want(sample("b"))
	})
}

func TestFolderThatCannotBeReadWholeIsRefused(t *testing.T) {
	for cause, spoil := range map[string]func(path string) error{
		"no such file":       func(path string) error { return os.Symlink("gone", path) },
		"not a regular file": func(path string) error { return os.Symlink(os.DevNull, path) },
		"limit of 32 MiB": func(path string) error {
			return errors.Join(os.WriteFile(path, nil, 0o644), os.Truncate(path, policy.MaxBundle))
		},
	} {
		dir := writeFiles(t, t.TempDir(), sample("a"))
		ok(t, spoil(filepath.Join(dir, "site/more.rego")))
		synctest.Test(t, func(t *testing.T) { wantRefusal(t, open(t, dir, Options{}), cause) })
	}
}

func stockFolder(b *testing.B) string {
	files, err := policy.ReadFS(policies.Stock)
	ok(b, err)
	return writeFiles(b, b.TempDir(), files)
}

// BenchmarkIdleWatch does one second's work of watching an untouched folder.
func BenchmarkIdleWatch(b *testing.B) {
	dir := stockFolder(b)
	s := open(b, dir, Options{})
	_, err := s.Fetch(b.Context())
	ok(b, err)
	for b.Loop() {
		(&disk{path: dir, load: loadFolder}).look()
		for range time.Second / lookInterval {
			_, err := s.Fetch(b.Context())
			ok(b, err)
		}
	}
	b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N), "%cpu")
}

// BenchmarkSaveToCallback saves just after a look, which is the worst moment.
func BenchmarkSaveToCallback(b *testing.B) {
	dir := stockFolder(b)
	calls := watch(b, open(b, dir, Options{}))
	<-calls
	for i := 0; b.Loop(); i++ {
		writeFiles(b, dir, policy.Files{"site/rules.rego": fmt.Appendf(nil, "package remit.site # %d", i)})
		ok(b, (<-calls).err)
	}
}
