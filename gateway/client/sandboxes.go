package client

import (
	"context"

	"remit/gateway/wire"
)

// Sandboxes lists the tasks' sandboxes, the last used first.
func (c *Client) Sandboxes(ctx context.Context) ([]wire.Sandbox, error) {
	return call[[]wire.Sandbox](ctx, c, to("GET /sandboxes"))
}

// StopSandbox ends what runs in a task's sandbox, and keeps its files.
func (c *Client) StopSandbox(ctx context.Context, task string) (wire.Sandbox, error) {
	return call[wire.Sandbox](ctx, c, to("POST /sandboxes/%s/stop", task))
}

// RemoveSandbox stops a task's sandbox and deletes its files.
func (c *Client) RemoveSandbox(ctx context.Context, task string) (wire.Sandbox, error) {
	return call[wire.Sandbox](ctx, c, to("DELETE /sandboxes/%s", task))
}
