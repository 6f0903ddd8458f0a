package client

import (
	"context"

	"remit/gateway/wire"
)

// Preflight checks the gateway's whole set-up.
func (c *Client) Preflight(ctx context.Context) (wire.Preflight, error) {
	return call[wire.Preflight](ctx, c, to("GET /preflight"))
}

// Receivers says how the delivery of notices stands.
func (c *Client) Receivers(ctx context.Context) ([]wire.Receiver, error) {
	return call[[]wire.Receiver](ctx, c, to("GET /notifications"))
}

// TestNotifications sends a notice to every webhook and to one person's mailbox.
func (c *Client) TestNotifications(ctx context.Context, test wire.TestNotice) ([]wire.Receiver, error) {
	return call[[]wire.Receiver](ctx, c, with(to("POST /notifications/test"), test))
}
