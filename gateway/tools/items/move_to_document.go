package items

import (
	"context"
	"slices"

	"remit/gateway/input"
	"remit/gateway/wire"
)

const (
	moveToDocumentName = "move_to_document"
	aChapter           = `{"type": "string", "maxLength": 2000, "description": "The text or the part id of the heading at the end of whose chapter it goes; by default the end of the document."}`
)

func init() {
	register(tool{
		name: moveToDocumentName, plan: taking(planMoveToDocument), required: []string{"ids", "document"},
		access: input.Move, kind: input.Item,
		description: "Moves work items into a chapter of a document, out of any that they are in. They keep their ids, links and history.",
		arguments: `"ids": {"type": "array", "minItems": 1, "maxItems": 200, "items": ` + anItem + `},
			"document": ` + aDocument + `, "chapter": ` + aChapter,
	})
}

type placement struct {
	IDs      []string `json:"ids"`
	Document string   `json:"document"`
	Chapter  string   `json:"chapter,omitzero"`
}

func planMoveToDocument(ctx context.Context, c *call, args placement) (work, error) {
	if err := c.turn.take(ctx, append(slices.Clone(args.IDs), args.Document)...); err != nil {
		return nil, err
	}
	d, err := c.document(ctx, input.EditBody, args.Document)
	if err != nil {
		return nil, err
	}
	m, err := c.planMove(ctx, d, args.IDs)
	if err != nil {
		return nil, err
	}
	name, at := "at the end", place{ids: args.IDs}
	if args.Chapter != "" {
		heading, err := c.chapter(ctx, d, args.Chapter)
		if err != nil {
			return nil, err
		}
		name, at.after = d.chapterField(d.body.Parts[heading]), m.anchor(d, d.body.ChapterEnd(heading))
	}
	m.places = []place{at}
	c.willChange(wire.Change{Target: d.String(), Field: name, New: c.willPlace(m, d, name, args.IDs)})
	return func(ctx context.Context) (string, error) { return "", c.carryOut(ctx, m, d) }, nil
}
