package items

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/livedoc"
	"remit/polarion/richtext"
)

func init() {
	register(tool{
		name: "create_document", plan: taking(planCreateDocument), required: []string{"name"},
		access: input.Create, kind: input.Document,
		description: "Creates a document (LiveDoc) as a draft, with an introduction and chapters of text and items. A document can never be deleted.",
		arguments: `"name": ` + aName + `, "chapters": ` + someChapters + `,
			"space": {"type": "string", "maxLength": 200, "description": "One that has a document already; _default by default."},
			"title": {"type": "string", "maxLength": 2000, "description": "The name by default."},
			"type": {"type": "string", "maxLength": 200, "description": "One of the project's types of document."},
			"introduction": {"type": "string", "description": "Markdown without headings."}`,
	})
}

type documentCreation struct {
	Space        string    `json:"space"`
	Name         string    `json:"name"`
	Title        string    `json:"title"`
	Type         string    `json:"type"`
	Introduction string    `json:"introduction"`
	Chapters     []chapter `json:"chapters"`
}

func planCreateDocument(ctx context.Context, c *call, args documentCreation) (work, error) {
	d := &document{body: livedoc.Parse(""), Document: &polarion.Document{
		DocumentName: polarion.DocumentName{Space: cmp.Or(args.Space, polarion.DefaultSpace), Name: args.Name},
		Title:        plain.Collapse(cmp.Or(args.Title, args.Name)), Type: args.Type, StructureRole: "parent",
	}}
	existing, _ := entriesOf(args.Chapters...)
	if err := c.turn.take(ctx, append(existing, d.String())...); err != nil {
		return nil, err
	}
	target := c.touch(c.aboutDocument(input.Create, d.Document))
	if err := c.configure(ctx, d.Document); err != nil {
		return nil, err
	}
	target.Type = d.Type
	introduction, err := c.editWith(livedoc.Prose, "introduction", "", args.Introduction)
	if err != nil {
		return nil, err
	}
	d.body.AppendHeading(1, d.Title)
	d.body.AppendText(introduction)
	d.Body = d.body.String()
	c.willChange(wire.Change{Target: d.String(), Field: "new document", New: strings.TrimSpace("# " + d.Title + "\n\n" + richtext.Markdown(introduction)), NewExact: d.Body})

	fill := work(func(context.Context) (string, error) { return "", nil })
	if len(args.Chapters) > 0 {
		fill, err = c.planChapters(ctx, d, args.Chapters)
	}
	return func(ctx context.Context) (string, error) {
		if err := c.createDocument(ctx, d); err != nil {
			return "", err
		}
		return fill(ctx)
	}, err
}

// configure checks a new document's name, and gives it its type, status and layouts.
func (c *call) configure(ctx context.Context, d *polarion.Document) (err error) {
	if err := cmp.Or(checkLine("name", d.Name), checkLine("title", d.Title)); err != nil {
		return err
	} else if d.Name != strings.TrimSpace(d.Name) || strings.ContainsAny(d.Name, `/\`) || strings.Trim(d.Name, ".") == "" {
		return mistaken(`a name cannot hold / or \, have blanks at its ends, or be only dots`)
	}
	c.enumeration(ctx, polarion.ItemTypes)
	readTypes := start(func() ([]polarion.Option, error) { return c.project.DocumentOptions(ctx, "", "type") })
	if err := c.checkFree(ctx, d.DocumentName); err != nil {
		return err
	}
	types, err := readTypes()
	if err != nil {
		return err
	}
	if d.Type != "" {
		if _, err := choose("a type of document in "+c.project.ID, d.Type, types); err != nil {
			return err
		}
	} else if i := slices.IndexFunc(types, func(o polarion.Option) bool { return o.Default }); i >= 0 {
		d.Type = types[i].ID
	}
	statuses, err := c.project.DocumentOptions(ctx, d.Type, statusField)
	if err != nil {
		return err
	} else if slices.Contains(idsOf(statuses), "draft") { // or else its workflow's first
		d.Status = "draft"
	}
	d.ItemTypes, err = c.itemTypes(ctx)
	return err
}

// checkFree fails for a name that is taken, or in no known space. Spaces cannot be listed, only their documents.
func (c *call) checkFree(ctx context.Context, name polarion.DocumentName) error {
	documents, err := c.project.Documents(ctx)
	if err != nil {
		return err
	}
	spaces := []string{polarion.DefaultSpace}
	for _, other := range documents {
		if spaces = append(spaces, other.Space); strings.EqualFold(other.String(), name.String()) {
			return mistaken("%s exists; choose another name, or add to it with extend_document", other)
		}
	}
	if !slices.Contains(spaces, name.Space) {
		return notOneOf("a space in "+c.project.ID, name.Space, distinct(spaces))
	}
	return nil
}

func (c *call) createDocument(ctx context.Context, d *document) error {
	sent := c.project.CreateDocument(ctx, d.Document)
	if sent != nil && !errors.Is(sent, polarion.ErrUncertain) {
		return sent
	}
	born := birth{id: d.String(), label: d.String()}
	after, err := c.readDocument(ctx, d.DocumentName)
	if err != nil {
		err = notReadBack(err)
	} else if d.Type, d.Status = cmp.Or(d.Type, after.Type), cmp.Or(d.Status, after.Status); d.matches(after) {
		born.digest = after.digest
	} else {
		err = notKept("%s reads differently", d)
	}
	if sent != nil && err != nil { // nothing shows that it was made
		return sent
	}
	c.did("Created the document %s.", d)
	return errors.Join(err, c.register(born))
}
