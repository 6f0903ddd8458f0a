package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// itemID returns the full id of the item that a node of d shows, or "".
func (d *document) itemID(n node) string {
	if n.Item == "" {
		return ""
	}
	return cmp.Or(n.Project, d.Project) + "/" + n.Item
}

// adoptHeadings makes a heading item of each heading that is still plain text.
func (c *call) adoptHeadings(d *document, b body) body {
	for i, n := range b {
		if n.Item != "" || headingLevel(n.Tag) == 0 {
			continue
		}
		if title := textOf(n.HTML); title != "" {
			b[i] = c.newHeading(d, title, n.Level)
		}
	}
	return b
}

func (c *call) newHeading(d *document, title string, level int) node {
	it := c.addItem(c.Projects[d.Project], headingType)
	it.Module, it.Fields["title"] = d.fullID(), stringValue(title)
	return macroNode("h"+strconv.Itoa(level), itemMacro, "id="+it.ID)
}

// setBody gives a document that is being edited its new body. Its own items
// get their outline numbers and a link to their heading. One that has left the
// body loses both, and stays behind in the recycle bin.
func (c *call) setBody(d *document, b body) error {
	present := make(map[string]bool, len(b))
	for _, n := range b {
		if n.ID != "" && present[n.ID] {
			return failure(http.StatusBadRequest, "The id of the part '%s' is not unique.", n.ID)
		}
		present[n.ID] = true
		if number, err := strconv.Atoi(n.ID[strings.LastIndex(n.ID, "_")+1:]); err == nil {
			d.LastPart = max(d.LastPart, number)
		}
	}
	for _, n := range d.Body {
		if !present[n.ID] {
			c.place(d, n, "", "")
		}
	}
	d.Body = b
	c.number(d)
	return nil
}

// A section is a heading that is open at some point of a document.
type section struct {
	level           int
	item, number    string
	headings, items int // seen so far, directly below it
}

func (c *call) number(d *document) {
	prefix := ""
	if d.Numbering.Prefix != "" {
		prefix = d.Numbering.Prefix + "-"
	}
	title := d.Body.titleID()
	open := []section{{}}
	for _, n := range d.Body {
		for n.Type == headingType && open[len(open)-1].level >= n.Level {
			open = open[:len(open)-1]
		}
		switch above := &open[len(open)-1]; {
		case n.Type == headingType:
			next := section{level: n.Level, item: d.itemID(n)}
			if n.ID != title {
				above.headings++
				next.number = strings.TrimPrefix(above.number+"."+strconv.Itoa(above.headings), ".")
			}
			c.place(d, n, next.number, above.item)
			open = append(open, next)
		case n.Item != "":
			above.items++
			c.place(d, n, prefix+cmp.Or(above.number, "0")+"-"+strconv.Itoa(above.items), above.item)
		}
	}
}

// titleID returns the part that is the document's title, which has no number:
// an h1 that comes first and is the only one.
func (b body) titleID() string {
	isTitle := func(n node) bool { return n.Type == headingType && n.Level == 1 }
	first := slices.IndexFunc(b, func(n node) bool { return n.ID != "" })
	if first < 0 || !isTitle(b[first]) || slices.ContainsFunc(b[first+1:], isTitle) {
		return ""
	}
	return b[first].ID
}

// place sets the outline number and the heading of a node's item, if that item
// belongs to d. A pasted macro does not make it belong.
func (c *call) place(d *document, n node, outline, heading string) {
	it := c.items[d.itemID(n)]
	if it == nil || it.Module != d.fullID() {
		return
	}
	if it.Outline != outline {
		remember(c, &it.Outline)
		it.Outline = outline
	}
	if old := it.structuralLink(); old != nil {
		if old.Target == heading {
			return
		}
		c.unlink(it, func(l *link) bool { return l == old })
	}
	l := &link{Source: it.fullID(), Role: d.StructureRole, Target: heading, Structural: true}
	if heading != "" && c.stored(l) == nil {
		c.addLink(it, l)
	}
}

// takeOut frees items from their documents.
func (c *call) takeOut(items []*item) error {
	leaving := map[string]map[string]bool{} // by document
	for _, it := range items {
		if leaving[it.Module] == nil {
			leaving[it.Module] = map[string]bool{}
		}
		leaving[it.Module][it.fullID()] = true
	}
	delete(leaving, "")
	for module, ids := range leaving {
		d := c.findDocument(module)
		c.editDocument(d)
		if err := c.setBody(d, without(d.Body, func(n node) bool { return ids[d.itemID(n)] })); err != nil {
			return err
		}
	}
	for _, it := range items {
		c.editItem(it)
		it.Module = ""
	}
	return nil
}
