package runner

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"remit/gateway/wire"
)

// answerTime is longer than the gateway keeps any request waiting.
const answerTime = 90 * time.Second

// persist repeats a request until the gateway has taken or refused it, or ctx ends.
func (r runner) persist(ctx context.Context, what string, request func(context.Context) error) error {
	// The waits stay short, so that a heartbeat reaches a restarted gateway within the lease.
	waits := &backoff.ExponentialBackOff{InitialInterval: r.Backoff / 4, MaxInterval: 3 * r.Backoff, Multiplier: 2, RandomizationFactor: 0.5}
	warned := false
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		attempt, cancel := context.WithTimeout(ctx, answerTime)
		defer cancel()
		err := request(attempt)
		if status := statusOf(err); status != 0 && status < 500 && status != http.StatusTooManyRequests {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		if !warned {
			r.Logger.Warn("waiting for the gateway", "while", what, "error", err)
		}
		warned = true
	}))
	return err
}

// statusOf returns the status with which the gateway answered, or 0.
func statusOf(err error) int {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem.Status
	}
	return 0
}
