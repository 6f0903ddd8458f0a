package items

import (
	"context"
	"fmt"
	"slices"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/wire"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "workflow_action", plan: taking(planWorkflow), required: []string{"id"},
		access: input.RunAction, kind: input.Item,
		description: "Lists the workflow actions of one of your own work items, or runs one. Approving, closing and signing are left to people.",
		arguments:   `"id": ` + anItem + `, "action": {"type": "string", "maxLength": 200, "description": "The id of the action to run. Leave it out to list them."}`,
	})
}

type acting struct {
	ID     string `json:"id"`
	Action string `json:"action"`
}

func planWorkflow(ctx context.Context, c *call, args acting) (work, error) {
	it, err := c.item(ctx, input.ListActions, polarion.Fields, args.ID)
	if err != nil {
		return nil, err
	}
	readStatuses := c.optionsOf(ctx, it.Type, statusField)
	actions, err := c.project.Actions(ctx, it.ID)
	if err != nil {
		return nil, err
	}
	statuses, err := readStatuses()
	if err != nil {
		return nil, err
	}
	if args.Action == "" {
		return func(ctx context.Context) (string, error) { return c.showActions(ctx, it, actions, statuses), nil }, nil
	}
	i := slices.IndexFunc(actions, func(a polarion.Action) bool { return a.ID == args.Action })
	if i < 0 {
		return nil, notOneOf("an action from the status "+it.Status, args.Action, each(actions, func(a polarion.Action) string { return a.ID }))
	}
	action := actions[i]
	*it.target = taken(*it.target, action, statuses)
	if why := obstacle(it.Item, action); why != "" {
		return nil, mistaken("%s cannot be run on %s: %s", action.ID, it.ID, why)
	}
	c.willChange(wire.Change{Target: it.ID, Field: statusField, Old: it.Status, New: action.To})
	for _, field := range action.Clears {
		if old := it.Values[field]; old.JSON != nil {
			c.willChange(wire.Change{Target: it.ID, Field: field, Old: show(field, old), OldExact: exact(old)})
		}
	}
	return func(ctx context.Context) (string, error) {
		return "", c.apply(ctx, it, write{
			send: func() error { return c.project.RunAction(ctx, it.Item, action.ID) },
			kept: func(after *polarion.Item) error {
				if after.Status != action.To {
					return notKept("%s has the status %s, not %s", it.ID, after.Status, action.To)
				}
				return nil
			},
			fields: append([]string{statusField}, action.Clears...), done: fmt.Sprintf("Moved %s from %s to %s.", it.ID, it.Status, action.To),
		})
	}, nil
}

// taken returns the target of running an action. A status that Polarion does not list counts as terminal.
func taken(t input.Target, a polarion.Action, statuses []polarion.Option) input.Target {
	t.Access, t.Transition = input.RunAction, &input.Transition{
		Action: a.ID, To: a.To, Signed: a.NeedsSignature || a.AddsSignature,
		Terminal: !slices.ContainsFunc(statuses, func(o polarion.Option) bool { return o.ID == a.To && !o.Terminal }),
	}
	return t
}

// obstacle says why Polarion would not run an action, or "".
func obstacle(it *polarion.Item, a polarion.Action) string {
	empty := slices.DeleteFunc(slices.Clone(a.Requires), func(field string) bool { return it.Values[field].JSON != nil })
	switch {
	case !a.Available:
		return plain.Collapse("Polarion does not offer it now. " + a.Unavailable)
	case len(empty) > 0:
		return "first set " + list(empty)
	default:
		return ""
	}
}

func (c *call) showActions(ctx context.Context, it *item, actions []polarion.Action, statuses []polarion.Option) string {
	var s sheet
	s.line("%s has the status %s, and these actions:", it.ID, it.Status)
	for _, a := range actions {
		switch refusal := c.refusal(ctx, taken(*it.target, a, statuses)); {
		case refusal != "":
			s.line("%s, to %s: refused: %s", a.ID, a.To, refusal)
		case obstacle(it.Item, a) != "":
			s.line("%s, to %s: %s", a.ID, a.To, obstacle(it.Item, a))
		default:
			s.line("%s, to %s", a.ID, a.To)
		}
	}
	return s.text()
}
