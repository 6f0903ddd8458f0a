package servertest

import (
	"os"
	"slices"
	"sync"
	"testing"

	"remit/gateway/server"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

var leases struct {
	sync.Mutex
	idle     []*Gateway
	cleanups []func()
}

// Lease lends a test a gateway with the stock bundle and an empty roster, which
// allows commands. Under the race detector that saves a second over [Start], but
// the ledger has earlier tests' records. The package's TestMain must call [RunLeasing].
func Lease(t testing.TB) *Gateway {
	t.Helper()
	var g *Gateway
	leases.Lock()
	if n := len(leases.idle); n > 0 {
		g, leases.idle = leases.idle[n-1], leases.idle[:n-1]
	}
	leases.Unlock()
	if g == nil {
		g = Start(outliving{t}, server.Options{AllowCommands: true})
	}
	g.t = t
	for id := range g.Gateway.Roster().Roster.Connections { // pruning leaves a connection disabled
		if c, _ := g.Gateway.Roster().Connection(id); c != nil {
			Must(g.Admin.MoveConnection(t.Context(), id, "enable"))(t)
		}
	}
	Must(g.Admin.Apply(t.Context(), wire.Apply{Prune: true, Force: true}, []byte("people: []")))(t)
	t.Cleanup(func() {
		leases.Lock()
		defer leases.Unlock()
		if !t.Failed() {
			leases.idle = append(leases.idle, g)
		}
	})
	return g
}

// RunLeasing runs a package's tests and then stops the gateways that they
// leased. It also lets the test binary be the server of a [RigCommand].
func RunLeasing(m *testing.M) {
	upstreamtest.MainIfChild()
	m.Run()
	for _, cleanup := range slices.Backward(leases.cleanups) {
		cleanup()
	}
}

// outliving keeps what a test sets up until all tests have run.
type outliving struct{ testing.TB }

func (outliving) Logf(string, ...any) {}

func (outliving) Cleanup(cleanup func()) {
	leases.Lock()
	defer leases.Unlock()
	leases.cleanups = append(leases.cleanups, cleanup)
}

func (t outliving) TempDir() string {
	dir := Must(os.MkdirTemp("", "remit-test"))(t) // a test's own would be removed too soon
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
