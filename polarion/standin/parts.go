package standin

import (
	"net/http"
	"slices"
)

// A part is a node of a document, with the ids of its neighbours.
type part struct {
	node
	document       *document
	previous, next string
}

func (d *document) partRef(id string) ref {
	if id == "" {
		return ref{}
	}
	return d.identity().child("parts", id)
}

func (p part) identity() ref { return p.document.partRef(p.ID) }

func (p part) view(c *call) view {
	d := p.document
	attrs := attributes{"id": p.ID, "type": p.Type, "content": p.HTML}
	switch p.Type {
	case "workitem":
		attrs["level"], attrs["layout"], attrs["external"] = p.Level, p.Layout, p.External
	case headingType:
		attrs["level"] = p.Level
		if it := c.items[d.itemID(p.node)]; it != nil && c.opts.Version >= v2606 && c.user.belongsTo(it.Project) {
			attrs["headingText"] = it.title()
		}
	}
	return view{attrs, []relation{
		toOne("workItem", itemRef(d.itemID(p.node))),
		toOne("previousPart", d.partRef(p.previous)),
		toOne("nextPart", d.partRef(p.next)),
	}, links{Self: c.url(d.identity(), "parts", p.ID)}}
}

// parts fails as the real server does, if a single block has no id.
func (d *document) parts() ([]part, error) {
	if !d.Body.readable() {
		return nil, failure(http.StatusInternalServerError, "An internal error occurred.")
	}
	parts := make([]part, 0, len(d.Body))
	for _, n := range d.Body {
		if n.ID == "" {
			continue
		}
		p := part{node: n, document: d}
		if last := len(parts) - 1; last >= 0 {
			p.previous, parts[last].next = parts[last].ID, n.ID
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (c *call) listParts() (response, error) {
	parts, err := c.document.parts()
	if err != nil {
		return response{}, err
	}
	return list(c, parts)
}

func (c *call) getPart() (response, error) {
	parts, err := c.document.parts()
	if err != nil {
		return response{}, err
	}
	if i := slices.IndexFunc(parts, func(p part) bool { return p.ID == c.param("part") }); i >= 0 {
		return c.one(parts[i])
	}
	return response{}, notFound("Document Part", c.param("part"))
}

func (c *call) deleteParts() (response, error) {
	gone, err := c.doomed("document_parts")
	if err != nil {
		return response{}, err
	}
	d := c.document
	kept := without(d.Body, func(n node) bool {
		id := d.partRef(n.ID).ID
		defer delete(gone, id)
		return n.ID != "" && gone[id]
	})
	for id := range gone {
		return response{}, notFound("Document Part", id)
	}
	c.editDocument(d)
	return noContent, c.setBody(d, kept)
}
