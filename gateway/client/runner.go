package client

import (
	"context"
	"io"
	"slices"

	"remit/gateway/wire"
)

// These take a runner's token, and then the token of its lease. A run whose
// lease is gone gets a [*wire.Problem] with status 401 from each.

func toRunner(pattern string, ids ...string) request {
	r := to(pattern, ids...)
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

// These take a runner's token. An errand that is over gets status 409.

// Errands reports a runner's sandboxes, and waits a while for something to do.
func (c *Client) Errands(ctx context.Context, r wire.SandboxReport) (wire.Errands, error) {
	return call[wire.Errands](ctx, c, with(toRunner("POST /errands"), r))
}

// ErrandInput returns a job's input. It can be had only once.
func (c *Client) ErrandInput(ctx context.Context, id string) (io.ReadCloser, error) {
	response, err := c.send(ctx, toRunner("GET /errands/%s/input", id))
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// ErrandOutput sends more of a job's output.
func (c *Client) ErrandOutput(ctx context.Context, id string, output []byte) error {
	for piece := range slices.Chunk(output, wire.MaxPiece) {
		r := toRunner("POST /errands/%s/output", id)
		r.body, r.contentType = piece, "application/octet-stream"
		if _, err := call[struct{}](ctx, c, r); err != nil {
			return err
		}
	}
	return nil
}

// EndErrand says how an errand went.
func (c *Client) EndErrand(ctx context.Context, id string, end wire.ErrandEnd) error {
	_, err := call[struct{}](ctx, c, with(toRunner("POST /errands/%s/end", id), end))
	return err
}
