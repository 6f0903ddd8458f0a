package standin

import (
	"net/url"
	"strings"
)

// A ref names a resource, which need not exist.
type ref struct {
	Type string `json:"type"`
	ID   string `json:"id"`
}

func userRef(id string) ref     { return ref{"users", id} }
func projectRef(id string) ref  { return ref{"projects", id} }
func itemRef(id string) ref     { return ref{"workitems", id} }
func documentRef(id string) ref { return ref{"documents", id} }

func (r ref) identity() ref { return r }
func (ref) view(*call) view { return view{} }

// wellFormed reports whether the id has the segments that its type needs.
func (r ref) wellFormed() bool {
	slashes := strings.Count(r.ID, "/")
	switch r.Type {
	case "workitems", "projectroles", "testruns":
		return slashes == 1
	case "documents":
		return slashes >= 2
	}
	return r.ID != ""
}

// child names a resource whose id continues r's. Comments and attachments have
// a type per owner, such as workitem_comments.
func (r ref) child(kind, id string) ref {
	return ref{strings.TrimSuffix(r.Type, "s") + "_" + kind, r.ID + "/" + id}
}

// url returns the address of an item, a document or a test run, or of what is
// below it.
func (c *call) url(r ref, below ...string) string {
	project, rest, _ := strings.Cut(r.ID, "/")
	segments := []string{"projects", project, r.Type, rest}
	if r.Type == "documents" {
		space, name, _ := strings.Cut(rest, "/")
		segments = []string{"projects", project, "spaces", space, "documents", name}
	}
	return c.address(append(segments, below...)...)
}

func (c *call) address(segments ...string) string {
	var b strings.Builder
	b.WriteString(c.base + restPrefix)
	for _, segment := range segments {
		b.WriteString("/" + url.PathEscape(segment))
	}
	return b.String()
}

// An entity is anything that can be served as a resource.
type entity interface {
	identity() ref
	view(*call) view
}

// A view is all that an entity can show. The request selects from it.
type view struct {
	attributes attributes
	relations  []relation
	links      links
}

// attributes are open-ended, since custom fields sit among the others.
type attributes map[string]any

type relation struct {
	name    string
	targets func() []entity
	many    bool
	// The real server lists the targets of most to-many relationships only
	// when they are included.
	onlyIfIncluded bool
	related        string // the address of the list, if it has one
}

func toOne(name string, target ref) relation {
	return relation{name: name, targets: func() []entity {
		if target.ID == "" {
			return nil
		}
		return []entity{target}
	}}
}

func toMany[E entity](name string, targets []E) relation {
	return relation{name: name, many: true, targets: func() []entity { return entities(targets) }}
}

func (r relation) onRequest() relation {
	r.onlyIfIncluded = true
	return r
}

func (r relation) at(address string) relation {
	r.related = address
	return r
}

func entities[E entity](list []E) []entity {
	all := make([]entity, len(list))
	for i, e := range list {
		all[i] = e
	}
	return all
}

func identities(list []entity) []ref {
	ids := make([]ref, len(list))
	for i, e := range list {
		ids[i] = e.identity()
	}
	return ids
}

func refs(kind string, ids []string) []ref {
	list := make([]ref, len(ids))
	for i, id := range ids {
		list[i] = ref{kind, id}
	}
	return list
}

// A payload is the body of a successful response.
type payload[D any] struct {
	Meta     count      `json:"meta,omitzero"`
	Data     D          `json:"data"`
	Included []resource `json:"included,omitempty"`
	Links    links      `json:"links,omitzero"`
}

type resource struct {
	ref
	Attributes    attributes              `json:"attributes,omitempty"`
	Relationships map[string]relationship `json:"relationships,omitempty"`
	Links         links                   `json:"links,omitzero"`
}

type relationship struct {
	Data  any   `json:"data,omitzero"` // a ref or a list of them
	Meta  count `json:"meta,omitzero"`
	Links links `json:"links,omitzero"`
}

type count struct {
	Total int `json:"totalCount"`
}

type links struct {
	Self    string `json:"self,omitempty"`
	Related string `json:"related,omitempty"`
	Portal  string `json:"portal,omitempty"`
	Content string `json:"content,omitempty"`
	First   string `json:"first,omitempty"`
	Prev    string `json:"prev,omitempty"`
	Next    string `json:"next,omitempty"`
	Last    string `json:"last,omitempty"`
}
