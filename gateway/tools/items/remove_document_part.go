package items

import (
	"context"
	"fmt"

	"remit/gateway/input"
	"remit/polarion/livedoc"
	"remit/polarion/richtext"
)

func init() {
	register(tool{
		name: "remove_document_part", plan: taking(planRemovePart), required: []string{"document", "part"},
		access: input.RemovePart, kind: input.Document,
		description: "Removes a stray paragraph, list or table, or the heading of an empty chapter, from one of your own documents.",
		arguments:   `"document": ` + aDocument + `, "part": ` + aPart,
	})
}

type partRemoval struct {
	Document string `json:"document"`
	Part     string `json:"part"`
}

func planRemovePart(ctx context.Context, c *call, args partRemoval) (work, error) {
	d, i, err := c.documentWithPart(ctx, input.RemovePart, args.Document, args.Part)
	if err != nil {
		return nil, err
	}
	p := d.body.Parts[i]
	change := textChange(d.String(), p.ID, p.HTML, "")
	switch {
	case len(d.body.Parts) == 1: // Polarion's editor cannot open an empty body
		return nil, mistaken("%s is all that is left of %s, and must stay", p.ID, d)
	case p.Kind == livedoc.Heading && !d.body.IsEmptyChapter(i):
		return nil, mistaken("the chapter of %s is not empty", p.ID)
	case p.Kind == livedoc.Heading:
		change.Old = d.titleOf(p)
	case richtext.WithoutCommentAnchors(p.HTML) != p.HTML:
		return nil, mistaken("a comment is anchored in %s, and would no longer show without it; edit its text instead", p.ID)
	case !isProse(p):
		return nil, mistaken("%s is not a paragraph, a list, a table or a heading; an item leaves a document by move_to_document", p.ID)
	}
	d.body.Remove(i)
	c.willChange(change)
	return c.saving(d, fmt.Sprintf("Removed %s from %s.", p.ID, d)), nil
}
