package client

import (
	"context"

	"remit/gateway/wire"
)

// Signing in is the console's work, and no operation of the API.
func toSignIn(step string) request {
	r := to("POST /" + step)
	r.root = "/signin/cli"
	return r
}

// StartLogin asks to be signed in. It needs no token.
func (c *Client) StartLogin(ctx context.Context) (wire.Login, error) {
	return call[wire.Login](ctx, c, toSignIn("start"))
}

// CollectLogin returns the token of a login, once, or the zero token while nobody has confirmed it.
// The client's own token is the login's secret.
func (c *Client) CollectLogin(ctx context.Context) (wire.Token, error) {
	return call[wire.Token](ctx, c, toSignIn("collect"))
}

// EndLogin revokes the client's own token, which a login gave it.
func (c *Client) EndLogin(ctx context.Context) (wire.State, error) {
	return call[wire.State](ctx, c, toSignIn("end"))
}
