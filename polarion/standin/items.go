package standin

import (
	"net/http"
	"net/url"
	"strings"
)

type item struct {
	record
	ID        string // without the project
	Serial    int
	Module    string           `json:",omitempty"` // its document's full id
	Outline   string           `json:",omitempty"`
	Refs      map[string][]ref `json:",omitempty"` // assignees, and custom fields that refer to something
	Links     []*link          `json:",omitempty"`
	Approvals []*approval      `json:",omitempty"`
	Steps     []step           `json:",omitempty"`
}

func (it *item) fullID() string { return it.Project + "/" + it.ID }
func (it *item) identity() ref  { return itemRef(it.fullID()) }

func (st *state) schemaOf(it *item) schema {
	return st.Projects[it.Project].schema("workitems", it.kind())
}

// itemPage returns the path of the page that shows an item, given its full id.
func itemPage(id string) string {
	project, id, _ := strings.Cut(id, "/")
	return portal(project, "workitem", id)
}

func portal(project, page, id string) string {
	return "/polarion/redirect/project/" + url.PathEscape(project) + "/" + page + "?id=" + url.QueryEscape(id)
}

func (it *item) view(c *call) view {
	self := c.url(it.identity())
	attrs := it.attributes()
	attrs["id"], attrs["outlineNumber"] = it.ID, it.Outline
	relations := append(it.relations(self),
		toOne("module", documentRef(it.Module)),
		toMany("approvals", it.Approvals).onRequest(),
		toMany("linkedWorkItems", it.Links).at(self+"/linkedworkitems"),
		relation{name: "backlinkedWorkItems", many: true, targets: func() []entity { return entities(c.backlinksOf(it)) }},
		relation{name: "testSteps", many: true, targets: func() []entity { return entities(it.rows()) }}.onRequest(),
	)
	for _, f := range c.schemaOf(it).all() {
		if f.Type.Kind == "relationship" && !f.readOnly {
			r := toMany(f.ID, it.Refs[f.ID])
			r.many, r.onlyIfIncluded = f.Type.Multi, f.Type.Multi
			relations = append(relations, r)
		}
	}
	return view{attrs, relations, links{Self: self, Portal: c.base + itemPage(it.fullID())}}
}

// relations returns those that an item and a document both have.
func (r *record) relations(self string) []relation {
	return []relation{
		toOne("project", projectRef(r.Project)),
		toOne("author", userRef(r.Author)),
		toMany("comments", r.Comments).onRequest().at(self + "/comments"),
		toMany("attachments", r.Attachments).onRequest().at(self + "/attachments"),
	}
}

func (c *call) getItem() (response, error) { return c.one(c.item) }

// getRelationship names all the targets, of which the item itself may show only the first.
func (c *call) getRelationship() (response, error) {
	for _, rel := range c.item.view(c).relations {
		if rel.name != c.param("relationship") {
			continue
		}
		targets := rel.targets()
		if rel.many {
			return listPlain(c, identities(targets))
		}
		return jsonResponse(http.StatusOK, rel.render(resource{}, targets, len(targets))), nil
	}
	return response{}, notFound("Relationship", c.param("relationship"))
}

// projectItem finds an item that a body names, in the path's project.
func (c *call) projectItem(id string) (*item, error) {
	if it := c.items[id]; it != nil && it.Project == c.project.ID {
		return it, nil
	}
	return nil, notFound("Work Item", id)
}
