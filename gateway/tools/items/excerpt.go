package items

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/livedoc"
	"remit/polarion/richtext"
)

// An excerpt has this many parts on each side of a change, and this many characters of each.
const (
	neighbours    = 2
	excerptLength = 4000
)

// excerpt reads the place of the call's first change to a document, or else to an item.
// It has nothing that the agent could not read.
func (c *call) excerpt(ctx context.Context) (*wire.Excerpt, error) {
	if name, field := c.firstChange(input.Document); name != "" {
		parsed, err := parseName(name)
		if err != nil {
			return nil, err
		}
		return c.excerptOf(ctx, parsed, func(d *document) int { return d.placeOf(field) })
	}
	id, _ := c.firstChange(input.Item)
	if id == "" {
		return nil, nil
	}
	found, err := c.readable(ctx, id)
	it := found[id]
	if it == nil {
		return nil, err
	}
	if it.Document != (polarion.DocumentName{}) {
		excerpt, err := c.excerptOf(ctx, it.Document, func(d *document) int {
			return slices.IndexFunc(d.body.Parts, func(p livedoc.Part) bool { return p.Item == id && c.isLocal(p) })
		})
		if excerpt != nil || err != nil {
			return excerpt, err
		}
	}
	return &wire.Excerpt{Length: 1, At: 1, Parts: []wire.Part{withItem(wire.Part{Number: 1}, it)}}, nil
}

// firstChange returns the first existing target of a kind that the call changes, and where.
func (c *call) firstChange(kind string) (id, field string) {
	for _, t := range c.targets {
		i := slices.IndexFunc(c.changes, func(change wire.Change) bool { return change.Target == t.ID && !change.Context })
		if t.Kind == kind && t.Access != input.Create && i >= 0 {
			return t.ID, c.changes[i].Field
		}
	}
	return "", ""
}

// placeOf returns the index of the part that a change to a field replaces, or comes after.
func (d *document) placeOf(field string) int {
	for i, p := range d.body.Parts {
		switch {
		case p.ID == field, field == commentField:
			return i
		case p.Kind == livedoc.Heading && d.chapterField(p) == field:
			return d.body.ChapterEnd(i) - 1
		}
	}
	return len(d.body.Parts) - 1
}

// chapterField names a chapter among a call's changes.
func (d *document) chapterField(heading livedoc.Part) string {
	return fmt.Sprintf("chapter %q", d.titleOf(heading))
}

func (c *call) excerptOf(ctx context.Context, name polarion.DocumentName, find func(*document) int) (*wire.Excerpt, error) {
	d, err := c.readDocument(ctx, name)
	if err != nil || c.whyWithheld(ctx, d) != "" {
		return nil, err
	}
	at, parts := find(d), d.body.Parts
	if at < 0 {
		return nil, nil
	}
	shown := around(parts, at)
	found, err := c.readable(ctx, c.itemsIn(each(shown, func(i int) livedoc.Part { return parts[i] }), livedoc.Item)...)
	return &wire.Excerpt{Document: d.String(), Title: d.Title, Length: len(parts), At: at + 1, Parts: each(shown, func(i int) wire.Part {
		p, part := parts[i], wire.Part{Number: i + 1, ID: parts[i].ID}
		switch it := found[p.Item]; {
		case p.Item != "" && !c.isLocal(p), p.Kind == livedoc.Item && it == nil:
			part.Text = "(an item that is not shown)"
		case p.Kind == livedoc.Heading:
			part.Level, part.Item, part.Title = p.Level, p.Item, d.titleOf(p)
		case p.Kind == livedoc.Item:
			part = withItem(part, it)
		default:
			part.Text = plain.Shorten(richtext.Markdown(p.HTML), excerptLength)
		}
		return part
	})}, err
}

// around returns the indexes of a part and its neighbours, after that of the heading above them.
func around(parts []livedoc.Part, at int) (indexes []int) {
	from := max(at-neighbours, 0)
	for i := at; i >= 0; i-- {
		if parts[i].Kind == livedoc.Heading {
			if i < from {
				indexes = append(indexes, i)
			}
			break
		}
	}
	for i := from; i <= min(at+neighbours, len(parts)-1); i++ {
		indexes = append(indexes, i)
	}
	return indexes
}

func (c *call) readable(ctx context.Context, ids ...string) (map[string]*polarion.Item, error) {
	found, err := c.project.ReadableItems(ctx, ids, polarion.Fields)
	hidden := c.hidden(ctx, each(slices.Collect(maps.Values(found)), func(it *polarion.Item) input.Target { return c.about(input.Read, it) }))
	maps.DeleteFunc(found, func(id string, _ *polarion.Item) bool { return hidden[id] != "" })
	return found, err
}

func withItem(p wire.Part, it *polarion.Item) wire.Part {
	p.Item, p.Title, p.Text = it.ID, plain.Collapse(it.Title), plain.Shorten(show(descriptionField, it.Values[descriptionField]), excerptLength)
	return p
}
