package ops

import (
	"context"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// Agents lists the pool.
func (s Session) Agents(ctx context.Context) (agents []wire.Agent, err error) {
	if err := s.allow(ctx, reading("team.read", "")); err != nil {
		return nil, err
	}
	snapshot := s.Gateway.Roster()
	for _, a := range snapshot.Roster.Team.Agents {
		_, status := snapshot.Agent(a.ID)
		agents = append(agents, wire.Agent{Agent: a, Status: status})
	}
	return agents, nil
}

// Retire stops an agent in every project.
func (s Session) Retire(ctx context.Context, id string) (*wire.State, error) {
	return s.setAgent(ctx, "agent.retire", id, roster.Retired)
}

// Restore undoes [Session.Retire].
func (s Session) Restore(ctx context.Context, id string) (*wire.State, error) {
	return s.setAgent(ctx, "agent.restore", id, roster.Active)
}

func (s Session) setAgent(ctx context.Context, operation, id string, to roster.Status) (*wire.State, error) {
	facts := about(operation, id)
	facts.Agent = id
	return s.setStatus(ctx, facts, to, func(r *roster.Roster) (map[string]roster.Status, error) {
		if a, _ := s.Gateway.Roster().Agent(id); a == nil {
			return nil, notFound("agent", id)
		}
		return r.Agents, nil
	})
}

// setStatus gives the operation's target a status, in the map that statuses picks.
func (s Session) setStatus(
	ctx context.Context, facts gateway.Facts, to roster.Status, statuses func(*roster.Roster) (map[string]roster.Status, error),
) (*wire.State, error) {
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.State, error) {
		_, err := s.edit(p, func(r *roster.Roster) error {
			byID, err := statuses(r)
			if delete(byID, facts.Target); err == nil && to != roster.Active {
				byID[facts.Target] = to
			}
			return err
		})
		return &wire.State{ID: facts.Target, Status: to}, err
	})
}
