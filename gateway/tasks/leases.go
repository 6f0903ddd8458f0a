package tasks

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pocketbase/dbx"
)

// Lease is a live run's hold on its task. Only its token's hash is stored. Its
// clock is not, so a restart of the gateway gives every runner its full time again.
type Lease struct {
	*Run
	Gone <-chan struct{} // closed when the run has ended

	gone  chan struct{}
	heard atomic.Pointer[time.Time]
}

// Renew notes that the runner is alive.
func (l *Lease) Renew() { l.heard.Store(new(time.Now())) }

// Silent returns how long it is since the runner was last heard.
func (l *Lease) Silent() time.Duration { return time.Since(*l.heard.Load()) }

const tokenPrefix = "remit_run_"

type tokenHash [sha256.Size]byte

func hashOf(token string) tokenHash { return sha256.Sum256([]byte(token)) }

// NewToken returns a token for a lease.
func NewToken() string { return tokenPrefix + rand.Text() }

// IsToken reports whether a token is of the kind that leases have.
func IsToken(token string) bool { return strings.HasPrefix(token, tokenPrefix) }

// Lease returns the lease that has a token, or fails with [ErrLeaseGone].
func (ts *Tasks) Lease(token string) (*Lease, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if l := ts.leases[hashOf(token)]; l != nil {
		return l, nil
	}
	return nil, ErrLeaseGone
}

// Leases returns those of all live runs.
func (ts *Tasks) Leases() []*Lease {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.Collect(maps.Values(ts.leases))
}

func (ts *Tasks) loadLeases() error {
	live, err := ts.runs(dbx.NewExp("live = 1"))
	for _, r := range live {
		ts.grant(r)
	}
	return err
}

func (ts *Tasks) grant(r *Run) {
	gone := make(chan struct{})
	l := &Lease{Run: r, Gone: gone, gone: gone}
	l.Renew()
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.leases[r.Token] = l
}

func (ts *Tasks) revoke(r *Run) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	close(ts.leases[r.Token].gone)
	delete(ts.leases, r.Token)
}
