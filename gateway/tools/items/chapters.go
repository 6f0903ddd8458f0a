package items

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/input"
	"remit/polarion"
	"remit/polarion/livedoc"
)

// A chapter is what an agent appends to a document.
type chapter struct {
	Heading string  `json:"heading,omitzero"`
	Level   int     `json:"level,omitzero"`
	Text    string  `json:"text,omitzero"`
	Items   []entry `json:"items,omitempty"`
}

const someChapters = `{"type": "array", "minItems": 1, "maxItems": 200, "items": {
	"type": "object", "additionalProperties": false, "minProperties": 1, "properties": {
		"heading": {"type": "string", "maxLength": 2000, "description": "Only the first chapter may lack one; it then continues the document's last."},
		"level": {"type": "integer", "minimum": 1, "maximum": 6, "description": "Of the heading; 2, a main chapter, by default."},
		"text": {"type": "string", "description": "Markdown without headings, which comes before the items."},
		"items": {"type": "array", "description": "Each is the id of an item to move here, or a new item as for create_work_item.", "items": {"anyOf": [
			{"type": "string", "maxLength": 200},
			{"type": "object", "additionalProperties": false, "required": ["type", "title"], "properties": {` + newItemMembers + `}}
		]}}
	}}}`

// An entry is an item in a chapter: one that exists, or else one to be made.
type entry struct {
	id   string
	make *newItem
}

func (e *entry) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &e.id)
	}
	return json.UnmarshalDecode(dec, &e.make)
}

func (e entry) MarshalJSONTo(enc *jsontext.Encoder) error { return json.MarshalEncode(enc, e.id) }

// entriesOf returns the items in chapters, in order.
func entriesOf(chapters ...chapter) (existing []string, toMake []newItem) {
	for _, ch := range chapters {
		for _, e := range ch.Items {
			if e.make != nil {
				toMake = append(toMake, *e.make)
			} else {
				existing = append(existing, e.id)
			}
		}
	}
	return existing, toMake
}

func (ch chapter) level() int { return cmp.Or(ch.Level, 2) }

// prose checks each chapter's heading, and returns the HTML of each one's text.
func (c *call) prose(chapters []chapter) (texts []string, err error) {
	texts = make([]string, len(chapters))
	for i, ch := range chapters {
		if i > 0 || ch.Heading != "" {
			if err := checkLine(fmt.Sprint("the heading of chapter ", i+1), ch.Heading); err != nil {
				return nil, err
			}
		}
		if texts[i], err = c.editWith(livedoc.Prose, fmt.Sprint("the text of chapter ", i+1), "", ch.Text); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// planChapters returns the work of making the chapters' new items, and then
// asking for the chapters with those. So an item meant for a person's document
// has an id at once, and only its placement waits. All is checked beforehand.
func (c *call) planChapters(ctx context.Context, d *document, chapters []chapter) (work, error) {
	existing, toMake := entriesOf(chapters...)
	b, err := c.draftAll(ctx, toMake)
	if err != nil {
		return nil, err
	}
	found, err := c.items(ctx, input.Read, polarion.Summary, existing...)
	if err != nil {
		return nil, err
	}
	if len(existing)+len(toMake) > maxMoves {
		return nil, mistaken("one call may place at most %d items", maxMoves)
	}
	for _, itemType := range append(each(toMake, func(n newItem) string { return n.Type }), each(found, func(it *item) string { return it.Type })...) {
		if err := checkFits(d, itemType); err != nil {
			return nil, err
		}
	}
	if _, err := c.prose(chapters); err != nil {
		return nil, err
	}
	return func(ctx context.Context) (string, error) {
		ids, err := c.create(ctx, b)
		if err != nil {
			return "", err
		}
		for _, ch := range chapters {
			for i, e := range ch.Items {
				if e.make != nil {
					ch.Items[i], ids = entry{id: ids[0]}, ids[1:]
				}
			}
		}
		return then(ctx, c, extendDocumentName, extension{d.String(), chapters})
	}, c.needs(ctx, extendDocumentName)
}
