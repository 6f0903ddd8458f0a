package items

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/wire"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "link_work_items", plan: taking(planLink), required: []string{"from", "role", "to"},
		access: input.LinkFrom, kind: input.Item,
		description: "Links one work item to another, as in: from a test case, verifies, to a requirement. This changes only the item that the link starts from.",
		arguments: `"from": ` + anItem + `, "to": ` + anItem + `,
			"role": {"type": "string", "maxLength": 200, "description": "Such as refines, verifies, relates_to, depends_on, mitigates, parent or implements."}`,
	})
}

type linking struct {
	From string `json:"from"`
	Role string `json:"role"`
	To   string `json:"to"`
}

func planLink(ctx context.Context, c *call, args linking) (work, error) {
	if err := cmp.Or(c.checkLocal(input.LinkFrom, args.From), c.checkLocal(input.LinkTo, args.To)); err != nil {
		return nil, err
	}
	roles := c.enumeration(ctx, polarion.LinkRoles)
	ends, err := c.items(ctx, input.LinkTo, polarion.Links, args.From, args.To)
	if err != nil {
		return nil, err
	}
	from, to := ends[0], ends[1]
	from.target.Access, from.target.Role = input.LinkFrom, args.Role
	options, err := roles()
	if err != nil {
		return nil, err
	}
	role, err := choose("a link role", args.Role, options)
	if err != nil {
		options, _ = c.linkRoles(ctx) // it reads nothing more
		return nil, notOneOf("a link role in "+c.project.ID, args.Role, idsOf(options))
	}
	link := polarion.Link{From: polarion.ItemRef{Project: c.project.ID, ID: from.ID}, Role: role.ID, To: polarion.ItemRef{Project: c.project.ID, ID: to.ID}}
	sentence := fmt.Sprintf("%s %s %s", from.ID, role.ID, to.ID)
	switch {
	case slices.Contains(from.Links, link):
		return c.nothingToDo("the link %s exists already.", sentence), nil
	case !role.Links(from.Type, to.Type):
		return nil, mistaken("this role does not lead from a %s to a %s; the project's rule is: %s", from.Type, to.Type, describeRole(role))
	}
	c.willChange(wire.Change{Target: from.ID, Field: "link", New: fmt.Sprintf("%s %s", role.ID, to.ID)})
	return func(ctx context.Context) (string, error) {
		return "", c.apply(ctx, from, write{
			send: func() error { return c.project.Link(ctx, from.ID, role.ID, to.ID) },
			kept: func(after *polarion.Item) error {
				if !slices.Contains(after.Links, link) {
					return notKept("there is no link %s; in a document, the role that ties an item to its heading cannot be used again, so use another", sentence)
				}
				return nil
			},
			fields: []string{linksField}, done: "Linked: " + sentence + ".",
		})
	}, nil
}

// linkRoles returns the roles that the agent could link its own items with.
func (c *call) linkRoles(ctx context.Context) ([]polarion.Option, error) {
	roles, err := c.enumeration(ctx, polarion.LinkRoles)()
	return slices.DeleteFunc(slices.Clone(roles), func(role polarion.Option) bool {
		target := c.about(input.LinkFrom, &polarion.Item{})
		target.Role, target.Maker, target.Intact = role.ID, c.caller.Agent, true
		return role.Hidden || c.refusal(ctx, target) != ""
	}), err
}

func describeRole(role polarion.Option) string {
	types := func(names []string) string { return cmp.Or(strings.Join(names, " or "), "any type") }
	rules := each(role.LinkRules, func(r polarion.LinkRule) string {
		if r.SameType {
			return fmt.Sprintf(" from %s to the same type", types(r.From))
		}
		return fmt.Sprintf(" from %s to %s", types(r.From), types(r.To))
	})
	return role.ID + strings.Join(rules, ";")
}
