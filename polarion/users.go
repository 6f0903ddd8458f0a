package polarion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// User is a Polarion account.
type User struct {
	ID           string   `json:"id,omitzero"`
	Name         string   `json:"name,omitzero"`
	ProjectRoles []string `json:"-"` // as project/role, across all projects
}

// User reads an account. A user who has only project roles may not.
func (c *Client) User(ctx context.Context, id string) (User, error) {
	// Some servers name what a relationship holds only when it is included.
	found, err := getOne[User](ctx, c, at("users", id).fields("users", all).with("include", "projectRoles"))
	roles := found.Relationships["projectRoles"]
	user := User{ID: found.ID, Name: found.Attributes.Name, ProjectRoles: roles.ids()}
	if err == nil && roles.Meta.Total > len(user.ProjectRoles) {
		err = fmt.Errorf("the server gives only %d of the %d project roles of %s; raise its limit on the size of a relationship",
			len(user.ProjectRoles), roles.Meta.Total, id)
	}
	return user, err
}

// HasUser reports whether an account has exactly that id. It takes the same permission as [Client.User].
func (c *Client) HasUser(ctx context.Context, id string) (bool, error) {
	found, err := getOne[User](ctx, c, at("users", id).fields("users", "name"))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil && found.ID == id, err
}

// LackingRoles returns those of roles that the user does not have in a project.
func (u User) LackingRoles(project string, roles []string) []string {
	return Lacking(u.RolesIn(project), roles, func(role string) string { return role })
}

// RolesIn returns the user's roles in one project.
func (u User) RolesIn(project string) (roles []string) {
	for _, full := range u.ProjectRoles {
		if role, ok := strings.CutPrefix(full, project+"/"); ok {
			roles = append(roles, role)
		}
	}
	return roles
}

// CreateUser makes an account, which has no roles and gets no mail. It can never be removed.
func (c *Client) CreateUser(ctx context.Context, id, name string) error {
	type account struct {
		User
		Quiet bool `json:"disabledNotifications"`
	}
	_, err := create(ctx, c, at("users"), resource[account]{Type: "users", Attributes: account{User{ID: id, Name: name}, true}})
	return err
}

// AddRoles gives a user roles in the project, and returns those that it lacked.
func (p Project) AddRoles(ctx context.Context, user string, roles []string) (added []string, _ error) {
	found, err := p.client.User(ctx, user)
	if err != nil {
		return nil, err
	}
	if added = found.LackingRoles(p.ID, roles); len(added) == 0 {
		return nil, nil
	}
	return added, p.client.setProjectRoles(ctx, found.ID, append(found.ProjectRoles, each(added, p.full)...))
}

// RemoveRoles takes away all of a user's roles in the project, and returns them.
func (p Project) RemoveRoles(ctx context.Context, user string) (removed []string, _ error) {
	found, err := p.client.User(ctx, user)
	if removed = found.RolesIn(p.ID); err != nil || len(removed) == 0 {
		return nil, err
	}
	elsewhere := slices.DeleteFunc(found.ProjectRoles, func(role string) bool { return strings.HasPrefix(role, p.ID+"/") })
	return removed, p.client.setProjectRoles(ctx, found.ID, elsewhere)
}

// setProjectRoles replaces a user's roles in all projects, and reads them back.
func (c *Client) setProjectRoles(ctx context.Context, user string, roles []string) error {
	changed := resource[struct{}]{Type: "users", ID: user, Relationships: map[string]relationship{"projectRoles": toMany(identifiers("projectroles", roles))}}
	if err := patch(ctx, c, at("users", user), changed); err != nil {
		return err
	}
	found, err := c.User(ctx, user)
	return readBack("the project roles of "+user, roles, found.ProjectRoles, err)
}
