package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

type user struct {
	ID, Name, Email, Initials string
	Description               text
	Muted                     bool
	Licence                   string
	GlobalRoles               []string
	ProjectRoles              []string // each as project/role
}

func (u *user) isAdmin() bool { return slices.Contains(u.GlobalRoles, "admin") }

func (u *user) holds(project, role string) bool {
	return slices.Contains(u.ProjectRoles, project+"/"+role)
}

func (u *user) administers(project string) bool {
	return u.isAdmin() || u.holds(project, "project_admin")
}

func (u *user) belongsTo(project string) bool {
	return u.isAdmin() || slices.ContainsFunc(u.ProjectRoles, func(role string) bool { return strings.HasPrefix(role, project+"/") })
}

func (u *user) identity() ref { return userRef(u.ID) }

func (u *user) view(c *call) view {
	attrs := attributes{"id": u.ID, "name": u.Name, "email": u.Email, "initials": u.Initials, "disabledNotifications": u.Muted}
	if u.Description.Value != "" {
		attrs["description"] = u.Description
	}
	return view{attrs, []relation{
		toMany("globalRoles", refs("globalroles", u.GlobalRoles)),
		toMany("projectRoles", refs("projectroles", u.ProjectRoles)),
	}, links{Self: c.address("users", u.ID)}}
}

func (c *call) namedUser() (*user, error) {
	if u := c.Users[c.param("user")]; u != nil {
		return u, nil
	}
	return nil, notFound("User", c.param("user"))
}

func (c *call) getSelf() (response, error) { return c.one(c.user) }
func (c *call) getUser() (response, error) { return c.found(c.namedUser()) }

func (c *call) listUsers() (response, error) {
	return listMatching(c, inKeyOrder(c.Users), func(u *user) index { return nameIndex(u.ID, u.Name) })
}

type userChange struct {
	Name        *string `json:"name"`
	Email       *string `json:"email"`
	Initials    *string `json:"initials"`
	Description *text   `json:"description"`
	Muted       *bool   `json:"disabledNotifications"`
}

func (c *call) createUsers() (response, error) {
	type newUser struct {
		ID string `json:"id"`
		userChange
	}
	return createEach(c, "users", func(in envelope, attrs newUser) (*user, error) {
		u := &user{ID: attrs.ID}
		switch {
		case u.ID == "":
			return nil, in.missing("id")
		case c.Users[u.ID] != nil:
			return nil, conflict(in.at, u.identity(), "The user '%s' already exists.", u.ID)
		}
		put(c, c.Users, u.ID, u)
		return u, c.changeUser(u, in, attrs.userChange)
	})
}

func (c *call) patchUser() (response, error) {
	u, err := c.namedUser()
	if err != nil {
		return response{}, err
	}
	return patchOne(c, u, func(in envelope, attrs userChange) error { return c.changeUser(u, in, attrs) })
}

// changeUser replaces a list of roles whole, so projectRoles that name one
// project take the user out of every other.
func (c *call) changeUser(u *user, in envelope, attrs userChange) (err error) {
	remember(c, u)
	u.Name = *cmp.Or(attrs.Name, &u.Name)
	u.Email = *cmp.Or(attrs.Email, &u.Email)
	u.Initials = *cmp.Or(attrs.Initials, &u.Initials)
	u.Description = *cmp.Or(attrs.Description, &u.Description)
	u.Muted = *cmp.Or(attrs.Muted, &u.Muted)
	if _, ok := in.Relationships["globalRoles"]; ok {
		if u.GlobalRoles, err = in.relatedAll("globalRoles", "globalroles"); err != nil {
			return err
		}
	}
	if _, ok := in.Relationships["projectRoles"]; ok {
		u.ProjectRoles, err = c.projectRolesIn(in)
	}
	return err
}

func (c *call) projectRolesIn(in envelope) ([]string, error) {
	ids, err := in.relatedAll("projectRoles", "projectroles")
	for _, id := range ids {
		if project, role, _ := strings.Cut(id, "/"); c.Projects[project] == nil || !slices.Contains(projectRoles, role) {
			return nil, badReference(in.relationship("projectRoles"), "projectroles", id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func (c *call) setLicence() (response, error) {
	var body struct {
		Licence    string `json:"license"`
		Group      string `json:"group"`
		Concurrent bool   `json:"concurrent"`
	}
	u, err := c.namedUser()
	if err = cmp.Or(err, decode(c.body, &body)); err != nil {
		return response{}, err
	}
	if u.Licence != "" {
		return response{}, failure(http.StatusBadRequest, "The user '%s' already has a license.", u.ID)
	}
	u.Licence = body.Licence
	return noContent, nil
}
