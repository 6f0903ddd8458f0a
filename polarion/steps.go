package polarion

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
)

// Step is a row of a test case's steps. The columns differ between projects, and no endpoint names them.
type Step struct {
	Columns []string `json:"keys"`
	Cells   []Text   `json:"values"`

	id string
}

func stepsOf(found []resource[Step]) []Step {
	steps := each(found, func(r resource[Step]) Step { return Step{r.Attributes.Columns, r.Attributes.Cells, r.ID} })
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(numberIn(a.id), numberIn(b.id)) })
	return steps
}

// numberIn returns the number that ends an id, or 0.
func numberIn(id string) int {
	n, _ := strconv.Atoi(path.Base(id))
	return n
}

// AddSteps gives steps to an item that has none. There is no call that replaces them.
func (p Project) AddSteps(ctx context.Context, item string, steps []Step) error {
	if len(steps) == 0 {
		return nil
	}
	rows := each(steps, func(s Step) resource[Step] { return resource[Step]{Type: "teststeps", Attributes: s} })
	_, err := create(ctx, p.client, p.item(item, "teststeps"), rows...)
	return err
}

// RemoveSteps removes steps that were read from an item.
func (p Project) RemoveSteps(ctx context.Context, item string, steps []Step) error {
	if len(steps) == 0 {
		return nil
	}
	return remove(ctx, p.client, p.item(item, "teststeps"), each(steps, func(s Step) identifier { return identifier{"teststeps", s.id} }))
}
