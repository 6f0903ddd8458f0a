package items

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/polarion"
	"remit/polarion/livedoc"
	"remit/polarion/richtext"
)

func init() {
	register(tool{
		name: "read_document", readOnly: true, plan: taking(planReadDocument), required: []string{"document"},
		access: input.Read, kind: input.Document,
		description: "Reads a document in order: headings, work items and text, each with its part id in brackets. A long one comes in pages.",
		arguments: `"document": ` + aDocument + `, "comments": ` + howManyComments + `,
			"from": {"type": "integer", "minimum": 1, "maximum": 1000000000, "description": "The number of the first part to read; 1 by default."}`,
	})
}

// A page of a document ends at whichever comes first, but never inside a part.
const (
	partsPerPage = 200
	bytesPerPage = 48 << 10
)

type documentReading struct {
	Document string `json:"document"`
	From     int    `json:"from"`
	Comments int    `json:"comments"`
}

func planReadDocument(_ context.Context, c *call, args documentReading) (work, error) {
	name, err := parseName(args.Document)
	if err != nil {
		return nil, err
	}
	c.touch(c.aboutDocument(input.Read, &polarion.Document{DocumentName: name}))
	return func(ctx context.Context) (string, error) {
		from := cmp.Or(args.From, 1)
		comments := start(func() ([]polarion.Comment, error) {
			if from > 1 {
				return nil, nil
			}
			return c.project.DocumentComments(ctx, name)
		})
		d, err := c.documentInTurn(ctx, args.Document)
		if c.turn.end(); err != nil {
			return "", err
		}
		if why := c.whyWithheld(ctx, d); why != "" {
			return "", fmt.Errorf("%s is withheld: %s", name, why)
		}
		total := len(d.body.Parts)
		if from > max(total, 1) {
			return "", fmt.Errorf("%s has only %d parts", name, total)
		}
		text, count, err := c.showParts(ctx, d, d.body.Parts[from-1:min(total, from-1+partsPerPage)])
		if err != nil {
			return "", err
		}
		found, err := comments()
		var s sheet
		s.line("%s", documentSummary(d.Document))
		s.entry("whose", c.whose(d.made))
		s.block("comments", showComments(found, cmp.Or(args.Comments, defaultComments)))
		if next := from + count; next <= total {
			s.line("Parts %d–%d of %d; go on with from %d.", from, next-1, total, next)
		} else if from > 1 {
			s.line("Parts %d–%d, the last.", from, total)
		}
		return s.String() + "\n" + text, err
	}, nil
}

// showParts returns as many parts as make a page, and their number.
func (c *call) showParts(ctx context.Context, d *document, parts []livedoc.Part) (_ string, count int, _ error) {
	found, err := c.project.ReadableItems(ctx, c.itemsIn(parts, livedoc.Item), polarion.Fields)
	if err != nil {
		return "", 0, err
	}
	hidden := c.hiddenItems(ctx, slices.Collect(maps.Values(found)))
	var s sheet
	for ; count < len(parts) && s.Len() < bytesPerPage; count++ {
		p := parts[count]
		label := "[" + cmp.Or(p.ID, "no id") + "]"
		switch it := found[p.Item]; {
		case p.Item != "" && (!c.isLocal(p) || hidden[p.Item] != ""), p.Kind == livedoc.Item && it == nil:
			s.line("[an item that you cannot read]")
		case p.Kind == livedoc.Heading:
			s.line("%s %s %s", label, strings.Repeat("#", p.Level), d.titleOf(p))
		case p.Kind == livedoc.Item:
			s.line("%s %s", label, summary(it))
			if description := show(descriptionField, it.Values[descriptionField]); description != "" {
				s.line("%s", indent(description))
			}
		default:
			s.part(label, richtext.Markdown(p.HTML))
		}
	}
	return s.text(), count, nil
}

func (s *sheet) part(label, text string) {
	if strings.Contains(text, "\n") {
		s.line("%s\n%s", label, indent(text))
	} else {
		s.line("%s %s", label, cmp.Or(text, "(empty)"))
	}
}
