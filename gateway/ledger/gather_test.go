package ledger_test

import (
	"sync"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/store"
)

// The callers leave one by one, so each batch waits for more than will come.
func TestABatchDoesNotWaitLongForCallersThatHaveLeft(t *testing.T) {
	t.Parallel()
	const callers = 40
	c := openChain(t, store.Options{})
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			for n := range caller + 1 {
				if _, err := c.Append(decision(caller*callers + n)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	servertest.Same(t, "the records", int(c.Head().ID), callers*(callers+1)/2)
	servertest.Same(t, "the problems", c.problems(), "")
}
