package ops

import (
	"context"
	"slices"

	"remit/gateway"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

// A reach is the projects whose rows a person may have in a list.
type reach struct {
	only     []string // narrows a search; nil if any project might be included
	includes func(project string) bool
}

// reach judges a read of one project, or of every project that the person may read.
func (s Session) reach(ctx context.Context, operation, project string) (reach, error) {
	facts := reading(operation, project)
	if project != "" {
		return reach{[]string{project}, func(p string) bool { return p == project }}, s.allow(ctx, facts)
	}
	r := reach{includes: s.allowedIn(ctx, facts)}
	if r.includes("") {
		return r, nil
	}
	if only := r.among(projectsOf(s.Gateway.Roster())); len(only) > 0 {
		return reach{only, r.includes}, nil
	}
	return r, s.allow(ctx, facts) // for the refusal and its record
}

// allowedIn asks the policy about each project once. Even someone who may read
// across projects is asked about, or leaving out the filter would get round a
// rule that closes one of them.
func (s Session) allowedIn(ctx context.Context, facts gateway.Facts) func(project string) bool {
	answers := map[string]bool{}
	return func(project string) bool {
		if _, asked := answers[project]; !asked {
			facts.Project = project
			answers[project] = s.Gateway.Would(ctx, s.caller, facts.Facts).Effect == policy.Allow
		}
		return answers[project]
	}
}

func (r reach) among(projects []string) []string {
	return slices.DeleteFunc(projects, func(p string) bool { return !r.includes(p) })
}

func projectsOf(s *roster.Snapshot) (projects []string) {
	for _, e := range s.Roster.Team.Engagements {
		projects = append(projects, e.Project)
	}
	for _, p := range s.Roster.Team.People {
		projects = append(projects, p.Projects...)
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}
