package polarion

import "context"

// User is a Polarion account.
type User struct {
	ID           string   `json:"id,omitzero"`
	Name         string   `json:"name,omitzero"`
	ProjectRoles []string `json:"-"` // as project/role, across all projects
}

// User reads an account. A user who has only project roles may not.
func (c *Client) User(ctx context.Context, id string) (User, error) {
	found, err := getOne[User](ctx, c, at("users", id).fields("users", all))
	found.Attributes.ID, found.Attributes.ProjectRoles = found.ID, found.Relationships["projectRoles"].ids()
	return found.Attributes, err
}
