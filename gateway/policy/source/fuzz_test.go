package source

import (
	"archive/tar"
	"bytes"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
)

// The names are put in an archive here, since no mutation would get past tar's checksums.
func FuzzAnArchivesFilesStayInsideTheBundle(f *testing.F) {
	f.Add("/site/a.rego", "./data.json", byte(tar.TypeReg), []byte(nil))
	f.Add("a", "a/../../b", byte(tar.TypeDir), []byte("more"))
	f.Fuzz(func(t *testing.T, first, second string, kind byte, more []byte) {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		if w.WriteHeader(&tar.Header{Name: first, Typeflag: kind}) != nil || w.WriteHeader(&tar.Header{Name: second, Typeflag: tar.TypeReg}) != nil {
			return
		}
		archive.Write(more)
		files, _ := untar(tar.NewReader(&archive))
		for name := range files {
			if !filepath.IsLocal(name) || name == "." || filepath.Clean(name) != name || strings.ContainsAny(name, "\\\n") {
				t.Fatalf("it has the file %q", name)
			}
		}
	})
}

// Opening a source fetches nothing.
func FuzzASpecsPasswordIsNeverShown(f *testing.F) {
	const secret = "Zq7marker"
	f.Add("git+https", "user", "", "git.example/policy.git#main:site")
	f.Add("https", "", "/#", "bundles.example/b.tar.gz?signature=x")
	f.Fuzz(func(t *testing.T, scheme, user, password, rest string) {
		if strings.Contains(scheme+user+rest, secret) || strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz+") != "" {
			return
		}
		s, err := Open(scheme+"://"+url.UserPassword(user, password+secret).String()+"@"+rest, Options{Unverified: true})
		if err != nil && strings.Contains(err.Error(), secret) || err == nil && strings.Contains(s.name, secret) {
			t.Fatalf("got %+v, %v", s, err)
		}
	})
}

func FuzzAFolderOfARepositoryIsInsideIt(f *testing.F) {
	f.Add("HEAD~1:./policy/../site")
	f.Add(":/..")
	f.Fuzz(func(t *testing.T, spec string) {
		if at, err := parseTreeish(spec); err == nil && (!filepath.IsLocal(at.subdir) || at.ref == "") {
			t.Fatalf("%q is read as %+v", spec, at)
		}
	})
}
