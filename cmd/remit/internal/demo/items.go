package demo

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"remit/polarion"
	"remit/polarion/richtext"
)

type item struct {
	ID, Type, Author string
	Fields           map[string]yaml.Node // read as Polarion says that each field is
	Links            map[string][]string  // targets by role
	Steps            [][3]string          // in the order of stepColumns
	Comments         []comment
}

var stepColumns = []string{"step", "description", "expectedResult"}

func (l loader) createItem(ctx context.Context, it item) error {
	p := l.as[it.Author]
	fields, err := p.FieldsOfType(ctx, it.Type)
	if err != nil {
		return err
	}
	values := polarion.Values{"type": polarion.ValueOf(it.Type)}
	for id, node := range it.Fields {
		i := slices.IndexFunc(fields, func(f polarion.Field) bool { return f.ID == id })
		if i < 0 {
			return fmt.Errorf("a %s has no field %s", it.Type, id)
		}
		if values[id], err = valueOf(fields[i], node); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
	}
	ids, err := p.CreateItems(ctx, values)
	if err == nil && ids[0] != it.ID {
		err = fmt.Errorf("it was given the id %s", ids[0])
	}
	return err
}

func valueOf(f polarion.Field, node yaml.Node) (polarion.Value, error) {
	switch {
	case f.Kind == polarion.KindRelationship && f.Multi:
		var users []string
		err := node.Decode(&users)
		return polarion.UsersValue(true, users...), err
	case f.Kind == polarion.KindRelationship:
		return polarion.UsersValue(false, node.Value), nil
	case f.Multi:
		return decoded[[]string](node)
	case f.Kind == polarion.KindRichText:
		text, err := richText(node.Value)
		return polarion.ValueOf(text), err
	case f.Kind == polarion.KindText:
		return polarion.ValueOf(polarion.Text{Type: polarion.TypePlain, Value: node.Value}), nil
	case f.Kind == polarion.KindBoolean:
		return decoded[bool](node)
	case f.Kind == polarion.KindInteger:
		return decoded[int64](node)
	case f.Kind == polarion.KindFloat:
		return decoded[float64](node)
	default:
		return decoded[string](node)
	}
}

func decoded[T string | []string | bool | int64 | float64](node yaml.Node) (polarion.Value, error) {
	var value T
	err := node.Decode(&value)
	return polarion.ValueOf(value), err
}

// completeItem adds what may refer to later items.
func (l loader) completeItem(ctx context.Context, it item) error {
	p := l.as[it.Author]
	for _, role := range slices.Sorted(maps.Keys(it.Links)) {
		for _, target := range it.Links[role] {
			if err := p.Link(ctx, it.ID, role, target); err != nil {
				return err
			}
		}
	}
	for _, c := range it.Comments {
		text, err := richText(c.Text)
		if err != nil {
			return err
		}
		if _, err := l.as[c.Author].AddComment(ctx, it.ID, polarion.Comment{Text: text}); err != nil {
			return err
		}
	}
	steps := make([]polarion.Step, len(it.Steps))
	for i, row := range it.Steps {
		steps[i].Columns = stepColumns
		for _, cell := range row {
			steps[i].Cells = append(steps[i].Cells, polarion.HTML(richtext.FromPlain(cell)))
		}
	}
	return p.AddSteps(ctx, it.ID, steps)
}
