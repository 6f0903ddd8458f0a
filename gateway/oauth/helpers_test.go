package oauth_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/oauth/oauthtest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func TestMain(m *testing.M) { ct.Main(m) }

const (
	page = "/admin/connections/tracker"
	code = "oauth: {grant: authorization_code}"

	// soon is when a token is due for renewal, and still good.
	soon = oauthtest.Life * 9 / 10
)

// A rig is a gateway whose connection, tracker, is a server behind OAuth.
type rig struct {
	*st.Gateway
	t      *testing.T
	issuer *oauthtest.Issuer
	server *oauthtest.Server
	admin  *ct.Client
	agent  *st.Agent

	diskFull atomic.Bool
	log      lockedBuffer
}

type lockedBuffer struct {
	sync.Mutex
	text []byte
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	b.text = append(b.text, p...)
	return len(p), nil
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return string(b.text)
}

// start ends each test with a search for the issuer's secrets.
func start(t *testing.T, stateless bool) *rig {
	t.Parallel()
	r := &rig{t: t}
	var ahead atomic.Pointer[st.Gateway]
	r.issuer = oauthtest.StartIssuer(t, func() time.Time { return ahead.Load().Options.Now() })
	r.server = oauthtest.StartServer(t, r.issuer, stateless)
	r.Gateway = st.Start(t, server.Options{
		Logger: slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Store: store.Options{Commit: func(commit func() error) error {
			if r.diskFull.Load() {
				return errors.New("the disk is full")
			}
			return commit()
		}},
	})
	ahead.Store(r.Gateway)
	r.issuer.AllowRedirect(r.URL + page + "/oauth/callback")
	r.admin = ct.As(t, r.Gateway, "admin").Trusting(oauthtest.CA())
	r.connect(code)
	r.Apply(`{people: [{id: lead, projects: [PU]}, {id: other, roles: [admin]}], agents: [{id: analyst, connections: [tracker]}],
	  engagements: [{agent: analyst, project: PU, supervisor: lead, connections: {tracker: {}}}]}`)
	r.agent = r.Agent("analyst", "PU")
	r.secret("client", oauthtest.ClientSecret)
	t.Cleanup(r.leftNoSecret)
	return r
}

func (r *rig) entry(id, url, settings string) string {
	return fmt.Sprintf(`{id: %s, url: %q, ca: %q, tools: {echo: read}, %s}`, id, url, oauthtest.CA(), strings.ReplaceAll(settings, "ISSUER", r.issuer.URL))
}

func (r *rig) connect(settings string) {
	r.t.Helper()
	r.Apply("connections: [" + r.entry("tracker", r.server.URL, settings) + "]")
}

func (r *rig) secret(name, value string) {
	r.t.Helper()
	st.Must(r.Admin.SetSecret(r.t.Context(), name, value))(r.t)
}

// authorise leaves the connection working.
func (r *rig) authorise() {
	r.t.Helper()
	r.admin.Authorise("tracker").Is(http.StatusOK).Shows("Given by admin")
	r.Accept("tracker")
	r.call()
}

func (r *rig) call() string {
	r.t.Helper()
	return r.clean(r.agent.Expect("ran", "tracker__echo", `{}`).Body)
}

// fails checks that a call ends in an error with those words, and that the tool did not run.
func (r *rig) fails(parts ...string) {
	r.t.Helper()
	before := r.server.Calls.Load()
	st.Mentions(r.t, r.clean(r.agent.Expect("error", "tracker__echo", `{}`).Text()), parts...)
	st.Same(r.t, "the calls that ran", r.server.Calls.Load()-before, 0)
}

// crowd makes calls all at once.
func (r *rig) crowd() {
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			if reply, err := r.agent.Send(r.t.Context(), st.CallMessage("tracker__echo", `{}`)); err != nil || reply.Verdict() != "ran" {
				r.t.Errorf("one call of several: %+v, %v", reply, err)
			}
		})
	}
	calls.Wait()
}

func (r *rig) listed() wire.Connection {
	r.t.Helper()
	connections := st.Must(r.Admin.Connections(r.t.Context()))(r.t)
	r.clean(string(st.Must(json.Marshal(connections))(r.t)))
	return connections[slices.IndexFunc(connections, func(c wire.Connection) bool { return c.ID == "tracker" })]
}

func (r *rig) refreshes(want int) {
	r.t.Helper()
	st.Same(r.t, "the refreshes", r.issuer.Count("refresh_token"), want)
}

// beforeToken has the issuer run f at its token endpoint.
func (r *rig) beforeToken(f func(http.ResponseWriter) (answered bool)) {
	r.issuer.Set(oauthtest.IssuerOptions{Before: func(w http.ResponseWriter, req *http.Request) bool {
		return strings.HasSuffix(req.URL.Path, "/token") && f(w)
	}})
}

func (r *rig) clean(text string) string {
	r.t.Helper()
	for _, secret := range r.issuer.Secrets() {
		if i := strings.Index(text, secret); i >= 0 {
			r.t.Errorf("%s is in %.300q", secret, text[i:])
		}
	}
	return text
}

func (r *rig) leftNoSecret() {
	st.Must(0, r.Stop())(r.t)
	r.clean(r.log.String())
	st.Must(0, filepath.WalkDir(r.Options.Store.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(st.Must(os.ReadFile(path))(r.t), []byte("marker-")) {
			r.t.Errorf("%s holds a secret unsealed", path)
		}
		return err
	}))(r.t)
}
