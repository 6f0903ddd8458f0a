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
	for _, agent := range s.Roster.Team.Agents {
		if agent.Polarion == nil || containsFold(seen, agent.Polarion.User) {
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
	if err := v.options(ctx, p, polarion.ItemTypes, "item types", types); err != nil {
		return err
	}
	if err := v.linkRoles(ctx, p); err != nil {
		return err
	}
	if err := v.options(ctx, p, polarion.HyperlinkRoles, "hyperlink roles", alm.HyperlinkRoles); err != nil {
		return err
	}
	return v.fields(ctx, p)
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

func (v *survey) options(ctx context.Context, p polarion.Project, e polarion.Enumeration, noun string, wanted []polarion.Option) error {
	lacking, err := lackingOptions(ctx, p, e, wanted)
	if len(lacking) > 0 {
		v.plan(fmt.Sprintf("%s: add the %s %s", p.ID, noun, join(lacking, optionID)), func(ctx context.Context) error {
			return p.AddOptions(ctx, e, lacking...)
		})
	}
	return err
}

// linkRoles leaves the roles to a person before 2606, whose API is the first to
// show their link rules. A list that is written back without those may lose them.
func (v *survey) linkRoles(ctx context.Context, p polarion.Project) error {
	metadata, err := v.service.Metadata(ctx)
	if err != nil {
		return err
	}
	if metadata.Release >= polarion.Release2606 || v.request.DropLinkRules {
		return v.options(ctx, p, polarion.LinkRoles, "link roles", alm.LinkRoles)
	}
	lacking, err := lackingOptions(ctx, p, polarion.LinkRoles, alm.LinkRoles)
	if len(lacking) > 0 {
		roles := join(lacking, func(o polarion.Option) string { return fmt.Sprintf("%s (%s / %s)", o.ID, o.Name, o.OppositeName) })
		v.byHand = append(v.byHand, fmt.Sprintf("Add to %s the link roles %s. Release %d does not show link rules over REST, "+
			"so adding a role that way could erase them. If %[1]s has none to lose, run the setup with --drop-link-rules.", p.ID, roles, metadata.Release))
	}
	return err
}

func lackingOptions(ctx context.Context, p polarion.Project, e polarion.Enumeration, wanted []polarion.Option) ([]polarion.Option, error) {
	present, err := p.Enumeration(ctx, e)
	if err != nil && !errors.Is(err, polarion.ErrNotFound) {
		return nil, err
	}
	return polarion.Lacking(present, wanted, optionID), nil
}

func optionID(o polarion.Option) string { return o.ID }

func (v *survey) user(ctx context.Context, agent roster.Agent) error {
	id := agent.Polarion.User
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
