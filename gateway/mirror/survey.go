package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/roster"
	"remit/gateway/wire"
	"remit/polarion"
)

// A survey is what a setup has to do. Making one only reads.
type survey struct {
	steps  []step
	byHand []string

	service *polarion.Client
	roster  *roster.Snapshot
	request wire.Setup
}

// A step is one write.
type step struct {
	what string
	do   func(context.Context) error
}

func makeSurvey(ctx context.Context, service *polarion.Client, s *roster.Snapshot, request wire.Setup) (*survey, error) {
	v := &survey{service: service, roster: s, request: request}
	types := typesByProject(s, request.Projects)
	for _, id := range slices.Sorted(maps.Keys(types)) {
		if err := v.project(ctx, service.Project(id), types[id]); err != nil {
			return nil, fmt.Errorf("project %s: %w", id, err)
		}
	}
	var seen []string // agents can share a user
	for _, agent := range bots(s) {
		if containsFold(seen, agent.Polarion.User) {
			continue
		}
		seen = append(seen, agent.Polarion.User)
		if err := v.user(ctx, agent); err != nil {
			return nil, fmt.Errorf("user %s: %w", agent.Polarion.User, err)
		}
	}
	return v, nil
}

// typesByProject says which of our types the pool, the project for transcripts and each project for work need.
func typesByProject(s *roster.Snapshot, work []string) map[string][]polarion.Option {
	types := map[string][]polarion.Option{}
	need := func(project string, more []polarion.Option) {
		if project != "" {
			types[project] = slices.Concat(types[project], more)
		}
	}
	need(s.Roster.Team.Polarion.Pool, alm.PoolTypes)
	need(s.Roster.Team.Polarion.Transcripts, alm.TranscriptTypes)
	for _, project := range work {
		need(project, alm.ProjectTypes)
	}
	return types
}

func allProjects(s *roster.Snapshot, work []string) []string {
	return slices.Sorted(maps.Keys(typesByProject(s, work)))
}

func (v *survey) plan(what string, do func(context.Context) error) {
	v.steps = append(v.steps, step{what, do})
}

func (v *survey) project(ctx context.Context, p polarion.Project, types []polarion.Option) error {
	if _, err := p.Name(ctx); errors.Is(err, polarion.ErrNotFound) {
		return unfit("Polarion has no such project; create it there first")
	} else if err != nil {
		return err
	}
	if p.ID == v.roster.Roster.Team.Polarion.Pool {
		if err := v.checkPool(ctx, p); err != nil {
			return err
		}
	}
	for _, a := range []addition{
		{polarion.ItemTypes, "item types", types},
		{polarion.LinkRoles, "link roles", alm.LinkRoles},
		{polarion.HyperlinkRoles, "hyperlink roles", alm.HyperlinkRoles},
	} {
		if err := v.options(ctx, p, a); err != nil {
			return err
		}
	}
	if err := v.fields(ctx, p); err != nil {
		return err
	}
	return v.recordFields(ctx, p, types)
}

func (v *survey) checkPool(ctx context.Context, p polarion.Project) error {
	const advice = "name an empty project as the pool"
	if containsFold(slices.Concat(v.request.Projects, workProjects(v.roster)), p.ID) {
		return unfit("it is the pool, and so cannot be a project that agents work in; %s", advice)
	}
	hits, err := p.Search(ctx, polarion.Search{WithoutTypes: alm.Types, Page: 1, Size: 3})
	if err != nil || len(hits.Items) == 0 {
		return err
	}
	examples := join(hits.Items, func(item *polarion.Item) string { return item.ID + " (" + item.Type + ")" })
	return unfit("it is to be the pool, but holds work of other types, such as %s; %s", examples, advice)
}

func (v *survey) user(ctx context.Context, agent roster.Agent) error {
	id := agent.Polarion.User
	if isService(v.service, id) {
		return unfit("it is the service account, and so cannot be an agent's; give %s a user of its own", agent.ID)
	}
	user, err := v.service.User(ctx, id)
	if errors.Is(err, polarion.ErrNotFound) {
		v.plan(fmt.Sprintf("create the user %s for the agent %s", id, agent.ID), func(ctx context.Context) error {
			return v.service.CreateUser(ctx, id, agent.ID+" (AI agent)")
		})
	} else if err != nil {
		return err
	}
	for _, project := range projectsOf(v.roster, id) {
		lacking := user.LackingRoles(project, rolesOf(v.roster))
		if len(lacking) == 0 || !slices.Contains(v.request.Projects, project) {
			continue
		}
		v.plan(fmt.Sprintf("%s: give %s the roles %s", project, id, strings.Join(lacking, ", ")), func(ctx context.Context) error {
			_, err := v.service.Project(project).AddRoles(ctx, id, lacking)
			return err
		})
	}
	return nil
}

// bots returns the agents that have a bot user, but for the retired.
func bots(s *roster.Snapshot) (agents []roster.Agent) {
	for _, agent := range s.Roster.Team.Agents {
		if _, status := s.Agent(agent.ID); agent.Polarion != nil && status != roster.Retired {
			agents = append(agents, agent)
		}
	}
	return agents
}

func isService(service *polarion.Client, user string) bool {
	return strings.EqualFold(service.Token().User, user)
}

func containsFold(ids []string, id string) bool {
	return slices.ContainsFunc(ids, func(other string) bool { return strings.EqualFold(other, id) })
}

func join[T any](list []T, name func(T) string) string {
	names := make([]string, len(list))
	for i, one := range list {
		names[i] = name(one)
	}
	return strings.Join(names, ", ")
}
