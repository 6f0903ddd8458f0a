// Package servertest starts a real gateway for a test, and speaks to it as
// people and agents do.
package servertest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/hangup"
	"remit/gateway/server"
	"remit/gateway/wire"
)

// Gateway is a gateway on loopback, which stops when the test ends.
type Gateway struct {
	*server.Server
	Options server.Options // what Restart opens it with
	URL     string
	Admin   *client.Client

	t       testing.TB
	running atomic.Pointer[server.Server]
	ahead   atomic.Int64 // of the real clock
}

// Start starts a gateway. Options may be zero. Unless they say otherwise, its
// time limits are so long, and its disk floor so low, that no busy machine meets them.
func Start(t testing.TB, opts server.Options) *Gateway {
	t.Helper()
	g := &Gateway{t: t}
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s := g.running.Load(); s != nil {
			s.ServeHTTP(w, r)
		} else {
			http.Error(w, "stopped", http.StatusServiceUnavailable)
		}
	}))
	web.Listener, web.Config.ConnContext = hangup.Listener(web.Listener), hangup.ConnContext
	web.Start()
	g.URL, opts.PublicURL = web.URL, cmp.Or(opts.PublicURL, web.URL)
	opts.Store.Dir, opts.Store.MinFree = cmp.Or(opts.Store.Dir, t.TempDir()), cmp.Or(opts.Store.MinFree, 1)
	opts.EvalTimeout, opts.SyncTimeout = cmp.Or(opts.EvalTimeout, time.Minute), cmp.Or(opts.SyncTimeout, time.Minute)
	opts.Backoff = cmp.Or(opts.Backoff, time.Millisecond)
	if opts.Now == nil {
		opts.Now = func() time.Time { return time.Now().UTC().Add(time.Duration(g.ahead.Load())) }
	}
	g.Options = opts
	t.Cleanup(func() {
		if err := g.Stop(); err != nil {
			t.Logf("stopping the gateway: %v", err) // as it must, after a test has broken its disk
		}
		web.CloseClientConnections()
		web.Close()
	})
	g.Restart()
	return g
}

// Stop closes the gateway, and frees its data folder.
func (g *Gateway) Stop() error {
	if s := g.running.Swap(nil); s != nil {
		return s.Close()
	}
	return nil
}

// Restart opens the data folder again, at the same URL.
func (g *Gateway) Restart() {
	g.t.Helper()
	if err := g.Stop(); err != nil {
		g.t.Logf("stopping the gateway: %v", err)
	}
	g.Server = Must(server.Open(g.t.Context(), g.Options))(g.t)
	g.running.Store(g.Server)
	g.Admin = client.New(g.URL, g.AdminToken())
}

// AdminToken returns the token that the gateway wrote for the admin.
func (g *Gateway) AdminToken() string {
	g.t.Helper()
	return strings.TrimSpace(string(Must(os.ReadFile(filepath.Join(g.Options.Store.Dir, server.AdminTokenFile)))(g.t)))
}

// Advance moves the gateway's clock forward, unless the test gave it its own.
func (g *Gateway) Advance(d time.Duration) { g.ahead.Add(int64(d)) }

// Apply applies a team file, and accepts the tools of the connections named.
func (g *Gateway) Apply(team string, accept ...string) {
	g.t.Helper()
	Must(g.Admin.Apply(g.t.Context(), wire.Apply{}, []byte(team)))(g.t)
	for _, id := range accept {
		g.Accept(id)
	}
}

// Accept accepts a connection's tools as they are now.
func (g *Gateway) Accept(connection string) {
	g.t.Helper()
	review := Must(g.Admin.Review(g.t.Context(), connection))(g.t)
	Must(g.Admin.Accept(g.t.Context(), connection, review.Digest))(g.t)
}

// Token makes a token.
func (g *Gateway) Token(holder wire.Holder) string {
	g.t.Helper()
	return Must(g.Admin.CreateToken(g.t.Context(), wire.NewToken{Holder: holder}))(g.t).Token
}

// Person returns a client with a new token for that person.
func (g *Gateway) Person(id string) *client.Client {
	g.t.Helper()
	return client.New(g.URL, g.Token(wire.Holder{Person: id}))
}

// Agent returns an MCP client with a new token for that agent.
func (g *Gateway) Agent(id, project string) *Agent {
	g.t.Helper()
	return NewAgent(g.t, g.URL, g.Token(wire.Holder{Agent: id, Project: project}))
}

// Ledger returns the decisions that f selects, oldest first and with their inputs.
func (g *Gateway) Ledger(f wire.LedgerFilter) (entries []*wire.Entry) {
	g.t.Helper()
	export := Must(g.Admin.Export(g.t.Context(), f, false))(g.t)
	defer export.Close()
	for entry, err := range client.ReadEntries(export) {
		entries = append(entries, Must(entry, err)(g.t))
	}
	return entries
}

// Must ends the test unless a call succeeded: Must(os.ReadFile(name))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Eventually waits for something that happens in the background.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}
