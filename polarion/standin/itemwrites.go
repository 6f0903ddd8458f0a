package standin

import (
	"maps"
	"slices"
	"strconv"
)

func (c *call) createItems() (response, error) { return createEach(c, "workitems", c.createItem) }

// createItem takes any type, status or option, known or not. An item given a
// module is in that document's recycle bin until a part places it.
func (c *call) createItem(in envelope, attrs values) (*item, error) {
	typ, _ := as[string](attrs["type"])
	if typ == "" {
		return nil, in.missing("type")
	}
	author, err := c.author(in)
	if err != nil {
		return nil, err
	}
	module, err := in.related("module", "documents")
	if err != nil {
		return nil, err
	}
	if d := c.findDocument(module); module != "" && (d == nil || d.Project != c.project.ID) {
		return nil, badReference(in.relationship("module"), "documents", module)
	}
	it := c.addItem(c.project, typ)
	it.Author, it.Module = author, module
	delete(attrs, "type")
	delete(in.Relationships, "author")
	delete(in.Relationships, "module")
	old := it.Fields
	if err := c.setFields(it, in, attrs); err != nil {
		return nil, err
	}
	return it, c.checkSignature(workflowOf(typ), old, it.Fields)
}

func (c *call) addItem(p *project, typ string) *item {
	remember(c, p)
	p.LastItem++
	it := &item{record: c.newRecord(), ID: p.Prefix + "-" + strconv.Itoa(p.LastItem), Serial: c.nextSerial()}
	it.Project = p.ID
	it.Fields.setDefault("type", typ)
	it.Fields.setDefault("status", workflowOf(typ).initial)
	for _, name := range []string{"severity", "priority"} {
		it.Fields.setDefault(name, optionWith(p.options(enum(anyType, name), typ), func(o option) bool { return o.Default }).ID)
	}
	p.Items = append(p.Items, it)
	put(c, c.items, it.fullID(), it)
	return it
}

func (c *call) setFields(it *item, in envelope, attrs values) (err error) {
	schema := c.schemaOf(it)
	if it.Fields, err = schema.merge(in, it.Fields, attrs); err != nil {
		return err
	}
	merged := map[string][]ref{}
	maps.Copy(merged, it.Refs)
	for name, given := range in.Relationships {
		if err := schema.field(name).checkLinkage(in, name); err != nil {
			return err
		}
		merged[name] = given.refs
	}
	it.Refs = merged
	return nil
}

// checkLinkage checks the shape of a relationship. Its targets need not exist.
func (f field) checkLinkage(in envelope, name string) error {
	given := in.Relationships[name]
	switch {
	case f.Type.Kind != "relationship" || f.readOnly:
		return badBody(in.relationship(name), "The relationship '%s' is unknown or read-only.", name)
	case len(given.refs) > 0 && given.list != f.Type.Multi:
		return badBody(in.relationship(name), "Unexpected token (at %s)", in.relationship(name))
	}
	for _, r := range given.refs {
		if !slices.Contains(f.Type.Targets, r.Type) || !r.wellFormed() {
			return badReference(in.relationship(name), f.Type.Targets[0], r.ID)
		}
	}
	return nil
}

func (c *call) patchItem() (response, error) {
	return patchOne(c, c.item, func(in envelope, attrs values) error { return c.changeItem(c.item, in, attrs) })
}

func (c *call) patchItems() (response, error) {
	return changeEach(c, "workitems", func(in input[values]) error {
		it, err := c.projectItem(in.ID)
		if err != nil {
			return err
		}
		return in.apply(func(in envelope, attrs values) error { return c.changeItem(it, in, attrs) })
	})
}

// changeItem lets the status be written directly, past the workflow, as the
// real server does.
func (c *call) changeItem(it *item, in envelope, attrs values) error {
	if len(attrs)+len(in.Relationships) == 0 && !c.opts.Quirks.AcceptEmptyAttributes {
		return in.empty()
	}
	c.editItem(it)
	if typ := c.query.Get("changeTypeTo"); typ != "" {
		if c.query.Has("workflowAction") {
			return badParameter("changeTypeTo", "A type change cannot be combined with a workflow action.")
		}
		it.Fields = maps.Clone(it.Fields)
		it.Fields["type"], it.Fields["status"] = stringValue(typ), stringValue(workflowOf(typ).initial)
	}
	old := it.Fields
	if err := c.setFields(it, in, attrs); err != nil {
		return err
	}
	if !it.Fields["resolution"].empty() {
		it.Fields.setDefault("resolvedOn", timestamp(c.now))
	}
	return c.advance(workflowOf(it.kind()), old, it.Fields)
}

// deleteItems leaves the links that point at the items, as ghosts.
func (c *call) deleteItems() (response, error) {
	var gone []*item
	_, err := changeEach(c, "workitems", func(in input[struct{}]) error {
		it, err := c.projectItem(in.ID)
		gone = append(gone, it)
		return err
	})
	if err != nil {
		return response{}, err
	}
	err = c.takeOut(gone)
	for _, it := range gone {
		c.unlink(it, func(*link) bool { return true })
		put(c, c.items, it.fullID(), nil)
	}
	remember(c, c.project)
	c.project.Items = without(c.project.Items, func(it *item) bool { return c.items[it.fullID()] == nil })
	return noContent, err
}
