package standin

import (
	"cmp"
	"html"
	"slices"
	"strconv"
	"strings"
)

type newPart struct {
	Type        string `json:"type"`
	Level       int    `json:"level"`
	Layout      int    `json:"layout"`
	Content     string `json:"content"`
	HeadingText string `json:"headingText"`
	WikiText    string `json:"wikiText"`
	Sequence    string `json:"sequence"`
	Landscape   bool   `json:"landscape"`
}

func (c *call) createParts() (response, error) {
	d := c.document
	c.editDocument(d)
	draft := newDraft(d)
	latest := map[string]string{} // the last part put after each anchor
	resp, err := createEach(c, "document_parts", func(in envelope, attrs newPart) (part, error) {
		previous, err1 := in.related("previousPart", in.Type)
		next, err2 := in.related("nextPart", in.Type)
		n, err3 := c.partNode(in, attrs)
		if err := cmp.Or(err1, err2, err3); err != nil {
			return part{}, err
		}
		at := anchor{cmp.Or(latest[previous], previous), next}
		if previous != "" && c.opts.Quirks.OrderedPartBatches {
			latest[previous] = d.partRef(n.ID).ID
		}
		return part{node: n, document: d}, draft.insert(n, at, in.relationship)
	})
	if err != nil {
		return response{}, err
	}
	return resp, c.setBody(d, draft.body())
}

func (c *call) partNode(in envelope, p newPart) (node, error) {
	d := c.document
	if p.Type == "workitem" {
		return c.itemPart(in, p)
	}
	if c.opts.Version < v2606 {
		return node{}, badBody(in.attribute("type"), "Only parts of the type 'workitem' can be created.")
	}
	d.LastPart++
	number := strconv.Itoa(d.LastPart)
	switch p.Type {
	case headingType:
		if strings.TrimSpace(p.HeadingText) == "" || p.Level < 1 || p.Level > 6 {
			return node{}, badBody(in.at+".attributes", "A heading needs a headingText and a level from 1 to 6.")
		}
		return c.newHeading(d, p.HeadingText, p.Level), nil
	case "normal", "table":
		return contentNode(in, p, number)
	case "toc":
		return macroNode("div", p.Type), nil
	case "tof":
		return macroNode("div", p.Type, "uid="+number, "sequence="+p.Sequence), nil
	case "pagebreak":
		return macroNode("div", "page_break", "uid="+number, "landscape="+strconv.FormatBool(p.Landscape)), nil
	case "wikiblock":
		n := macroNode("div", p.Type, "uid="+number)
		n.HTML = strings.TrimSuffix(n.HTML, "</div>") + "<pre>" + html.EscapeString(p.WikiText) + "</pre></div>"
		return n, nil
	}
	return node{}, badBody(in.attribute("type"), "Unknown part type '%s'.", p.Type)
}

// itemPart only refers to an item from elsewhere. It does not move it.
func (c *call) itemPart(in envelope, p newPart) (node, error) {
	id, err := in.required("workItem", "workitems")
	if err != nil {
		return node{}, err
	}
	it := c.items[id]
	if it == nil || !c.user.belongsTo(it.Project) || it.kind() == headingType {
		return node{}, badReference(in.relationship("workItem"), "workitems", id)
	}
	return c.document.itemNode(it, p.Level, p.Layout), nil
}

func (d *document) itemNode(it *item, level, layout int) node {
	params := []string{"id=" + it.ID}
	if level > 0 {
		params = append(params, "level="+strconv.Itoa(level))
	}
	if layout > 0 {
		params = append(params, "layout="+strconv.Itoa(layout))
	}
	if it.Module != d.fullID() {
		params = append(params, "external=true")
	}
	if it.Project != d.Project {
		params = append(params, "project="+it.Project)
	}
	return macroNode("div", itemMacro, params...)
}

// contentNode makes one block of a part's content, with an id if it has none.
func contentNode(in envelope, p newPart, number string) (node, error) {
	content := strings.TrimSpace(p.Content)
	nodes := parseBody(content)
	if len(nodes) != 1 || !blockTags[nodes[0].Tag] {
		wrapper := "p"
		if slices.ContainsFunc(nodes, func(n node) bool { return blockTags[n.Tag] }) {
			wrapper = "div"
		}
		nodes = parseBody("<" + wrapper + ">" + content + "</" + wrapper + ">")
	}
	n, id := nodes[0], "polarion_"+number
	if content == "" || len(nodes) != 1 || n.Unclosed || n.Type != p.Type {
		return node{}, badBody(in.attribute("content"), "The content is not that of one part of the type '%s'.", p.Type)
	}
	if n.ID != "" {
		return n, nil
	}
	if p.Type == "table" {
		id = macroPrefix + "table;params=uid=" + number
	}
	afterName := len("<" + n.Tag)
	return parseBody(n.HTML[:afterName] + ` id="` + id + `"` + n.HTML[afterName:])[0], nil
}
