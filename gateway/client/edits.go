package client

import (
	"context"

	"remit/gateway/wire"
)

// HeldDetail is [Client.Held] with the place that it changes, and who has edited or acknowledged it.
func (c *Client) HeldDetail(ctx context.Context, id string) (wire.HeldDetail, error) {
	return call[wire.HeldDetail](ctx, c, to("GET /held/%s", id))
}

// EditHeld approves a held call with other wording, and returns the call that takes its place.
func (c *Client) EditHeld(ctx context.Context, id string, edit wire.HeldEdit) (wire.Held, error) {
	return call[wire.Held](ctx, c, with(to("POST /held/%s/edit", id), edit))
}

// Acknowledge says what became of a held call whose outcome is unknown.
func (c *Client) Acknowledge(ctx context.Context, id, note string) (wire.Held, error) {
	return call[wire.Held](ctx, c, with(to("POST /held/%s/acknowledge", id), wire.Acknowledge{Note: note}))
}
