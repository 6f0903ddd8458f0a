package source

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"remit/gateway/policy"
)

const (
	token    = "dummy-token-4711"
	quickly  = 5 * time.Millisecond
	patience = 20 * time.Second
)

// sample returns a small bundle in which two files name the edition.
func sample(edition string) policy.Files {
	return policy.Files{
		".manifest":             []byte(`{"rego_version": 1}`),
		"main.rego":             []byte("package remit\n\nedition := \"" + edition + "\"\n"),
		"site/rules.rego":       []byte("package remit.site\n\nedition := \"" + edition + "\"\n"),
		"site/rules_test.rego":  []byte("package remit.site_test\n\ntest_edition if data.remit.site.edition\n"),
		"site/rules_cases.yaml": []byte("- effect: refuse # on Fridays\n"),
		"limits/data.yaml":      []byte("# per day\ncalls: 9007199254740993\n"),
		"lists/data.json":       []byte(`{"tools": ["merge"], "note": "<&>"}`),
	}
}

func with(files policy.Files, name, text string) policy.Files {
	files = maps.Clone(files)
	files[name] = []byte(text)
	return files
}

func without(files policy.Files, name string) policy.Files {
	files = maps.Clone(files)
	delete(files, name)
	return files
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t testing.TB, dir string, files policy.Files) string {
	t.Helper()
	for name, data := range files {
		ok(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		ok(t, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	return dir
}

func writeArchive(t *testing.T, archive []byte) string {
	t.Helper()
	return filepath.Join(writeFiles(t, t.TempDir(), policy.Files{"bundle.tar.gz": archive}), "bundle.tar.gz")
}

type keyPair struct {
	private               *PrivateKey
	public                *PublicKey
	privatePEM, publicPEM []byte
}

func newKeys(t *testing.T) keyPair {
	t.Helper()
	var k keyPair
	var err error
	k.privatePEM, k.publicPEM, err = GenerateKey()
	ok(t, err)
	k.private, err = ParsePrivateKey(k.privatePEM)
	ok(t, err)
	k.public, err = ParsePublicKey(k.publicPEM)
	ok(t, err)
	return k
}

// signed returns files with their signature, of serial 7, among them.
func (k keyPair) signed(t *testing.T, files policy.Files) policy.Files {
	t.Helper()
	entries, err := unpack(bytes.NewReader(build(t, files, BuildOptions{Key: k.private, Serial: 7})))
	ok(t, err)
	return entries
}

func build(t *testing.T, files policy.Files, opts BuildOptions) []byte {
	t.Helper()
	var archive bytes.Buffer
	ok(t, Build(&archive, files, opts))
	return archive.Bytes()
}

func packed(t *testing.T, files policy.Files) []byte {
	t.Helper()
	var archive bytes.Buffer
	ok(t, pack(&archive, files))
	return archive.Bytes()
}

func open(t testing.TB, spec string, opts Options) *Source {
	t.Helper()
	s, err := Open(spec, opts)
	ok(t, err)
	return s
}

func wantContent(t *testing.T, s *Source, want Content) {
	t.Helper()
	got, err := s.Fetch(t.Context())
	ok(t, err)
	compare(t, want, got)
}

func compare[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// wantRefusal returns the whole message.
func wantRefusal(t *testing.T, s *Source, cause string) string {
	t.Helper()
	got, err := s.Fetch(t.Context())
	wantError(t, err, cause)
	compare(t, Content{}, got)
	return err.Error()
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got error %v, want one that says %q", err, cause)
	}
}

// A watcher has the calls that Watch makes, in order.
type watcher chan outcome

func watch(t testing.TB, s *Source) watcher {
	ctx := t.Context()
	calls, done := make(watcher, 1000), make(chan struct{})
	go func() {
		defer close(done)
		s.Watch(ctx, func(content Content, err error) { calls <- outcome{content: content, err: err} })
	}()
	t.Cleanup(func() { <-done })
	return calls
}

func (w watcher) next(t *testing.T) outcome {
	t.Helper()
	return receive(t, w)
}

func (w watcher) wantFiles(t *testing.T, want policy.Files) {
	t.Helper()
	call := w.next(t)
	ok(t, call.err)
	compare(t, want, call.content.Files)
}

func receive[T any](t *testing.T, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(patience):
		t.Fatal("nothing arrived")
	}
	return v
}
