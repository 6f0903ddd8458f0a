package reload

import (
	"context"
	"errors"

	lru "github.com/hashicorp/golang-lru/v2"
)

// ErrNotReady is the answer to whoever will not wait for what has yet to be worked out.
var ErrNotReady = errors.New("this has not been worked out yet")

// A memo keeps the latest results of slow work, and does one piece of it at a time.
type memo[K comparable, V any] struct {
	known *lru.Cache[K, V]
	turn  chan struct{}
}

func newMemo[K comparable, V any](size int) memo[K, V] {
	known, _ := lru.New[K, V](size) // it fails only for a size below 1
	return memo[K, V]{known, make(chan struct{}, 1)}
}

// get does the work unless its result is known. Whoever gives up leaves the queue, but work that has begun goes on.
func (m memo[K, V]) get(ctx context.Context, key K, wait bool, work func() (V, error)) (V, error) {
	result, ok := m.known.Get(key)
	if ok {
		return result, nil
	} else if !wait {
		return result, ErrNotReady
	}
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	if result, ok := m.known.Get(key); ok {
		return result, nil
	}
	result, err := work()
	if err == nil {
		m.known.Add(key, result)
	}
	return result, err
}
