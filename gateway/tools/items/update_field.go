package items

import (
	"context"

	"remit/gateway/input"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "update_field", plan: taking(planUpdateField), required: []string{"id", "field", "value"},
		access: input.SetFields, kind: input.Item,
		description: "Replaces the title or the description of a work item. Keep each {{keep:…}} that you were shown, or what it stands for is removed.",
		arguments: `"id": ` + anItem + `,
			"field": {"type": "string", "maxLength": 200, "description": "title or description"},
			"value": {"type": "string", "description": "One line for a title. Markdown for a description, where [[PU-12]] refers to an item."}`,
	})
}

type fieldUpdate struct {
	ID    string `json:"id"`
	Field string `json:"field"`
	Value string `json:"value"`
}

// textFields are those that every type has.
var textFields = []polarion.Field{{ID: titleField, Kind: polarion.KindString}, {ID: descriptionField, Kind: polarion.KindRichText}}

func planUpdateField(ctx context.Context, c *call, args fieldUpdate) (work, error) {
	it, err := c.item(ctx, input.SetFields, polarion.Fields, args.ID)
	if err != nil {
		return nil, err
	}
	if it.target.Fields = []string{args.Field}; !hasField(textFields, args.Field) {
		return nil, mistaken("field must be title or description, not %.100q; update_fields sets the others", args.Field)
	}
	return c.planUpdate(ctx, it, form{fields: textFields, old: it.Values}, given{args.Field: polarion.ValueOf(args.Value).JSON})
}
