package reload_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/google/renameio/v2"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/policy/source"
	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// edition returns a bundle that allows everything by a rule that has n in its
// name. It compiles in a fraction of the stock bundle's time.
func edition(n int) policy.Files {
	return policy.Files{"main.rego": fmt.Appendf(nil, `package remit

decision := {"effect": "allow", "findings": {{"rule": "edition.%d", "reason": "all is allowed"}}}
`, n)}
}

func with(files policy.Files, name, text string) policy.Files {
	files = maps.Clone(files)
	files[name] = []byte(text)
	return files
}

// A place is a source that a test can put bundles in.
type place struct {
	spec string
	key  *source.PublicKey
	put  func(policy.Files)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFiles(t testing.TB, dir string, files policy.Files) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, renameio.WriteFile(path, content, 0o600))
	}
}

// folder swaps a link, as Kubernetes does, so that a change to several files is one change.
func folder(t testing.TB) place {
	link := filepath.Join(t.TempDir(), "policy")
	return place{spec: link, put: func(files policy.Files) {
		next := t.TempDir()
		writeFiles(t, next, files)
		check(t, renameio.Symlink(next, link))
	}}
}

func pack(t testing.TB, files policy.Files, opts source.BuildOptions) []byte {
	var packed bytes.Buffer
	check(t, source.Build(&packed, files, opts))
	return packed.Bytes()
}

func archive(t testing.TB) place {
	path := filepath.Join(t.TempDir(), "bundle.tar.gz")
	return place{spec: path, put: func(files policy.Files) {
		check(t, renameio.WriteFile(path, pack(t, files, source.BuildOptions{}), 0o600))
	}}
}

func repository(t testing.TB) place {
	dir := t.TempDir()
	tree := servertest.Must(servertest.Must(git.PlainInit(dir, false))(t).Worktree())(t)
	return place{spec: "git+" + dir + "#master:policy", put: func(files policy.Files) {
		writeFiles(t, filepath.Join(dir, "policy"), files)
		servertest.Must(tree.Add("policy"))(t)
		servertest.Must(tree.Commit("Change the policy", &git.CommitOptions{Author: &object.Signature{Name: "security"}}))(t)
	}}
}

func newKeys(t testing.TB) (*source.PrivateKey, *source.PublicKey) {
	private, public, err := source.GenerateKey()
	check(t, err)
	return servertest.Must(source.ParsePrivateKey(private))(t), servertest.Must(source.ParsePublicKey(public))(t)
}

// A bundleServer signs what is put in it with the serials 1, 2 and so on.
type bundleServer struct {
	place
	signer  *source.PrivateKey
	archive atomic.Pointer[[]byte]
}

func newBundleServer(t testing.TB) *bundleServer {
	s := new(bundleServer)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := *s.archive.Load()
		w.Header().Set("ETag", `"`+store.Digest(body)+`"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}))
	t.Cleanup(web.Close)
	s.spec = web.URL + "/bundle.tar.gz"
	s.signer, s.key = newKeys(t)
	var serial int64
	s.put = func(files policy.Files) {
		serial++
		s.archive.Store(new(pack(t, files, source.BuildOptions{Key: s.signer, Serial: serial})))
	}
	return s
}

// A site is an office whose gateway follows a place.
type site struct {
	*servertest.Office
	t       testing.TB
	logFile string
}

func follow(t testing.TB, p place, first policy.Files, folder store.Options) *site {
	t.Helper()
	p.put(first)
	log := servertest.Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	t.Cleanup(func() { log.Close() })
	return &site{t: t, logFile: log.Name(), Office: servertest.StartOffice(t, server.Options{
		Store: folder, Logger: slog.New(slog.NewTextHandler(log, nil)),
		Policy: p.spec, PolicySource: source.Options{Key: p.key, Poll: 10 * time.Millisecond},
	})}
}

func (s *site) log() string { return string(servertest.Must(os.ReadFile(s.logFile))(s.t)) }

func (s *site) status() wire.PolicyStatus {
	return servertest.Must(s.Admin.PolicyStatus(s.t.Context()))(s.t)
}

func (s *site) metrics() string {
	page, request := httptest.NewRecorder(), httptest.NewRequestWithContext(s.t.Context(), http.MethodGet, "/metrics", nil)
	request.RemoteAddr = "127.0.0.1:1"
	s.ServeHTTP(page, request)
	return page.Body.String()
}

func (s *site) notices(name string) []*wire.Entry {
	return s.Ledger(wire.LedgerFilter{Kind: "notice", Name: name})
}

func (s *site) await(files policy.Files) {
	s.t.Helper()
	servertest.Eventually(s.t, "the bundle is in force, and no failure is shown", func() bool {
		return s.Core().Bundle().Revision == files.Digest() && s.status().Failure == nil
	})
}

func (s *site) awaitFailure(cause string) (failure *wire.LoadFailure) {
	s.t.Helper()
	servertest.Eventually(s.t, "the status says "+cause, func() bool {
		failure = s.status().Failure
		return failure != nil && strings.Contains(failure.Error, cause)
	})
	return failure
}

// judgesBy ends the test unless that edition decides a call.
func (s *site) judgesBy(n int) {
	s.t.Helper()
	s.Analyst.Expect("ran", "tracker__get_issue", servertest.InScope)
	last := servertest.Must(s.Admin.Entries(s.t.Context(), wire.LedgerFilter{Kind: "tool"}, 1))(s.t)[0]
	servertest.Same(s.t, "the rule", last.Rules[0], fmt.Sprint("edition.", n))
}

// advance puts editions in force, one after another.
func (s *site) advance(p place, editions ...int) {
	s.t.Helper()
	for _, n := range editions {
		p.put(edition(n))
		s.await(edition(n))
	}
}

// settle returns once the gateway has dealt with what the place has, which is
// files. A failure that then clears is the only sign of a load that changes nothing.
func (s *site) settle(p place, files policy.Files) {
	s.t.Helper()
	p.put(with(files, "broken.rego", "pakage"))
	s.awaitFailure("broken.rego")
	p.put(files)
	servertest.Eventually(s.t, "the failure clears", func() bool { return s.status().Failure == nil })
}

// altered replaces text in an archive with text of the same length.
func altered(t testing.TB, archive []byte, old, replacement string) []byte {
	tar := servertest.Must(io.ReadAll(servertest.Must(gzip.NewReader(bytes.NewReader(archive)))(t)))(t)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	servertest.Must(w.Write(bytes.Replace(tar, []byte(old), []byte(replacement), 1)))(t)
	check(t, w.Close())
	return packed.Bytes()
}

// activateAs activates a bundle with none of a reload's checks.
func activateAs(t testing.TB, g *gateway.Gateway, b *policy.Bundle, from string) {
	author := g.Notice(ledger.Notice{Actor: gateway.Self, Name: "policy.load"})
	servertest.Must(g.Activate(t.Context(), author, b, gateway.Provenance{Source: from}))(t)
}
