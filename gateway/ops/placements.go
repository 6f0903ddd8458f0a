package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/roster"
	"remit/gateway/store"
)

// Placement is an engagement with what the pool says of its agent.
type Placement struct {
	roster.Engagement
	Status roster.Status // the agent's if it is retired, and otherwise
	Own    roster.Status // the engagement's
	Spent  roster.USD
	Member roster.Agent
	Drafts []string // its skills that are not approved, and so give it nothing
	ToDo   []Chore  // lists leave out these two
}

func (s Session) placementIn(snapshot *roster.Snapshot, agent, project string) Placement {
	e := s.engagementIn(snapshot, agent, project)
	a, status := snapshot.Agent(agent)
	if status == roster.Active || e.Status == roster.Ended {
		status = e.Status
	}
	return Placement{Engagement: e.Engagement, Status: status, Own: e.Status, Spent: e.Spent, Member: *a}
}

// Placements is [Session.Engagements] with each one's agent, by project.
func (s Session) Placements(ctx context.Context, project string) ([]Placement, error) {
	placements, err := inReach(ctx, s, project, s.placementIn)
	slices.SortFunc(placements, func(a, b Placement) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Agent, b.Agent))
	})
	return placements, err
}

// Placement returns one engagement, with what is still to do before its agent can work.
func (s Session) Placement(ctx context.Context, agent, project string) (*Placement, error) {
	snapshot, err := s.aboutBrain(ctx, "team.read", agent, project)
	if err != nil {
		return nil, err
	}
	p := s.placementIn(snapshot, agent, project)
	for _, skill := range snapshot.Roster.Team.Skills {
		if !skill.Approved && slices.Contains(p.Member.Skills, skill.ID) {
			p.Drafts = append(p.Drafts, skill.ID)
		}
	}
	p.ToDo, err = s.chores(snapshot, agent, project)
	return &p, err
}

// Chore is something that keeps an agent from some of its work.
type Chore struct {
	Text      string
	In        string // where it is done: agents, connections, credentials, tokens or polarion; "" for the engagement itself
	Unchecked bool   // whether it may be done already, which only Polarion could say
}

type choreList []Chore

func (l *choreList) add(needed bool, in, format string, args ...any) {
	if needed {
		*l = append(*l, Chore{Text: fmt.Sprintf(format, args...), In: in})
	}
}

// chores asks no other system, and names no secret, since any member of the project may read them.
func (s Session) chores(snapshot *roster.Snapshot, agent, project string) ([]Chore, error) {
	secrets, err := s.Gateway.Store.Secrets()
	unset := func(name string) bool {
		return name != "" && !slices.ContainsFunc(secrets, func(s store.SecretInfo) bool { return s.Name == name })
	}
	var l choreList
	p := s.placementIn(snapshot, agent, project)
	l.add(p.Status == roster.Retired, "agents", "Restore the agent, which is retired from the pool.")
	if provider, _ := snapshot.ProviderOf(agent); provider != nil {
		l.add(p.Budget <= p.Spent, "", "Give it a budget above what it has spent.")
		l.add(unset(provider.Secret), "credentials", "Set the key for the model provider %s.", provider.ID)
	} else {
		l.add(!s.hasToken(agent, project), "tokens", "Make a token for it in %s. It brings its own model, and its client signs in with that.", project)
	}
	if bot := p.Member.Polarion; bot != nil && snapshot.Roster.Team.Polarion != nil {
		l = append(l, Chore{fmt.Sprintf("Run the Polarion setup, which gives the user %s its roles in %s.", bot.User, project), "polarion", true})
		l.add(unset(bot.Secret), "credentials", "Set the Polarion token of the user %s.", bot.User)
	}
	for _, system := range systemsOf(snapshot, agent, project) {
		if c, _ := snapshot.Connection(system.ID); system.Granted {
			l.add(!system.InPool, "agents", "Add %s to the agent's connections in the pool.", c.ID)
			l.add(system.Status == roster.Disabled, "connections", "Enable %s.", c.ID)
			l.add(slices.ContainsFunc(c.Secrets(), unset), "credentials", "Set the credential for %s.", c.ID)
			l.add(s.Remote.OAuth.Awaits(c), "connections", "Authorise %s.", c.ID)
			l.add(c.HasServer() && len(snapshot.Roster.Reviews[c.ID]) == 0, "connections", "Review the tools of %s.", c.ID)
			l.add(system.Scoped && len(system.Scope) == 0, "", "Give it a scope in %s, or its supervisor is asked for one when a task needs it.", c.ID)
		}
	}
	absent := slices.DeleteFunc(slices.Clone(p.DelegatesTo), func(id string) bool {
		_, status := snapshot.Engagement(id, project)
		return status == roster.Active || status == roster.Paused
	})
	l.add(len(absent) > 0, "", "Hire %s in %s, so that it can delegate there.", strings.Join(absent, " and "), project)
	return l, err
}

func (s Session) hasToken(agent, project string) bool {
	return slices.ContainsFunc(s.Gateway.Store.Tokens(), func(t store.Token) bool {
		return t.Agent == agent && t.Project == project && t.Check(s.Gateway.Now()) == nil
	})
}
