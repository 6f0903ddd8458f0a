package source

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestUnknownSpecGetsTheForms(t *testing.T) {
	notes := filepath.Join(writeFiles(t, t.TempDir(), sample("a")), "main.rego")
	for _, spec := range []string{
		"", "no-such-folder", notes, "git+", "git+#main", "https://",
		"s3://ops:hunter2@127.0.0.1/bundle", "git://127.0.0.1/app.git", "git+git://127.0.0.1/app.git",
		"https://ops:hunter2@127.0.0.1:port/", "git+https://ops:hunter2#x@127.0.0.1/app.git",
	} {
		_, err := Open(spec, Options{Unverified: true})
		if !errors.Is(err, ErrSpec) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%q) = %v, want the forms and no password", spec, err)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	for spec, cause := range map[string]string{
		"https://127.0.0.1/bundle.tar.gz": "needs a public key",
		"git+repo#main:../up":             "not a folder inside the repository",
		"git:main@{1}":                    "name the commit",
		"git:HEAD":                        "not in a git repository",
	} {
		_, err := Open(spec, Options{})
		wantError(t, err, cause)
	}
}

func TestMissingPathOpensAndFailsToFetch(t *testing.T) {
	t.Parallel()
	for _, spec := range []string{filepath.Join(t.TempDir(), "later"), "./later", "later.tar.gz"} {
		if _, err := open(t, spec, Options{}).Fetch(t.Context()); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, want it missing", spec, err)
		}
	}
}

func TestStringHasNoCredentials(t *testing.T) {
	for spec, want := range map[string]string{
		"https://ops:hunter2@127.0.0.1/b.tar.gz?sig=abc":   "https://127.0.0.1/b.tar.gz",
		"git+https://hunter2@127.0.0.1/app.git#v1:policy":  "git+https://127.0.0.1/app.git#v1:policy",
		"git+ssh://git:hunter2@127.0.0.1:2222/app.git#dev": "git+ssh://127.0.0.1:2222/app.git#dev",
		"git+git@localhost:acme/app.git#main":              "git+git@localhost:acme/app.git#main",
		"git+file:///srv/app.git":                          "git+file:///srv/app.git",
		"./policy":                                         "./policy",
	} {
		compare(t, want, open(t, spec, Options{Unverified: true, Token: token}).String())
	}
}
