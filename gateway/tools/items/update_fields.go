package items

import (
	"context"
	"fmt"
	"slices"

	"remit/gateway/input"
	"remit/gateway/wire"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "update_fields", plan: taking(planUpdateFields), required: []string{"id", "fields"},
		access: input.SetFields, kind: input.Item,
		description: "Sets several fields of a work item at once, custom fields included. A list replaces the whole list. The status changes only through workflow_action.",
		arguments:   `"id": ` + anItem + `, "fields": ` + someFields,
	})
}

type fieldsUpdate struct {
	ID     string `json:"id"`
	Fields given  `json:"fields"`
}

func planUpdateFields(ctx context.Context, c *call, args fieldsUpdate) (work, error) {
	names := args.Fields.names()
	if len(names) == 0 {
		return nil, mistaken("fields is empty")
	}
	var single future[[]polarion.Option]
	if len(names) == 1 && polarion.IsItemID(args.ID) {
		// Most calls set one field. Asked before its kind is known, its options cost no round trip.
		single = start(func() ([]polarion.Option, error) { return c.project.OptionsOfItem(ctx, args.ID, names[0]) })
	}
	it, fields, err := c.itemWithFields(ctx, input.SetFields, args.ID)
	if it != nil {
		it.target.Fields = names
	}
	if err != nil {
		return nil, err
	}
	return c.planUpdate(ctx, it, form{itemType: it.Type, fields: fields, old: it.Values, options: func(field string) future[[]polarion.Option] {
		if single != nil {
			return single
		}
		return c.optionsOf(ctx, it.Type, field)
	}}, args.Fields)
}

func (c *call) planUpdate(ctx context.Context, it *item, f form, values given) (work, error) {
	d, err := c.headedBy(ctx, it)
	if err != nil {
		return nil, err
	}
	settings, err := c.fill(ctx, f, values)
	if err != nil {
		return nil, err
	}
	changes := settings.changes(it.ID, it.Values)
	if !slices.ContainsFunc(changes, func(c wire.Change) bool { return c.Old != c.New || c.OldExact != c.NewExact }) {
		return c.nothingToDo("%s has these values already.", it.ID), nil
	}
	c.willChange(changes...)
	return func(ctx context.Context) (string, error) {
		if err := c.update(ctx, it, settings); err != nil || d == nil {
			return "", err
		}
		return "", c.carryHeading(ctx, d, it.ID, settings.values()[titleField])
	}, nil
}

// headedBy returns the document that an item is a heading of, if any, and names it as a target.
// A heading's title is part of that document's content, and so has the same maker.
func (c *call) headedBy(ctx context.Context, it *item) (*document, error) {
	if it.Type != headingType || it.Document == (polarion.DocumentName{}) {
		return nil, nil
	}
	d, err := c.document(ctx, input.EditBody, it.Document.String())
	if err == nil && d.headings[it.ID] != nil && slices.Equal(it.target.Fields, []string{titleField}) {
		*it.target = madeBy(d.made, *it.target)
	}
	return d, err
}

// carryHeading brings the record of a document up to date after a heading was given that title.
func (c *call) carryHeading(ctx context.Context, d *document, id string, title polarion.Value) error {
	heading := d.headings[id]
	if heading == nil || title.JSON == nil || !d.made.Intact() {
		return nil
	}
	heading.Title = title.String()
	after, err := c.readDocument(ctx, d.DocumentName)
	if err != nil {
		return fmt.Errorf("reading %s back: %w", d, err)
	}
	return c.carryDocument(d, after, d.matches(after))
}

func (c *call) update(ctx context.Context, it *item, s settings) error {
	return c.apply(ctx, it, write{
		send: func() error { return c.project.Update(ctx, it.ID, s.values()) },
		kept: s.keptIn, fields: s.ids(), done: fmt.Sprintf("Set %s of %s.", list(s.ids()), it.ID),
	})
}
