// Package confined runs another maker's agent program in a sandbox, as a harness.
package confined

import (
	"context"
	"log/slog"
	"time"

	"remit/gateway/wire"
	"remit/runner/builtin"
	"remit/sandbox"
)

// Options configures a harness. It needs URL and Pool.
type Options struct {
	URL     string // the gateway's
	Pool    *sandbox.Pool
	Logger  *slog.Logger
	Backoff time.Duration // the first wait after a failure; the default is a second
}

// Harness is safe for concurrent use.
type Harness struct{ opts Options }

// New returns a harness.
func New(opts Options) *Harness { return &Harness{opts} }

// Close closes the connections that no run is using.
func (*Harness) Close() {}

// Run works until the agent has to wait, or ctx ends.
func (*Harness) Run(context.Context, wire.Lease, builtin.Report) wire.RunEnd {
	return wire.RunEnd{Outcome: wire.RunFailed, Text: sandbox.ErrNoDriver.Error()}
}
