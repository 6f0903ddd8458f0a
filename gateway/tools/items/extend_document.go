package items

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/wire"
	"remit/polarion/richtext"
)

const extendDocumentName = "extend_document"

func init() {
	register(tool{
		name: extendDocumentName, plan: taking(planExtend), required: []string{"document", "chapters"},
		access: input.EditBody, kind: input.Document,
		description: "Appends chapters of text and items to a document. New items are made at once, even if the chapters must wait for approval.",
		arguments:   `"document": ` + aDocument + `, "chapters": ` + someChapters,
	})
}

type extension struct {
	Document string    `json:"document"`
	Chapters []chapter `json:"chapters"`
}

func planExtend(ctx context.Context, c *call, args extension) (work, error) {
	existing, toMake := entriesOf(args.Chapters...)
	if len(existing) > maxMoves {
		return nil, mistaken("one call may place at most %d items", maxMoves)
	}
	if err := c.turn.take(ctx, append(slices.Clone(existing), args.Document)...); err != nil {
		return nil, err
	}
	if len(toMake) > 0 {
		d, err := c.document(ctx, input.Read, args.Document)
		if err != nil {
			return nil, err
		}
		return c.planChapters(ctx, d, args.Chapters)
	}
	d, err := c.document(ctx, input.EditBody, args.Document)
	if err != nil {
		return nil, err
	}
	m, err := c.planMove(ctx, d, existing)
	if err != nil {
		return nil, err
	}
	had := len(d.body.Parts)
	ends, err := c.appendChapters(m, d, args.Chapters)
	if err != nil {
		return nil, err
	} else if len(d.body.Parts) == had && len(existing) == 0 {
		return nil, mistaken("the chapters are empty")
	}
	return func(ctx context.Context) (_ string, err error) {
		after := d
		if added := len(d.body.Parts) - had; added > 0 {
			if after, err = c.save(ctx, d, fmt.Sprintf("Added %s to %s.", plain.Count(added, "part"), d)); err != nil {
				return "", err
			}
		}
		// Polarion has given the headings their ids, and may have dropped or added blank parts.
		planned, saved := d.outline(), after.outline()
		for i, ch := range args.Chapters {
			at := place{}
			if n, _ := slices.BinarySearchFunc(planned, ends[i], func(l line, end int) int { return cmp.Compare(l.part, end) }); n > 0 {
				at.after = m.anchor(after, saved[n-1].part+1)
			}
			at.ids, _ = entriesOf(ch)
			m.places = append(m.places, at)
		}
		return "", c.carryOut(ctx, m, after)
	}, nil
}

// appendChapters adds the chapters' headings and texts to the body, and returns the index at which each ends.
func (c *call) appendChapters(m *move, d *document, chapters []chapter) (ends []int, _ error) {
	texts, err := c.prose(chapters)
	if err != nil {
		return nil, err
	}
	for i, ch := range chapters {
		name, shown := "at the end", []string{richtext.Markdown(texts[i])}
		if heading := plain.Collapse(ch.Heading); heading != "" {
			d.body.AppendHeading(ch.level(), heading)
			name, shown = fmt.Sprintf("new chapter %q", heading), []string{strings.Repeat("#", ch.level()) + " " + heading, shown[0]}
		}
		d.body.AppendText(texts[i])
		ends = append(ends, len(d.body.Parts))
		ids, _ := entriesOf(ch)
		shown = slices.DeleteFunc(append(shown, c.willPlace(m, d, name, ids)), func(s string) bool { return s == "" })
		c.willChange(wire.Change{Target: d.String(), Field: name, New: strings.Join(shown, "\n\n"), NewExact: texts[i]})
	}
	return ends, nil
}
