package items

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/gateway/input"
	"remit/polarion"
	"remit/polarion/richtext"
)

// A call may name so many users, and refer to so many items in its texts.
const (
	maxUsers    = 50
	maxMentions = 500
)

// edit returns the HTML for an agent's Markdown that takes the place of old.
func (c *call) edit(what, old, markdown string) (string, error) {
	return c.editWith(richtext.Edit, what, old, markdown)
}

func (c *call) editWith(edit func(old, markdown string) (string, error), what, old, markdown string) (string, error) {
	html, err := edit(old, markdown)
	if err != nil {
		return "", mistaken("%s: %w", what, err)
	}
	c.mentions = append(c.mentions, polarion.Lacking(richtext.References(old), richtext.References(html), itself)...)
	return richtext.WithCommentAnchors(old, html), nil
}

func itself(s string) string { return s }

// checkNames fails unless the users and items that a plan came across exist.
// Polarion would store a reference to anything.
func (c *call) checkNames(ctx context.Context) error {
	c.users, c.mentions = distinct(c.users), distinct(c.mentions)
	if len(c.users) > maxUsers || len(c.mentions) > maxMentions {
		c.users = nil
		return mistaken("one call may name at most %d users, and refer to at most %d items", maxUsers, maxMentions)
	}
	return cmp.Or(c.checkMentions(ctx), c.checkUsers(ctx))
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// checkUsers asks as the service account, since a bot user may not read accounts.
func (c *call) checkUsers(ctx context.Context) error {
	if len(c.users) == 0 {
		return nil
	}
	service, err := c.accounts.Service(c.roster)
	if err != nil {
		return err
	}
	for i, exists := range each(c.users, func(id string) future[bool] {
		return start(func() (bool, error) { return service.HasUser(ctx, id) })
	}) {
		if ok, err := exists(); err != nil {
			return fmt.Errorf("checking the user %.100q with the service account: %w", c.users[i], err)
		} else if !ok {
			return mistaken("there is no Polarion user with the id %.100q", c.users[i])
		}
	}
	return nil
}

func (c *call) checkMentions(ctx context.Context) error {
	if len(c.mentions) == 0 {
		return nil
	}
	found, err := c.project.Items(ctx, c.mentions, polarion.Summary)
	if err != nil {
		return err
	}
	for _, id := range c.mentions {
		if found[id] != nil {
			c.touch(c.about(input.Read, found[id]))
		}
	}
	return c.checkFound(c.mentions, found)
}
