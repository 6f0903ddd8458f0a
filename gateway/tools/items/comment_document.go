package items

import (
	"context"
	"fmt"

	"remit/gateway/input"
)

func commentDocument() tool {
	return tool{
		name: "comment_document", plan: taking(planDocumentComment), required: []string{"document", "text"},
		description: "Comments on a document as a whole, signed with your name and role. A comment can never be removed.",
		arguments:   `"document": ` + aDocument + `, "text": ` + markdown,
	}
}

type documentCommenting struct {
	Document string `json:"document"`
	Text     string `json:"text"`
}

func planDocumentComment(ctx context.Context, c *call, args documentCommenting) (work, error) {
	d, err := c.document(ctx, input.Comment, args.Document)
	if err != nil {
		return nil, err
	}
	comment, err := c.signed(d.String(), args.Text)
	return func(ctx context.Context) (string, error) {
		id, err := c.project.AddDocumentComment(ctx, d.DocumentName, comment)
		if err != nil {
			return "", err
		}
		c.did("Commented on %s.", d)
		d.body.AnchorComment(id)
		if _, err := c.save(ctx, d, "Anchored the comment at the top, where people see it."); err != nil {
			return "", fmt.Errorf("anchoring the comment, without which the sidebar does not show it: %w", err)
		}
		after, err := c.project.DocumentComments(ctx, d.DocumentName)
		if err != nil {
			return "", notReadBack(err)
		}
		return "", commentKept(comment, nil, after)
	}, err
}
