package source

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/open-policy-agent/opa/v1/bundle"

	"remit/gateway/policy"
)

func TestKeyRefusesAllButWhatWasSigned(t *testing.T) {
	t.Parallel()
	keys := newKeys(t)
	good := keys.signed(t, sample("a"))
	signedBy := func(tokens ...string) policy.Files {
		return with(good, signatureFile, `{"signatures": ["`+strings.Join(tokens, `", "`)+`"]}`)
	}
	mint := func(method jwt.SigningMethod, key any, change func(*claims)) string {
		c, err := keys.public.open(good[signatureFile])
		ok(t, err)
		change(c)
		signed, err := jwt.NewWithClaims(method, c).SignedString(key)
		ok(t, err)
		return signed
	}
	es256 := func(change func(*claims)) string { return mint(jwt.SigningMethodES256, keys.private.key, change) }
	keep := func(*claims) {}
	genuine, newer := strings.Split(es256(keep), "."), strings.Split(es256(func(c *claims) { c.Serial++ }), ".")
	noAlgorithm := base64.RawURLEncoding.EncodeToString([]byte("{}"))
	exclude := func(c *claims) {
		c.Files = slices.DeleteFunc(c.Files, func(f bundle.FileInfo) bool { return f.Name == "site/rules.rego" })
	}

	for name, test := range map[string]struct {
		files policy.Files
		cause string
	}{
		"unsigned":           {sample("a"), "not signed"},
		"altered rule":       {with(good, "site/rules.rego", "package remit.site"), "site/rules.rego was altered"},
		"altered data":       {with(good, "limits/data.yaml", "calls: 9007199254740992"), "limits/data.yaml was altered"},
		"altered case":       {with(good, "site/rules_cases.yaml", "- effect: refuse\n"), "site/rules_cases.yaml was altered"},
		"second document":    {with(good, "limits/data.yaml", "calls: 9007199254740993\n---\ncalls: 1\n"), "altered after signing"},
		"repeated key":       {with(good, ".manifest", `{"rego_version": 0, "rego_version": 1}`), "altered after signing"},
		"added rule":         {with(good, "site/more.rego", "package remit.site"), "site/more.rego is not covered"},
		"added note":         {with(good, "README.md", ""), "README.md is not covered"},
		"added signature":    {with(good, "site/.signatures.json", "{}"), "site/.signatures.json is not covered"},
		"removed file":       {without(good, "site/rules.rego"), "site/rules.rego was signed but is missing"},
		"excluded file":      {signedBy(es256(exclude)), "site/rules.rego is not covered"},
		"delta":              {policy.Files{"patch.json": []byte(`{"data": [{"op": "remove", "path": "/lists"}]}`)}, "delta bundle"},
		"wrong key":          {newKeys(t).signed(t, sample("a")), "not made with this key"},
		"raised serial":      {signedBy(genuine[0] + "." + newer[1] + "." + genuine[2]), "not made with this key"},
		"stripped signature": {signedBy(genuine[0] + "." + genuine[1] + "."), "not made with this key"},
		"stripped token":     {with(good, signatureFile, "{}"), "holds 0 signatures"},
		"two tokens":         {signedBy(es256(keep), es256(keep)), "holds 2 signatures"},
		"not a token":        {signedBy("text"), "malformed"},
		"not JSON":           {with(good, signatureFile, "text"), "malformed"},
		"no algorithm":       {signedBy(noAlgorithm + "." + genuine[1] + "." + genuine[2]), "only ES256"},
		"algorithm none":     {signedBy(mint(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, keep)), `algorithm is "none"`},
		"public key as HMAC": {signedBy(mint(jwt.SigningMethodHS256, keys.publicPEM, keep)), `algorithm is "HS256"`},
		"another scope":      {signedBy(es256(func(c *claims) { c.Scope = "staging" })), `scope "staging"`},
	} {
		t.Run(name, func(t *testing.T) {
			address := serve(t, packed(t, test.files)).URL
			wantRefusal(t, open(t, address, Options{Key: keys.public, Unverified: true}), test.cause)
		})
	}
}

func TestKeyHoldsForFoldersAndRepositories(t *testing.T) {
	t.Parallel()
	keys := newKeys(t)
	repo := newRepository(t)
	commit := repo.commit(with(keys.signed(t, sample("a")), "README.md", "not part of the bundle"))
	folder, inGit := open(t, repo.dir, Options{Key: keys.public}), open(t, "git+"+repo.dir, Options{Key: keys.public})
	wantContent(t, folder, Content{Files: sample("a"), Signed: true, Serial: 7})
	wantContent(t, inGit, Content{Files: sample("a"), Signed: true, Serial: 7, Version: commit})

	repo.commit(sample("b"))
	wantRefusal(t, folder, "main.rego was altered")
	wantRefusal(t, inGit, "main.rego was altered")
}

// opaBuild writes files as opa build does: paths from a slash, the data merged, the tests' cases gone.
func opaBuild(t *testing.T, files policy.Files, privatePEM []byte) []byte {
	b, err := bundle.NewCustomReader(files.Loader()).Read()
	ok(t, err)
	if privatePEM != nil {
		ok(t, b.GenerateSignature(bundle.NewSigningConfig(string(privatePEM), "ES256", ""), "theirs", false))
	}
	var archive bytes.Buffer
	ok(t, bundle.NewWriter(&archive).Write(b))
	return archive.Bytes()
}

func TestBundlesThatOPABuiltLoad(t *testing.T) {
	t.Parallel()
	keys := newKeys(t)
	want, _, err := policy.Parse(sample("a"))
	ok(t, err)
	for key, privatePEM := range map[*PublicKey][]byte{nil: nil, keys.public: keys.privatePEM} {
		content, err := open(t, writeArchive(t, opaBuild(t, sample("a"), privatePEM)), Options{Key: key}).Fetch(t.Context())
		ok(t, err)
		compare(t, fmt.Sprint(key != nil, 0), fmt.Sprint(content.Signed, content.Serial))
		compare(t, []string{".manifest", "data.json", "main.rego", "site/rules.rego", "site/rules_test.rego"}, content.Files.Paths())
		got, _, err := policy.Parse(content.Files)
		ok(t, err)
		compare(t, want.Data, got.Data)
	}
}

func TestTextThatOPADidNotSignIsNotUsed(t *testing.T) {
	t.Parallel()
	keys := newKeys(t)
	files := with(sample("a"), ".manifest", `{"rego_version": 1, "metadata": {"owner": "security"}}`)
	genuine, err := unpack(bytes.NewReader(opaBuild(t, files, keys.privatePEM)))
	ok(t, err)
	want, err := accept(snapshot{files: genuine}, keys.public)
	ok(t, err)

	// The hash sees the last of two equal keys; the manifest's decoder merges them.
	smuggled := with(genuine, ".manifest", `{"metadata": {"smuggled": true},`+string(genuine[".manifest"][1:]))
	wantContent(t, open(t, writeArchive(t, packed(t, smuggled)), Options{Key: keys.public}), want)
}
