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
	"remit/polarion"
)

// A survey finds what a setup has to write. It only reads.
type survey struct {
	service *polarion.Client
	roster  *roster.Snapshot
	work    []string                     // the projects in which agents get roles
	types   map[string][]polarion.Option // that each project needs, be it for work or not
}

func newSurvey(service *polarion.Client, s *roster.Snapshot, projects []string) *survey {
	if len(projects) == 0 {
		projects = workProjects(s)
	}
	v := &survey{service, s, distinct(projects), map[string][]polarion.Option{}}
	need := func(project string, types []polarion.Option) {
		if project != "" {
			v.types[project] = slices.Concat(v.types[project], types)
		}
	}
	need(s.Roster.Team.Polarion.Pool, alm.PoolTypes)
	need(s.Roster.Team.Polarion.Transcripts, alm.TranscriptTypes)
	for _, project := range v.work {
		need(project, alm.ProjectTypes)
	}
	return v
}

func (v *survey) projects() []string { return slices.Sorted(maps.Keys(v.types)) }

func (v *survey) steps(ctx context.Context) (steps []step, _ error) {
	for _, id := range v.projects() {
		found, err := v.project(ctx, v.service.Project(id))
		if err != nil {
			return nil, fmt.Errorf("project %s: %w", id, err)
		}
		steps = append(steps, found...)
	}
	var users []string
	for _, agent := range v.roster.Roster.Team.Agents {
		if agent.Polarion == nil || containsFold(users, agent.Polarion.User) {
			continue
		}
		found, err := v.user(ctx, agent)
		if err != nil {
			return nil, fmt.Errorf("user %s: %w", agent.Polarion.User, err)
		}
		users, steps = append(users, agent.Polarion.User), append(steps, found...)
	}
	return steps, nil
}

func (v *survey) project(ctx context.Context, p polarion.Project) (steps []step, _ error) {
	if _, err := p.Name(ctx); errors.Is(err, polarion.ErrNotFound) {
		return nil, unfit("Polarion has no such project; create it there first")
	} else if err != nil {
		return nil, err
	}
	if p.ID == v.roster.Roster.Team.Polarion.Pool {
		if err := v.checkPool(ctx, p); err != nil {
			return nil, err
		}
	}
	for _, e := range []enumeration{
		{polarion.ItemTypes, "item types", v.types[p.ID]},
		{polarion.LinkRoles, "link roles", alm.LinkRoles},
		{polarion.HyperlinkRoles, "hyperlink roles", alm.HyperlinkRoles},
	} {
		found, err := e.steps(ctx, p)
		if err != nil {
			return nil, err
		}
		steps = append(steps, found...)
	}
	found, err := fieldSteps(ctx, p)
	return append(steps, found...), err
}

func (v *survey) checkPool(ctx context.Context, p polarion.Project) error {
	const advice = "name an empty project as the pool"
	if containsFold(slices.Concat(v.work, workProjects(v.roster)), p.ID) {
		return unfit("it is the pool, and so cannot be a project that agents work in; %s", advice)
	}
	hits, err := p.Search(ctx, polarion.Search{WithoutTypes: alm.Types, Page: 1, Size: 3})
	if err != nil || len(hits.Items) == 0 {
		return err
	}
	examples := join(hits.Items, func(item *polarion.Item) string { return item.ID + " (" + item.Type + ")" })
	return unfit("it is to be the pool, but holds work of other types, such as %s; %s", examples, advice)
}

// An enumeration is the options that one of Polarion's needs to have.
type enumeration struct {
	polarion.Enumeration
	noun   string
	wanted []polarion.Option
}

func (e enumeration) steps(ctx context.Context, p polarion.Project) ([]step, error) {
	present, err := p.Enumeration(ctx, e.Enumeration)
	if err != nil && !errors.Is(err, polarion.ErrNotFound) {
		return nil, err
	}
	id := func(o polarion.Option) string { return o.ID }
	lacking := polarion.Lacking(present, e.wanted, id)
	if len(lacking) == 0 {
		return nil, nil
	}
	return []step{{fmt.Sprintf("%s: add the %s %s", p.ID, e.noun, join(lacking, id)), func(ctx context.Context) error {
		return p.AddOptions(ctx, e.Enumeration, lacking...)
	}}}, nil
}

// fieldSteps defines our fields for all types at once, and for a single type
// only where that has not reached it.
func fieldSteps(ctx context.Context, p polarion.Project) (steps []step, _ error) {
	add := func(itemType, where string, fields []polarion.CustomField) {
		if len(fields) > 0 {
			steps = append(steps, step{fmt.Sprintf("%s: add the fields %s to %s", p.ID, join(fields, fieldID), where), func(ctx context.Context) error {
				return p.AddCustomFields(ctx, itemType, fields...)
			}})
		}
	}
	shared, err := p.CustomFields(ctx, polarion.None)
	if err != nil {
		return nil, err
	}
	types, err := p.Enumeration(ctx, polarion.ItemTypes)
	if err != nil {
		return nil, err
	}
	coming, err := lackingFields(shared, "every type")
	if err != nil {
		return nil, err
	}
	add(polarion.None, "every type", coming)
	for _, t := range types {
		lacking, err := lackingFieldsOfType(ctx, p, t.ID)
		if err != nil {
			return nil, err
		}
		add(t.ID, "the type "+t.ID, polarion.Lacking(coming, lacking, fieldID))
	}
	return steps, nil
}

func lackingFieldsOfType(ctx context.Context, p polarion.Project, itemType string) ([]polarion.CustomField, error) {
	fields, err := p.FieldsOfType(ctx, itemType)
	if err != nil {
		return nil, err
	}
	present := make([]polarion.CustomField, len(fields))
	for i, f := range fields {
		if present[i].ID, present[i].Type.Kind = f.ID, f.Kind; f.Multi {
			present[i].Type.Kind = "list"
		}
	}
	return lackingFields(present, "the type "+itemType)
}

// lackingFields returns those of our fields that are not present. It fails if another has the id of one.
func lackingFields(present []polarion.CustomField, where string) ([]polarion.CustomField, error) {
	for _, theirs := range present {
		for _, ours := range alm.Fields {
			if theirs.ID == ours.ID && theirs.Type.Kind != ours.Type.Kind {
				return nil, unfit("%s has a field %s of the kind %s, where Remit needs %s; give that field another id in Polarion",
					where, ours.ID, theirs.Type.Kind, ours.Type.Kind)
			}
		}
	}
	return polarion.Lacking(present, alm.Fields, fieldID), nil
}

func fieldID(f polarion.CustomField) string { return f.ID }

func (v *survey) user(ctx context.Context, agent roster.Agent) (steps []step, _ error) {
	id := agent.Polarion.User
	user, err := v.service.User(ctx, id)
	if errors.Is(err, polarion.ErrNotFound) {
		steps = append(steps, step{fmt.Sprintf("create the user %s for the agent %s", id, agent.ID), func(ctx context.Context) error {
			return v.service.CreateUser(ctx, id, agent.ID+" (AI agent)")
		}})
	} else if err != nil {
		return nil, err
	}
	for _, project := range projectsOf(v.roster, id) {
		lacking := polarion.Lacking(user.RolesIn(project), rolesOf(v.roster), func(role string) string { return role })
		if len(lacking) == 0 || !slices.Contains(v.work, project) {
			continue
		}
		steps = append(steps, step{fmt.Sprintf("%s: give %s the roles %s", project, id, strings.Join(lacking, ", ")), func(ctx context.Context) error {
			_, err := v.service.Project(project).AddRoles(ctx, id, lacking)
			return err
		}})
	}
	return steps, nil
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
