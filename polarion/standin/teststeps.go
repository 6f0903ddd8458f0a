package standin

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

type step struct {
	Keys   []string `json:"keys"`
	Values []text   `json:"values"`
}

// A stepRow is a step and its position, from 1. The position is its only id, so
// deleting a step renames those after it.
type stepRow struct {
	step
	item   ref
	number int
}

func (it *item) rows() []stepRow {
	rows := make([]stepRow, len(it.Steps))
	for i, s := range it.Steps {
		rows[i] = stepRow{s, it.identity(), i + 1}
	}
	return rows
}

func (r stepRow) identity() ref { return ref{"teststeps", r.item.ID + "/" + strconv.Itoa(r.number)} }

func (r stepRow) view(c *call) view {
	index := strconv.Itoa(r.number)
	return view{
		attributes: attributes{"index": index, "keys": r.Keys, "values": r.Values},
		links:      links{Self: c.url(r.item, "teststeps", index)},
	}
}

// stepRow finds a step of the path's item by its full id.
func (c *call) stepRow(id string) (stepRow, error) {
	index, ok := strings.CutPrefix(id, c.item.fullID()+"/")
	n, err := strconv.Atoi(index)
	if !ok || err != nil || n < 1 || n > len(c.item.Steps) {
		return stepRow{}, notFound("Test Step", id)
	}
	return stepRow{c.item.Steps[n-1], c.item.identity(), n}, nil
}

func (c *call) namedStep() (stepRow, error) {
	return c.stepRow(c.item.fullID() + "/" + c.param("index"))
}

func (c *call) getStep() (response, error)   { return c.found(c.namedStep()) }
func (c *call) listSteps() (response, error) { return list(c, c.item.rows()) }

func (c *call) createSteps() (response, error) {
	switch {
	case c.item.kind() != testCaseType:
		return response{}, failure(http.StatusBadRequest, "The type '%s' has no Test Steps field.", c.item.kind())
	case len(c.item.Steps) > 0 && !c.opts.Quirks.AppendTestSteps:
		return response{}, failure(http.StatusBadRequest, "The Work Item already has Test Steps.")
	}
	c.editItem(c.item)
	return createEach(c, "teststeps", func(in envelope, s step) (stepRow, error) {
		c.item.Steps = append(c.item.Steps, s)
		return stepRow{s, c.item.identity(), len(c.item.Steps)}, c.checkStep(in, s)
	})
}

func (c *call) checkStep(in envelope, s step) error {
	switch {
	case len(s.Keys) != len(s.Values) || slices.ContainsFunc(s.Values, func(t text) bool { return !t.valid() }):
		return badBody(in.attribute("values"), "There must be one text for each key.")
	case !slices.Equal(s.Keys, c.project.StepColumns) && !c.opts.Quirks.AnyStepKeys:
		return badBody(in.attribute("keys"), "The keys do not match the Test Steps configuration.")
	}
	return nil
}

// editSteps must precede a change to steps in place.
func (c *call) editSteps() {
	c.editItem(c.item)
	c.item.Steps = slices.Clone(c.item.Steps)
}

func (c *call) replaceStep(in envelope, s step) error {
	row, err := c.stepRow(in.ID)
	if err != nil {
		return err
	}
	c.item.Steps[row.number-1] = s
	return c.checkStep(in, s)
}

func (c *call) patchStep() (response, error) {
	row, err := c.namedStep()
	if err != nil {
		return response{}, err
	}
	c.editSteps()
	return patchOne(c, row, c.replaceStep)
}

func (c *call) patchSteps() (response, error) {
	c.editSteps()
	return changeEach(c, "teststeps", func(in input[step]) error { return in.apply(c.replaceStep) })
}

func (c *call) deleteStep() (response, error) {
	return noContent, c.removeSteps(map[string]bool{c.item.fullID() + "/" + c.param("index"): true})
}

func (c *call) deleteSteps() (response, error) {
	gone, err := c.doomed("teststeps")
	if err != nil {
		return response{}, err
	}
	return noContent, c.removeSteps(gone)
}

func (c *call) removeSteps(ids map[string]bool) error {
	var kept []step
	for _, row := range c.item.rows() {
		if !ids[row.identity().ID] {
			kept = append(kept, row.step)
		}
		delete(ids, row.identity().ID)
	}
	for id := range ids {
		return notFound("Test Step", id)
	}
	c.editItem(c.item)
	c.item.Steps = kept
	return nil
}
