package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/polarion"
)

// planRoles finds the agents that a revision of the roster lets go or takes
// back. A new engagement is neither: an admin grants its roles, with a setup.
func (m *Mirror) planRoles(event store.Event) (jobs []job, _ error) {
	revision, err := strconv.ParseInt(event.Subject, 10, 64)
	if err != nil || revision == 1 {
		return nil, err
	}
	before, errBefore := m.rosterAt(revision - 1)
	after, errAfter := m.rosterAt(revision)
	if err := errors.Join(errBefore, errAfter); err != nil || before.Roster.Team.Polarion == nil {
		return nil, err
	}
	for _, e := range before.Roster.Team.Engagements {
		j := job{Project: e.Project, Cause: event.Subject}
		switch was, is := engaged(before, e), engaged(after, e); {
		case was && !is:
			j.Kind, j.Subject = removeRoles, botUser(before, e.Agent)
		case !was && is:
			j.Kind, j.Subject = restoreRoles, botUser(after, e.Agent)
		}
		if j.Subject != "" {
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

func (m *Mirror) rosterAt(id int64) (*roster.Snapshot, error) {
	revision, err := store.Rosters.Get(m.g.Store, id)
	if err != nil {
		return nil, err
	}
	return m.g.RosterOf(revision)
}

// removeRoles and restoreRoles go by the roster of now, so that after an outage
// it does not matter which of them comes first.
func (m *Mirror) removeRoles(ctx context.Context, service *polarion.Client, j job) (note string, _ error) {
	m.configuring.Lock()
	defer m.configuring.Unlock()
	if slices.Contains(projectsOf(m.g.Roster(), j.Subject), j.Project) || isService(service, j.Subject) {
		return "", nil
	}
	p := service.Project(j.Project)
	removed, err := changeRoles(ctx, p, func() ([]string, error) { return p.RemoveRoles(ctx, j.Subject) })
	return rolesNote("took %s from %s", removed, j.Subject), err
}

func (m *Mirror) restoreRoles(ctx context.Context, service *polarion.Client, j job) (note string, _ error) {
	m.configuring.Lock()
	defer m.configuring.Unlock()
	s := m.g.Roster()
	if !slices.Contains(projectsOf(s, j.Subject), j.Project) {
		return "", nil
	}
	p := service.Project(j.Project)
	added, err := changeRoles(ctx, p, func() ([]string, error) { return p.AddRoles(ctx, j.Subject, rolesOf(s)) })
	return rolesNote("gave %s back to %s", added, j.Subject), err
}

// changeRoles has nothing to do for a user who does not exist.
func changeRoles(ctx context.Context, p polarion.Project, change func() ([]string, error)) (changed []string, _ error) {
	gone, err := unlessGone(ctx, p, func() error {
		more, err := change()
		changed = append(changed, more...)
		return err
	})
	if gone && len(changed) > 0 {
		return changed, polarion.ErrNotFound // the user is there, so the rest is still to do
	}
	return changed, err
}

// unlessGone does something that can be repeated, and reports whether its target
// is gone. Some servers say the same while their REST API is off, so that counts
// only if they say it again just after the project was read.
func unlessGone(ctx context.Context, p polarion.Project, do func() error) (gone bool, _ error) {
	if err := do(); !errors.Is(err, polarion.ErrNotFound) {
		return false, err
	}
	if _, err := p.Name(ctx); err != nil {
		return false, err
	}
	if err := do(); !errors.Is(err, polarion.ErrNotFound) {
		return false, err
	}
	return true, nil
}

func rolesNote(format string, roles []string, user string) string {
	if len(roles) == 0 {
		return ""
	}
	return fmt.Sprintf(format, strings.Join(roles, ", "), user)
}

func rolesOf(s *roster.Snapshot) []string {
	if config := s.Roster.Team.Polarion; config != nil && config.Roles != nil {
		return config.Roles
	}
	return alm.DefaultRoles
}

func engaged(s *roster.Snapshot, e roster.Engagement) bool {
	_, status := s.Engagement(e.Agent, e.Project)
	return status != roster.Ended && status != roster.Missing
}

func botUser(s *roster.Snapshot, agent string) string {
	if found, _ := s.Agent(agent); found != nil && found.Polarion != nil {
		return found.Polarion.User
	}
	return ""
}

// projectsOf returns the projects in which some agent is engaged under a bot user.
func projectsOf(s *roster.Snapshot, user string) []string {
	return projectsWhere(s, func(e roster.Engagement) bool { return engaged(s, e) && strings.EqualFold(botUser(s, e.Agent), user) })
}

func projectsWhere(s *roster.Snapshot, matches func(roster.Engagement) bool) (projects []string) {
	for _, e := range s.Roster.Team.Engagements {
		if matches(e) {
			projects = append(projects, e.Project)
		}
	}
	return distinct(projects)
}

// workProjects returns the projects that have an engagement.
func workProjects(s *roster.Snapshot) []string {
	return projectsWhere(s, func(roster.Engagement) bool { return true })
}

func distinct(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }
