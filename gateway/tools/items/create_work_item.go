package items

import (
	"context"

	"remit/gateway/input"
)

func init() {
	register(tool{
		name: "create_work_item", plan: taking(planCreate), required: []string{"type", "title"},
		access: input.Create, kind: input.Item,
		description: "Creates a work item, marked as AI generated. It is your own, to change freely, until a person edits or approves it, or it is placed in someone else's document.",
		arguments: newItemMembers + `,
			"document": {"type": "string", "maxLength": 1000, "description": "The space/name of a document to place it in. The item is made at once, even if its placement must wait for approval."},
			"chapter": ` + aChapter,
	})
}

type creation struct {
	newItem

	Document string `json:"document"`
	Chapter  string `json:"chapter"`
}

func planCreate(ctx context.Context, c *call, args creation) (work, error) {
	b, err := c.draftAll(ctx, []newItem{args.newItem})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (string, error) {
		ids, err := c.create(ctx, b)
		if err != nil {
			return "", err
		}
		var placed string
		if args.Document != "" {
			placed, err = then(ctx, c, moveToDocumentName, placement{ids, args.Document, args.Chapter})
		}
		return c.project.ItemURL(ids[0]) + "\n" + placed, err
	}, c.checkPlace(ctx, args)
}

// checkPlace finds what would stop the placement while there is no item yet to be left over.
func (c *call) checkPlace(ctx context.Context, args creation) error {
	if args.Document == "" {
		if args.Chapter != "" {
			return mistaken("a chapter needs its document")
		}
		return nil
	}
	d, err := c.document(ctx, input.Read, args.Document)
	if err == nil && args.Chapter != "" {
		_, err = c.chapter(ctx, d, args.Chapter)
	}
	if err == nil {
		err = checkFits(d, args.Type)
	}
	if err != nil {
		return err
	}
	return c.needs(ctx, moveToDocumentName)
}
