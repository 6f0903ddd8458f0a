package standin

import "net/http"

type moveGroup struct {
	Items []string `json:"workItemIds"`
	anchor
}

func (c *call) moveToDocument() (response, error) {
	var body struct {
		Target string `json:"targetDocument"`
		anchor
	}
	if err := decode(c.body, &body); err != nil {
		return response{}, err
	}
	return noContent, c.move(body.Target, moveGroup{[]string{c.item.fullID()}, body.anchor})
}

func (c *call) moveGroupsToDocument() (response, error) {
	var body struct {
		Target string      `json:"targetDocument"`
		Groups []moveGroup `json:"workItemGroups"`
	}
	if err := decode(c.body, &body); err != nil {
		return response{}, err
	}
	return noContent, c.move(body.Target, body.Groups...)
}

// move also takes the items out of the documents that they are in.
func (c *call) move(target string, groups ...moveGroup) error {
	d := c.findDocument(target)
	if d == nil || d.Project != c.project.ID {
		return badReference("$.targetDocument", "documents", target)
	}
	if err := c.release(groups...); err != nil {
		return err
	}
	c.editDocument(d)
	draft := newDraft(d)
	for _, g := range groups {
		at := g.anchor
		for _, id := range g.Items {
			c.items[id].Module = target
			n := d.itemNode(c.items[id], 0, 0)
			if err := draft.insert(n, at, func(name string) string { return "$." + name }); err != nil {
				return err
			}
			at = anchor{Previous: d.partRef(n.ID).ID}
		}
	}
	return c.setBody(d, draft.body())
}

// release is takeOut for items that a request names. Headings cannot be moved.
func (c *call) release(groups ...moveGroup) error {
	var items []*item
	for _, g := range groups {
		for _, id := range g.Items {
			it, err := c.projectItem(id)
			if err != nil {
				return err
			}
			if it.kind() == headingType {
				return failure(http.StatusBadRequest, "The heading '%s' cannot be moved.", id)
			}
			items = append(items, it)
		}
	}
	return c.takeOut(items)
}

func (c *call) moveFromDocument() (response, error) {
	if c.item.Module == "" {
		return response{}, failure(http.StatusBadRequest, "The Work Item '%s' is not in a document.", c.item.fullID())
	}
	return noContent, c.release(moveGroup{Items: []string{c.item.fullID()}})
}
