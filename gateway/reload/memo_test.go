package reload

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestSlowWorkIsDoneOnceAndOnePieceAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, release := newMemo[int, int](4), make(chan struct{})
		var begun atomic.Int32
		get := func(ctx context.Context, key int, wait bool) (int, error) {
			return m.get(ctx, key, wait, func() (int, error) { begun.Add(1); <-release; return key * 10, nil })
		}
		var askers sync.WaitGroup
		for _, key := range []int{1, 2, 1, 2, 1} {
			askers.Go(func() {
				if got, err := get(t.Context(), key, true); got != key*10 || err != nil {
					t.Errorf("for %d: got %d, %v", key, got, err)
				}
			})
		}
		synctest.Wait()
		gone, leave := context.WithCancel(t.Context())
		leave()
		_, hurried := get(t.Context(), 1, false)
		_, left := get(gone, 3, true)
		if begun.Load() != 1 || !errors.Is(hurried, ErrNotReady) || !errors.Is(left, context.Canceled) {
			t.Errorf("%d began at once; without waiting: %v; after leaving: %v", begun.Load(), hurried, left)
		}
		close(release)
		askers.Wait()
		if got, err := get(t.Context(), 2, false); got != 20 || err != nil || begun.Load() != 2 {
			t.Errorf("got %d, %v, after %d pieces of work", got, err, begun.Load())
		}
	})
}
