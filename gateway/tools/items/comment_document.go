package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"remit/gateway/input"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "comment_document", plan: taking(planDocumentComment), required: []string{"document", "text"},
		access: input.Comment, kind: input.Document,
		description: "Comments on a document as a whole, signed with your name and role. A comment can never be removed.",
		arguments:   `"document": ` + aDocument + `, "text": ` + markdown,
	})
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
		id, err := c.postOnDocument(ctx, d.DocumentName, comment)
		if err != nil {
			return "", err
		}
		c.did("Commented on %s.", d)
		if err := c.anchorComment(ctx, args.Document, id); err != nil {
			return "", fmt.Errorf("anchoring the comment, without which the sidebar does not show it: %w", err)
		}
		return "", nil
	}, err
}

func (c *call) postOnDocument(ctx context.Context, name polarion.DocumentName, comment polarion.Comment) (string, error) {
	before, err := c.project.DocumentComments(ctx, name)
	if err != nil {
		return "", err
	}
	_, sent := c.project.AddDocumentComment(ctx, name, comment)
	if sent != nil && !errors.Is(sent, polarion.ErrUncertain) {
		return "", sent
	}
	after, err := c.project.DocumentComments(ctx, name)
	if err != nil {
		return "", cmp.Or(sent, notReadBack(err))
	}
	id, err := findComment(comment, before, after)
	if err != nil {
		return "", cmp.Or(sent, err)
	}
	return id, nil
}

// anchorComment reads the document anew, since an anchor fits whatever has been saved meanwhile.
func (c *call) anchorComment(ctx context.Context, name, id string) error {
	d, err := c.documentInTurn(ctx, name)
	if err != nil {
		return err
	}
	d.body.AnchorComment(id)
	_, err = c.save(ctx, d, "Anchored the comment at the top, where people see it.")
	return err
}
