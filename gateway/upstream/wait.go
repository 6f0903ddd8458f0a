package upstream

import (
	"time"

	"github.com/cenkalti/backoff/v5"
)

// settled is how long something must have worked for its next failure to start
// the backoff afresh.
const settled = 10 * time.Second

func newBackOff() *backoff.ExponentialBackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.Multiplier, b.MaxInterval = 50*time.Millisecond, 2, 30*time.Second
	return b
}

// within waits for done for at most d, and reports whether it came.
func within(d time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}

// signal leaves a token in a channel of capacity one, unless one is there.
func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}
