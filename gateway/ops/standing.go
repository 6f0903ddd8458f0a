package ops

import (
	"context"
	"fmt"
	"slices"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// Standing lists the standing approvals that the person may see.
func (s Session) Standing(ctx context.Context, project string) ([]roster.StandingApproval, error) {
	reach, err := s.reach(ctx, "team.read", project)
	if err != nil {
		return nil, err
	}
	all := slices.Clone(s.Gateway.Roster().Roster.Standing)
	return slices.DeleteFunc(all, func(a roster.StandingApproval) bool { return !reach.includes(a.Project) }), nil
}

// RevokeStanding has a tool wait for approval again.
func (s Session) RevokeStanding(ctx context.Context, id string) (*roster.StandingApproval, error) {
	named := func(a roster.StandingApproval) bool { return a.ID == id }
	standing := s.Gateway.Roster().Roster.Standing
	i := slices.IndexFunc(standing, named)
	if i < 0 {
		return nil, notFound("standing approval", id)
	}
	a := standing[i]
	return perform(ctx, s, revoking(a), func(p *gateway.Permit) (*roster.StandingApproval, error) {
		_, err := s.edit(p, func(r *roster.Roster) error {
			r.Standing = slices.DeleteFunc(r.Standing, named)
			return nil
		})
		return &a, err
	})
}

func revoking(a roster.StandingApproval) gateway.Facts {
	facts := about("standing.revoke", a.ID)
	facts.Agent, facts.Project, facts.Connection, facts.Tool = a.Agent, a.Project, a.Connection, a.Tool
	return facts
}

// MayRevoke is [Session.May] for a standing approval.
func (s Session) MayRevoke(ctx context.Context, a roster.StandingApproval) bool {
	return s.would(ctx, revoking(a))
}

// addStanding lets a held call's engagement call its tool without asking again.
func (s Session) addStanding(p *gateway.Permit, h *holds.Hold) error {
	_, err := s.edit(p, func(r *roster.Roster) error {
		now := s.Gateway.Roster()
		engagement, _ := now.Engagement(h.Caller.Agent, h.Caller.Project)
		if connection, _ := now.Connection(h.Connection); engagement == nil || connection == nil {
			// It would pass to whatever is given the name next.
			return fmt.Errorf("%w: its engagement or connection is not on the roster", ErrConflict)
		}
		if !now.HasStanding(h.Caller.Agent, h.Caller.Project, h.Connection, h.Tool) {
			r.Standing = append(r.Standing, roster.StandingApproval{
				ID: store.NewID(), Agent: h.Caller.Agent, Project: h.Caller.Project, Connection: h.Connection, Tool: h.Tool,
				By: s.caller.Person, Time: s.Gateway.Now(),
			})
		}
		return nil
	})
	return err
}
