// Package sandboxes is the gateway's view of the runners' sandboxes.
package sandboxes

import (
	"context"
	"errors"
	"io"
	"time"

	"remit/gateway"
)

// Registry knows which runner has which task's sandbox, and sends errands there.
type Registry struct{}

// New returns a registry that forgets a runner which is silent for as long as a lease. Zero is the default.
func New(*gateway.Gateway, time.Duration) *Registry { return &Registry{} }

// ErrNoSandbox reports a task whose sandbox no live runner has.
var ErrNoSandbox = errors.New("the task has no sandbox")

// Files runs a job of the package sandbox/files inside a task's sandbox. Stdin may be nil.
func (*Registry) Files(_ context.Context, _ string, _ []string, _ io.Reader, _ io.Writer) error {
	return ErrNoSandbox
}
