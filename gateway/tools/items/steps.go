package items

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
)

// givenSteps are test steps as an agent writes them: Markdown by column. Each project has its own columns.
type givenSteps []map[string]string

const someSteps = `{"type": "array", "maxItems": 500, "items": {"type": "object", "minProperties": 1, "additionalProperties": {"type": "string"}},
	"description": "Test steps, each as Markdown by column. The columns are usually step, description and expectedResult; describe_type names them."}`

// stepColumns returns the columns of a type's test steps. No endpoint names
// them, so unless the team file does they are those of an item that has steps.
func (c *call) stepColumns(ctx context.Context, itemType string) ([]string, error) {
	fields, err := c.fieldsOf(ctx, itemType)()
	switch named := c.roster.Roster.Team.Polarion.StepColumns; {
	case err != nil:
		return nil, err
	case !hasField(fields, stepsField):
		return nil, mistaken("a %s has no test steps", itemType)
	case len(named) > 0:
		return named, nil
	default:
		return c.config.stepColumns.start(itemType, func() ([]string, error) { return sampleColumns(ctx, c.project, itemType) })()
	}
}

func sampleColumns(ctx context.Context, p polarion.Project, itemType string) ([]string, error) {
	const sample = 50
	hits, err := p.Search(ctx, polarion.Search{Query: fmt.Sprintf("type:%q", itemType), Page: 1, Size: sample})
	if err != nil {
		return nil, err
	}
	found, err := p.Items(ctx, each(hits.Items, func(it *polarion.Item) string { return it.ID }), polarion.Steps)
	if err != nil {
		return nil, err
	}
	for _, hit := range hits.Items {
		if it := found[hit.ID]; it != nil && len(it.Steps) > 0 {
			return it.Steps[0].Columns, nil
		}
	}
	return nil, mistaken("the columns of test steps in %s are not known; an administrator names them under polarion: step_columns in the team file", p.ID)
}

// steps checks steps that are to take the place of old ones. A cell that reads
// as an old one does keeps that one's markup, wherever its row has moved.
func (c *call) steps(ctx context.Context, itemType string, old []polarion.Step, rows givenSteps) (steps []polarion.Step, err error) {
	var columns []string
	if len(old) > 0 {
		columns = old[0].Columns
	} else if columns, err = c.stepColumns(ctx, itemType); err != nil {
		return nil, err
	}
	before := make([]map[string]polarion.Text, max(len(old), len(rows)))
	untouched := map[string]polarion.Text{}
	for i, step := range old {
		before[i] = maps.Collect(cellsOf(step))
		for _, cell := range cellsOf(step) {
			untouched[richtext.Markdown(alm.HTMLOf(cell))] = cell
		}
	}
	for i, row := range rows {
		for _, column := range slices.Sorted(maps.Keys(row)) {
			if !slices.Contains(columns, column) {
				return nil, notOneOf("a column of the test steps", column, columns)
			}
		}
		step := polarion.Step{Columns: columns}
		for _, column := range columns {
			cell := before[i][column]
			if same, ok := untouched[row[column]]; ok && richtext.Markdown(alm.HTMLOf(cell)) != row[column] {
				cell = same
			}
			html, err := c.edit(fmt.Sprintf("%s of step %d", column, i+1), alm.HTMLOf(cell), row[column])
			if err != nil {
				return nil, err
			}
			step.Cells = append(step.Cells, polarion.HTML(html))
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func cellsOf(step polarion.Step) iter.Seq2[string, polarion.Text] {
	return func(yield func(string, polarion.Text) bool) {
		for i := range min(len(step.Columns), len(step.Cells)) {
			if !yield(step.Columns[i], step.Cells[i]) {
				return
			}
		}
	}
}

func showSteps(steps []polarion.Step) string {
	var rows sheet
	for i, step := range steps {
		var cells sheet
		for column, cell := range cellsOf(step) {
			cells.entry(column, richtext.Markdown(alm.HTMLOf(cell)))
		}
		rows.line("%d. %s", i+1, strings.TrimSpace(indent(cells.text())))
	}
	return rows.text()
}

func stepsChange(target string, old, steps []polarion.Step) wire.Change {
	return wire.Change{Target: target, Field: "test steps", Old: showSteps(old), New: showSteps(steps), OldExact: exactSteps(old), NewExact: exactSteps(steps)}
}

// sameSteps compares steps by their words.
func sameSteps(a, b []polarion.Step) bool {
	return slices.EqualFunc(a, b, func(x, y polarion.Step) bool {
		return slices.EqualFunc(x.Cells, y.Cells, func(p, q polarion.Text) bool { return richtext.Text(alm.HTMLOf(p)) == richtext.Text(alm.HTMLOf(q)) })
	})
}
