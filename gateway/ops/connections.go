package ops

import (
	"context"
	"slices"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// Connections lists the connections, with their health.
func (s Session) Connections(ctx context.Context) (connections []wire.Connection, err error) {
	if err := s.allow(ctx, reading("roster.read", "")); err != nil {
		return nil, err
	}
	snapshot := s.Gateway.Roster()
	for _, listed := range snapshot.Roster.Team.Connections {
		c, status := snapshot.Connection(listed.ID)
		described := wire.Connection{ID: c.ID, Status: status, OAuth: s.Remote.OAuth.Status(c)}
		for tool, review := range snapshot.Roster.Reviews[c.ID] {
			if review.Status == roster.Accepted {
				described.Accepted++
			} else {
				described.Lapsed = append(described.Lapsed, tool)
			}
		}
		slices.Sort(described.Lapsed)
		if status == roster.Active && len(snapshot.Roster.Reviews[c.ID]) > 0 {
			if err := s.Remote.Health(c); err != nil {
				described.Problem = err.Error()
			}
		}
		connections = append(connections, described)
	}
	return connections, nil
}

// Disable closes a connection to every agent.
func (s Session) Disable(ctx context.Context, id string) (*wire.State, error) {
	return s.setConnection(ctx, "connection.disable", id, roster.Disabled)
}

// Enable undoes [Session.Disable].
func (s Session) Enable(ctx context.Context, id string) (*wire.State, error) {
	return s.setConnection(ctx, "connection.enable", id, roster.Active)
}

func (s Session) setConnection(ctx context.Context, operation, id string, to roster.Status) (*wire.State, error) {
	return s.setStatus(ctx, about(operation, id), to, func(r *roster.Roster) (map[string]roster.Status, error) {
		_, err := s.connection(id)
		return r.Connections, err
	})
}

func (s Session) connection(id string) (*roster.Connection, error) {
	c, _ := s.Gateway.Roster().Connection(id)
	if c == nil {
		return nil, notFound("connection", id)
	}
	return c, nil
}

// Review fetches a connection's tools now, and shows how they differ from the accepted ones.
func (s Session) Review(ctx context.Context, id string) (*wire.Review, error) {
	return perform(ctx, s, about("connection.review", id), func(*gateway.Permit) (*wire.Review, error) {
		c, err := s.connection(id)
		if err != nil {
			return nil, err
		}
		return s.Remote.Review(ctx, c)
	})
}

// LastReview is [Session.Review] of what the server last listed, or nil if it has yet to be asked.
func (s Session) LastReview(ctx context.Context, id string) (*wire.Review, error) {
	if err := s.allow(ctx, reading("roster.read", "")); err != nil {
		return nil, err
	}
	c, err := s.connection(id)
	if err != nil {
		return nil, err
	}
	return s.Remote.LastReview(c)
}

// Accept accepts the definitions that a review showed.
func (s Session) Accept(ctx context.Context, id string, a wire.Acceptance) (*wire.Review, error) {
	return perform(ctx, s, with(about("connection.accept", id), a), func(p *gateway.Permit) (*wire.Review, error) {
		c, err := s.connection(id)
		if err != nil {
			return nil, err
		}
		return s.Remote.Accept(ctx, p.Author(), c, a.Digest)
	})
}
