package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"testing"

	"remit/gateway/policy"
)

// headers returns an archive of entries with no content, whatever size they claim.
func headers(t *testing.T, entries ...tar.Header) []byte {
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	ok(t, err)
	for _, header := range entries {
		ok(t, tar.NewWriter(zipped).WriteHeader(&header))
	}
	ok(t, zipped.Close())
	return archive.Bytes()
}

func TestArchiveThatTarMadeLoads(t *testing.T) {
	t.Parallel()
	archive := headers(t,
		tar.Header{Typeflag: tar.TypeXGlobalHeader},
		tar.Header{Name: "./", Typeflag: tar.TypeDir},
		tar.Header{Name: "./site/", Typeflag: tar.TypeDir},
		tar.Header{Name: "./site/._rules.rego"},
		tar.Header{Name: "./site/rules.rego"},
		tar.Header{Name: "./README.md"},
	)
	wantContent(t, open(t, writeArchive(t, archive), Options{}), Content{Files: policy.Files{"site/rules.rego": {}}})
}

func TestBadArchivesAreRefused(t *testing.T) {
	t.Parallel()
	whole := build(t, sample("a"), BuildOptions{})
	damaged := slices.Clone(whole)
	damaged[len(damaged)-5]++
	for name, test := range map[string]struct {
		archive []byte
		cause   string
	}{
		"not an archive": {[]byte("<html>Sign in</html>"), "not a .tar.gz archive"},
		"cut short":      {whole[:len(whole)-1], "unexpected EOF"},
		"damaged":        {damaged, "invalid checksum"},
		"escape":         {headers(t, tar.Header{Name: "../main.rego"}), "not a plain path"},
		"detour":         {headers(t, tar.Header{Name: "site/../main.rego"}), "not a plain path"},
		"backslash":      {headers(t, tar.Header{Name: `..\main.rego`}), "not a plain path"},
		"line break":     {headers(t, tar.Header{Name: "a\nb.rego"}), "not a plain path"},
		"symbolic link":  {headers(t, tar.Header{Name: "a.rego", Typeflag: tar.TypeSymlink, Linkname: "b"}), "is a link"},
		"hard link":      {headers(t, tar.Header{Name: "a.rego", Typeflag: tar.TypeLink, Linkname: "b"}), "is a link"},
		"duplicate":      {headers(t, tar.Header{Name: "a.rego"}, tar.Header{Name: "/a.rego"}), "a.rego appears twice"},
		"delta":          {headers(t, tar.Header{Name: "/patch.json"}), "delta bundle"},
		"bomb":           {headers(t, tar.Header{Name: "notes.txt", Size: 1 << 40}), "limit of 32 MiB"},
		"huge signature": {headers(t, tar.Header{Name: signatureFile, Size: 1 << 40}), "limit of 32 MiB"},
		"many entries":   {headers(t, slices.Repeat([]tar.Header{{Name: "a/", Typeflag: tar.TypeDir}}, maxEntries+1)...), "more than 10000 files"},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, open(t, serve(t, test.archive).URL, Options{Unverified: true}), test.cause)
		})
	}
}

// endless repeats its bytes for ever.
type endless struct {
	bytes.Reader
	data []byte
}

func (e *endless) Read(p []byte) (int, error) {
	if e.Len() == 0 {
		e.Reset(e.data)
	}
	return e.Reader.Read(p)
}

func TestEndlessPaddingIsRefused(t *testing.T) {
	t.Parallel()
	var padding bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&padding, gzip.NoCompression)
	ok(t, err)
	_, err = zipped.Write(make([]byte, 1<<20))
	ok(t, errors.Join(err, zipped.Close()))

	_, err = unpack(io.MultiReader(bytes.NewReader(packed(t, sample("a"))), &endless{data: padding.Bytes()}))
	if !errors.Is(err, policy.ErrTooLarge) {
		t.Fatalf("got %v, want it too large", err)
	}
}

func TestLimitIsOnTheFilesTogether(t *testing.T) {
	var room budget
	ok(t, room.take("a.rego", policy.MaxBundle-1))
	ok(t, room.take(signatureFile, maxSignature))
	ok(t, room.take("b.rego", 1))
	wantError(t, room.take("c.rego", 1), "limit of 32 MiB")
}
