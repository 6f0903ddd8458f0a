package standin

import (
	"cmp"
	"slices"
	"strings"

	"remit/polarion/standin/internal/lucene"
)

// A document cannot be deleted.
type document struct {
	record
	Space, Name   string
	UpdatedBy     string
	StructureRole string
	Numbering     numbering
	Layouts       []layout
	Body          body
	LastPart      int // the highest number that a part's id has had
}

type numbering struct {
	Prefix string `json:"prefix"`
}

type layout struct {
	Type       string `json:"type"`
	Label      string `json:"label,omitempty"`
	Layouter   string `json:"layouter"`
	Properties []struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	} `json:"properties,omitempty"`
}

func (l layout) invalid() bool {
	return !slices.Contains([]string{"paragraph", "section", "title", "default", "titleTestSteps", "titleDescTestSteps"}, l.Layouter)
}

func (d *document) location() string { return d.Space + "/" + d.Name }
func (d *document) fullID() string   { return d.Project + "/" + d.location() }
func (d *document) identity() ref    { return documentRef(d.fullID()) }

// findDocument returns nil if there is none with that full id.
func (st *state) findDocument(id string) *document {
	project, location, _ := strings.Cut(id, "/")
	if p := st.Projects[project]; p != nil {
		return p.Documents[location]
	}
	return nil
}

func (d *document) view(c *call) view {
	self := c.url(d.identity())
	attrs := d.attributes()
	attrs["moduleFolder"], attrs["moduleName"], attrs["structureLinkRole"] = d.Space, d.Name, d.StructureRole
	if len(d.Body) > 0 && c.selection("documents")("homePageContent") {
		attrs["homePageContent"] = text{htmlText, d.Body.String()}
	}
	if len(d.Layouts) > 0 {
		attrs["renderingLayouts"] = d.Layouts
	}
	if d.Numbering.Prefix != "" {
		attrs["outlineNumbering"] = d.Numbering
	}
	return view{attrs, append(d.relations(self), toOne("updatedBy", userRef(d.UpdatedBy))), links{Self: self}}
}

func (c *call) getDocument() (response, error) { return c.one(c.document) }

func (c *call) listDocuments() (response, error) {
	space := c.param("space")
	all := slices.DeleteFunc(inKeyOrder(c.project.Documents), func(d *document) bool { return space != "" && d.Space != space })
	return listMatching(c, all, c.documentIndex)
}

func (c *call) documentIndex(d *document) index {
	return func(name string) lucene.Field {
		switch strings.TrimSuffix(name, sortSuffix) {
		case "id", "moduleName":
			return keys(d.Name)
		case "space.id", "moduleFolder":
			return keys(d.Space)
		}
		return c.indexed(&d.record, "documents", name)
	}
}

type documentChange struct {
	Content   *text      `json:"homePageContent"`
	Layouts   *[]layout  `json:"renderingLayouts"`
	Numbering *numbering `json:"outlineNumbering"`
	Fields    values     `json:",embed"` //nolint:staticcheck // it does not know this option yet
}

func (c *call) createDocuments() (response, error) {
	type newDocument struct {
		Name          string `json:"moduleName"`
		StructureRole string `json:"structureLinkRole"`
		documentChange
	}
	return createEach(c, "documents", func(in envelope, attrs newDocument) (*document, error) {
		d := &document{record: c.newRecord(), Space: c.param("space"), Name: attrs.Name, StructureRole: cmp.Or(attrs.StructureRole, "parent")}
		switch {
		case d.Name == "":
			return nil, in.missing("moduleName")
		case strings.Contains(d.Space, "/"):
			return nil, notFound("Space", d.Space)
		case c.project.Documents[d.location()] != nil:
			return nil, conflict(in.at, d.identity(), "The document '%s' already exists.", d.location())
		}
		d.Fields.setDefault("title", d.Name)
		d.Fields.setDefault("type", attrs.Fields["type"].String())
		if d.kind() != "" { // a document without a type has no workflow
			d.Fields.setDefault("status", documentWorkflow.initial)
		}
		put(c, c.project.Documents, d.location(), d)
		return d, c.changeDocument(d, in, attrs.documentChange)
	})
}

func (c *call) patchDocument() (response, error) {
	return patchOne(c, c.document, func(in envelope, attrs documentChange) error {
		empty := attrs.Content == nil && attrs.Layouts == nil && attrs.Numbering == nil && len(attrs.Fields) == 0
		if empty && !c.opts.Quirks.AcceptEmptyAttributes {
			return in.empty()
		}
		c.editDocument(c.document)
		return c.changeDocument(c.document, in, attrs)
	})
}

func (c *call) editDocument(d *document) {
	remember(c, d)
	d.touch(c.now)
	d.UpdatedBy = c.user.ID
}

func (c *call) changeDocument(d *document, in envelope, attrs documentChange) (err error) {
	old := d.Fields
	if d.Fields, err = c.project.schema("documents", d.kind()).merge(in, old, attrs.Fields); err != nil {
		return err
	}
	d.UpdatedBy = c.user.ID
	d.Numbering = *cmp.Or(attrs.Numbering, &d.Numbering)
	if d.Layouts = *cmp.Or(attrs.Layouts, &d.Layouts); slices.ContainsFunc(d.Layouts, layout.invalid) {
		return badBody(in.attribute("renderingLayouts"), "A layouter is missing or unknown.")
	}
	body := d.Body
	if attrs.Content != nil {
		if !attrs.Content.valid() {
			return in.missing("homePageContent.type")
		}
		body = c.adoptHeadings(d, parseBody(attrs.Content.html()))
	}
	return cmp.Or(c.setBody(d, body), c.advance(documentWorkflow, old, d.Fields))
}
