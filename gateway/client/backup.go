package client

import (
	"context"
	"io"
	"time"

	"remit/gateway/wire"
)

// Backup downloads a backup. After an error, what was written is of no use.
func (c *Client) Backup(ctx context.Context, w io.Writer) (b wire.Backup, _ error) {
	response, err := c.send(ctx, to("POST /backup"))
	if err != nil {
		return b, err
	}
	defer response.Body.Close()
	b.ID, b.Key = response.Header.Get(wire.HeaderLastID), response.Header.Get(wire.HeaderBackupKey)
	b.Time, _ = time.Parse(time.RFC3339Nano, response.Header.Get(wire.HeaderBackupTime)) // it is only for show
	b.Size, err = wire.CopyBackup(w, response.Body)
	return b, err
}

// RotateKey replaces the secrets key.
func (c *Client) RotateKey(ctx context.Context) (wire.Rotation, error) {
	return call[wire.Rotation](ctx, c, to("POST /keys/rotate"))
}

// Recovery says whether the gateway is frozen after a restore, and what to check.
func (c *Client) Recovery(ctx context.Context) (wire.Recovery, error) {
	return call[wire.Recovery](ctx, c, to("GET /restore"))
}

// ConfirmRestore lets the agents of a restored gateway go on.
func (c *Client) ConfirmRestore(ctx context.Context, confirmation wire.Confirmation) (wire.Recovery, error) {
	return call[wire.Recovery](ctx, c, with(to("POST /restore/confirm"), confirmation))
}
