package items

import (
	"context"
	"fmt"

	"remit/gateway/input"
	"remit/polarion/livedoc"
	"remit/polarion/richtext"
)

const aPart = `{"type": "string", "maxLength": 200, "description": "The part's id, as read_document gives it."}`

func init() {
	register(tool{
		name: "edit_document_text", plan: taking(planEditText), required: []string{"document", "part", "text"},
		access: input.EditBody, kind: input.Document,
		description: "Replaces one paragraph, list or table of a document. Keep each {{keep:…}} that you were shown, or what it stands for is removed.",
		arguments:   `"document": ` + aDocument + `, "part": ` + aPart + `, "text": ` + markdown,
	})
}

type textEdit struct {
	Document string `json:"document"`
	Part     string `json:"part"`
	Text     string `json:"text"`
}

func planEditText(ctx context.Context, c *call, args textEdit) (work, error) {
	d, i, err := c.documentWithPart(ctx, input.EditBody, args.Document, args.Part)
	if err != nil {
		return nil, err
	}
	p := d.body.Parts[i]
	switch {
	case p.Item != "":
		return nil, mistaken("%s stands for the work item %s; change that with update_field", p.ID, p.Item)
	case !isProse(p):
		return nil, mistaken("%s is not a paragraph, a list or a table", p.ID)
	}
	html, err := c.editWith(livedoc.Prose, "text", p.HTML, args.Text)
	if err != nil {
		return nil, err
	} else if richtext.Text(html) == "" {
		return nil, mistaken("text cannot be empty; remove_document_part removes a part")
	}
	if html == p.HTML {
		return c.nothingToDo("%s reads so already.", p.ID), nil
	}
	d.body.Replace(i, html)
	c.willChange(textChange(d.String(), p.ID, p.HTML, html))
	return c.saving(d, fmt.Sprintf("Replaced %s in %s.", p.ID, d)), nil
}

func isProse(p livedoc.Part) bool { return p.Kind == livedoc.Text || p.Kind == livedoc.Table }

func (c *call) saving(d *document, done string) work {
	return func(ctx context.Context) (string, error) {
		_, err := c.save(ctx, d, done)
		return "", err
	}
}
