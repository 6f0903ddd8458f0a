package client

import (
	"context"

	"remit/gateway/wire"
)

// These take a runner's token, and then the token of its lease. A run whose
// lease is gone gets a [*wire.Problem] with status 401 from each.

func toRunner(pattern string) request {
	r := to(pattern)
	r.root = "/runner"
	return r
}

// Lease waits for a run. Its id is "" if there was none in time.
func (c *Client) Lease(ctx context.Context, r wire.LeaseRequest) (wire.Lease, error) {
	return call[wire.Lease](ctx, c, with(toRunner("POST /lease"), r))
}

// Heartbeat renews a lease. It returns when the next one is due, or as soon as the lease is gone.
func (c *Client) Heartbeat(ctx context.Context) error {
	_, err := call[struct{}](ctx, c, toRunner("POST /heartbeat"))
	return err
}

// Report adds events to a run's conversation.
func (c *Client) Report(ctx context.Context, events ...wire.RunEvent) (wire.RunNews, error) {
	return call[wire.RunNews](ctx, c, with(toRunner("POST /events"), wire.RunReport{Events: events}))
}

// EndRun gives a lease back.
func (c *Client) EndRun(ctx context.Context, end wire.RunEnd) error {
	_, err := call[struct{}](ctx, c, with(toRunner("POST /end"), end))
	return err
}
