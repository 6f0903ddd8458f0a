package source

import (
	"bytes"
	"io"
	"testing"

	"github.com/open-policy-agent/opa/v1/bundle"

	"remit/gateway/policy"
	"remit/policies"
)

func TestArchiveHoldsItsFilesVerbatim(t *testing.T) {
	t.Parallel()
	keys, files := newKeys(t), sample("a")
	unsigned := writeArchive(t, build(t, files, BuildOptions{Serial: 7}))
	wantContent(t, open(t, unsigned, Options{}), Content{Files: files})

	signed := writeArchive(t, build(t, files, BuildOptions{Key: keys.private, Serial: 1<<62 + 1}))
	wantContent(t, open(t, signed, Options{Key: keys.public}), Content{Files: files, Signed: true, Serial: 1<<62 + 1})
	wantContent(t, open(t, signed, Options{}), Content{Files: files})
}

func TestUnsignedBuildIsReproducible(t *testing.T) {
	first := build(t, sample("a"), BuildOptions{})
	compare(t, first, build(t, sample("a"), BuildOptions{Serial: 2}))
	compare(t, []byte{0, 0, 0, 0}, first[4:8]) // gzip's timestamp
}

func TestOPAVerifiesWhatWeSign(t *testing.T) {
	t.Parallel()
	keys := newKeys(t)
	read := func(archive []byte) error {
		known := map[string]*bundle.KeyConfig{"default": {Key: string(keys.publicPEM), Algorithm: "ES256"}}
		config := bundle.NewVerificationConfig(known, "default", "", nil)
		_, err := bundle.NewReader(bytes.NewReader(archive)).WithBundleVerificationConfig(config).Read()
		return err
	}
	stock, err := policy.ReadFS(policies.Stock)
	ok(t, err)
	for _, files := range []policy.Files{sample("a"), stock} {
		ok(t, read(build(t, files, BuildOptions{Key: keys.private, Serial: 7})))
		wantError(t, read(packed(t, with(keys.signed(t, files), "main.rego", "package remit"))), "digest mismatch")
	}
}

func TestBuildRefusesWhatWouldNotLoad(t *testing.T) {
	t.Parallel()
	key := newKeys(t).private
	for cause, files := range map[string]policy.Files{
		`"README.md" cannot be part`:        {"README.md": nil},
		`".signatures.json" cannot be part`: {signatureFile: nil},
		`"/main.rego" cannot be part`:       {"/main.rego": nil},
		"delta bundle":                      {"patch.json": nil},
		"signing the bundle: data.yaml":     {"data.yaml": []byte("a: [")},
		"larger than the limit":             {"a.rego": make([]byte, policy.MaxBundle), "b.rego": {0}},
	} {
		wantError(t, Build(io.Discard, files, BuildOptions{Key: key}), cause)
	}
}
