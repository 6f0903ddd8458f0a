package ops

import (
	"context"
	"fmt"
	"slices"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// Engagements lists the engagements that the person may see.
func (s Session) Engagements(ctx context.Context, project string) ([]wire.Engagement, error) {
	return inReach(ctx, s, project, s.engagementIn)
}

// inReach describes each engagement that the person may see, under one revision of the roster.
func inReach[T any](ctx context.Context, s Session, project string, describe func(_ *roster.Snapshot, agent, project string) T) (all []T, _ error) {
	reach, err := s.reach(ctx, "team.read", project)
	if err != nil {
		return nil, err
	}
	snapshot := s.Gateway.Roster()
	for _, e := range snapshot.Roster.Team.Engagements {
		if reach.includes(e.Project) {
			all = append(all, describe(snapshot, e.Agent, e.Project))
		}
	}
	return all, nil
}

func (s Session) engagementIn(snapshot *roster.Snapshot, agent, project string) wire.Engagement {
	e, status := snapshot.Engagement(agent, project)
	return wire.Engagement{ID: e.ID(), Status: status, Spent: roster.USD(s.Budget.Spend(agent, project).Spent), Engagement: *e}
}

func aboutEngagement(operation, agent, project string) gateway.Facts {
	facts := about(operation, roster.EngagementID(agent, project))
	facts.Agent, facts.Project = agent, project
	return facts
}

// Move is a change of an engagement's status.
type Move struct {
	Verb    string // engagement.<verb> is the operation
	Summary string
	To      roster.Status
	from    []roster.Status
}

// Leaves reports whether the move can start from a status.
func (m Move) Leaves(status roster.Status) bool { return slices.Contains(m.from, status) }

// Moves are the changes of status that an engagement can have. Undoing an end
// is a move of its own, so that a policy can leave it to fewer people.
var Moves = []Move{
	{"pause", "Pause an agent's work in a project", roster.Paused, []roster.Status{roster.Active}},
	{"resume", "Resume a paused engagement", roster.Active, []roster.Status{roster.Paused}},
	{"end", "Let an agent go from a project", roster.Ended, []roster.Status{roster.Active, roster.Paused}},
	{"rehire", "Take back an agent that was let go", roster.Active, []roster.Status{roster.Ended}},
}

// MoveEngagement changes an engagement's status.
func (s Session) MoveEngagement(ctx context.Context, agent, project string, move Move) (*wire.State, error) {
	facts := aboutEngagement("engagement."+move.Verb, agent, project)
	return s.setStatus(ctx, facts, move.To, func(r *roster.Roster) (map[string]roster.Status, error) {
		switch _, status := s.Gateway.Roster().Engagement(agent, project); {
		case status == roster.Missing:
			return nil, notFound("engagement", facts.Target)
		case status != move.To && !move.Leaves(status):
			return nil, fmt.Errorf("%w: engagement %s is %s, so you cannot %s it", ErrConflict, facts.Target, status, move.Verb)
		}
		return r.Engagements, nil
	})
}

// RemoveEngagement takes one that has ended off the roster, as a prune would.
func (s Session) RemoveEngagement(ctx context.Context, agent, project string) error {
	id := roster.EngagementID(agent, project)
	_, err := applyTo[roster.Engagement](ctx, s, id, func(r *roster.Roster) error {
		switch _, status := s.Gateway.Roster().Engagement(agent, project); {
		case status == roster.Missing:
			return notFound("engagement", id)
		case status != roster.Ended:
			return fmt.Errorf("%w: engagement %s is %s; let the agent go before you remove it", ErrConflict, id, status)
		}
		return roster.Remove[roster.Engagement](r, id)
	})
	return err
}

// EditEngagement changes some of an engagement's terms without a team file.
func (s Session) EditEngagement(ctx context.Context, agent, project string, edit wire.EngagementEdit) (*wire.Engagement, error) {
	facts := with(aboutEngagement("engagement.edit", agent, project), edit)
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Engagement, error) {
		snapshot, err := s.edit(p, func(r *roster.Roster) error {
			return editEngagement(r, facts.Target, func(e *roster.Engagement) error { return editTerms(e, edit) })
		})
		if err != nil {
			return nil, err
		}
		return new(s.engagementIn(snapshot, agent, project)), nil
	})
}

func editEngagement(r *roster.Roster, id string, edit func(*roster.Engagement) error) error {
	i := slices.IndexFunc(r.Team.Engagements, func(e roster.Engagement) bool { return e.ID() == id })
	if i < 0 {
		return notFound("engagement", id)
	}
	if err := edit(&r.Team.Engagements[i]); err != nil {
		return err
	}
	if err := r.Team.Check(); err != nil {
		return InvalidError{err}
	}
	return nil
}

func editTerms(e *roster.Engagement, edit wire.EngagementEdit) error {
	setIfGiven(&e.Supervisor, edit.Supervisor)
	setIfGiven(&e.Deputies, edit.Deputies)
	setIfGiven(&e.Budget, edit.Budget)
	if edit.CallsPerMinute != nil {
		e.CallsPerMinute = edit.CallsPerMinute
	}
	for connection, scope := range edit.Scope {
		grant, granted := e.Connections[connection]
		if !granted {
			return invalid("the connection %.40q is not granted to %s, so it has no scope to set", connection, e.ID())
		}
		grant.Scope = scope
		e.Connections[connection] = grant
	}
	return nil
}

func setIfGiven[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}
