package ledger_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"remit/gateway/ledger"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
)

// Half of the callers muster and then append nothing, as when a refusal is only counted.
func TestAConvoyWaitsNeitherForItsStragglersNorForADiskThatHangs(t *testing.T) {
	t.Parallel()
	const callers, each = 64, 20
	var open atomic.Pointer[ledger.Ledger]
	c := openChain(t, store.Options{Commit: func(commit func() error) error {
		if l := open.Load(); l != nil {
			l.Muster() // so the commit hangs until the convoy has left without it
		}
		return commit()
	}})
	open.Store(c.Ledger)
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			for n := range each {
				if c.Muster(); caller%2 == 0 {
					if _, err := c.Append(decision(caller*each + n)); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	all.Wait()
	servertest.Same(t, "the records", int(c.Head().ID), callers/2*each)
	servertest.Same(t, "the problems", c.problems(), "")
}
