package admin

import (
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/roster"
)

var people = noun[roster.Person]{kind{"/admin/people", "People", "person"}, func(p *roster.Person) *string { return &p.ID }, personForm}

var peopleRoutes = append(people.routes(),
	frame.Page(people.Path, "people", watchRoster),
	frame.Page(people.Path+"/{id}", "person", showPerson),
)

func personForm(_ *desk, p *roster.Person) []group {
	roles := boxes("roles", "Roles", &p.Roles,
		option{roster.RoleAdmin, "Admin", "Changes the roster and the credentials"},
		option{roster.RoleSecurity, "Security", "Reviews tools, and can stop anything"},
		option{roster.RoleAuditor, "Auditor", "Reads everything, and changes nothing"},
	).blank("None").hint("A role holds in every project. The policy has the last word on what it allows.")
	if p.ID == roster.Admin {
		roles = roles.blank(roster.RoleAdmin).hint("This person is always an admin, whatever is ticked.")
	}
	return []group{
		{Title: "Person", Fields: []field{
			text("email", "Email", &p.Email).hint("Single sign-on knows them by this address."),
			text("polarion_user", "Polarion user", &p.PolarionUser).hint("Their tasks and comments in Polarion count as theirs."),
		}},
		{Title: "Access", Fields: []field{
			roles,
			list("projects", "Projects", &p.Projects).blank("None").hint("Where they may see the team and give tasks. Separate the ids with commas."),
		}},
	}
}

// People lists everyone, even an admin whom nobody has declared.
func (d *desk) People() []*roster.Person {
	all := []*roster.Person{d.Person(roster.Admin)}
	for _, p := range d.Team.People {
		if p.ID != roster.Admin {
			all = append(all, &p)
		}
	}
	return all
}

type personPage struct {
	*entry[roster.Person]
	Supervises []roster.Engagement
	Tokens     *tokenList
}

func showPerson(v *frame.Visit) (p personPage, err error) {
	if p.entry, err = people.open(v); err != nil {
		return p, err
	}
	for _, e := range p.Team.Engagements {
		if e.Supervisor == p.ID || slices.Contains(e.Deputies, p.ID) {
			p.Supervises = append(p.Supervises, e)
		}
	}
	p.Tokens, err = p.tokensOf(tokenFilter{Person: p.ID})
	return p, err
}
