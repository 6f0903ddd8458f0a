package git

import (
	"context"

	"remit/gateway"
)

// Probe asks a connection's git host for a repository's refs, as an agent's fetch would, and reads none of them.
func Probe(ctx context.Context, g *gateway.Gateway, connection, repository string) error {
	d := New(g, Options{}).(*door) //nolint:errcheck // it makes nothing else
	e := &exchange{door: d, route: route{connection: connection, repository: repository, service: uploadPack, listing: true, v2: true}}
	h, err := e.hostIn(g.Roster())
	if err != nil {
		return err
	}
	answer, err := h.ask(ctx, e.route, nil)
	if err == nil {
		answer.Close()
	}
	return err
}
