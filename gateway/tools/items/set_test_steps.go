package items

import (
	"context"
	"errors"
	"fmt"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "set_test_steps", plan: taking(planSteps), required: []string{"id", "steps"},
		access: input.SetSteps, kind: input.Item,
		description: "Replaces all the test steps of a test case that an agent made.",
		arguments:   `"id": ` + anItem + `, "steps": ` + someSteps,
	})
}

type stepsUpdate struct {
	ID    string     `json:"id"`
	Steps givenSteps `json:"steps"`
}

func planSteps(ctx context.Context, c *call, args stepsUpdate) (work, error) {
	it, err := c.item(ctx, input.SetSteps, polarion.Steps, args.ID)
	if err != nil {
		return nil, err
	}
	steps, err := c.steps(ctx, it.Type, it.Steps, args.Steps)
	if err != nil {
		return nil, err
	}
	change := stepsChange(it.ID, it.Steps, steps)
	if change.OldExact == change.NewExact && c.refusal(ctx, *it.target) == "" { // an attempt is refused all the same
		return c.nothingToDo("%s has these test steps already.", it.ID), nil
	}
	c.willChange(change)
	return func(ctx context.Context) (string, error) {
		err := c.apply(ctx, it, write{
			send: func() error { return c.replaceSteps(ctx, it.Item, steps) },
			kept: func(after *polarion.Item) error {
				if !sameSteps(after.Steps, steps) {
					return notKept("%s has other test steps", it.ID)
				}
				return nil
			},
			fields: []string{stepsField}, done: fmt.Sprintf("%s now has %s.", it.ID, plain.Count(len(steps), "test step")),
		})
		if err != nil && len(c.done) == 0 {
			err = c.restoreSteps(ctx, it.Item, err)
		}
		return "", err
	}, nil
}

// replaceSteps takes two requests, so a failure can leave the item with no steps.
func (c *call) replaceSteps(ctx context.Context, it *polarion.Item, steps []polarion.Step) error {
	if err := c.project.RemoveSteps(ctx, it.ID, it.Steps); err != nil {
		return err
	}
	return c.project.AddSteps(ctx, it.ID, steps)
}

// restoreSteps puts an item's old steps back after a failure, and says how things stand.
func (c *call) restoreSteps(ctx context.Context, old *polarion.Item, cause error) error {
	now, err := c.project.Item(ctx, old.ID, polarion.Steps)
	if err == nil && len(now.Steps) == 0 && len(old.Steps) > 0 {
		err = c.project.AddSteps(ctx, old.ID, old.Steps)
		if again, unread := c.project.Item(ctx, old.ID, polarion.Steps); unread == nil && sameSteps(again.Steps, old.Steps) {
			now, err = again, nil
		}
	}
	switch {
	case err == nil && sameSteps(now.Steps, old.Steps):
		return fmt.Errorf("%s has its old test steps, because: %w", old.ID, cause)
	case err == nil && len(now.Steps) > 0: // these may be a person's
		return cause
	default:
		return fmt.Errorf("%w: %s may be left without test steps; `remit audit item %[2]s` shows a person the old ones: %w",
			polarion.ErrUncertain, old.ID, errors.Join(cause, err))
	}
}
