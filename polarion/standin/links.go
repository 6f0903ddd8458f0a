package standin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

type link struct {
	Source, Role, Target string // the ends are full ids
	Serial               int
	linkState
	Structural bool `json:",omitzero"` // made by a document, from an item to its heading
}

type linkState struct {
	Suspect  bool   `json:"suspect,omitzero"`
	Revision string `json:"revision,omitempty"`
}

func (l *link) identity() ref {
	return ref{"linkedworkitems", l.Source + "/" + l.Role + "/" + l.Target}
}

func (l *link) view(c *call) view {
	project, id, _ := strings.Cut(l.Target, "/")
	return view{
		attributes{"role": l.Role, "suspect": l.Suspect, "revision": l.Revision},
		[]relation{toOne("sourceWorkItem", itemRef(l.Source)), toOne("workItem", itemRef(l.Target))},
		links{Self: c.url(itemRef(l.Source), "linkedworkitems", l.Role, project, id)},
	}
}

// A backlink is a link as its target sees it.
type backlink struct{ *link }

func (b backlink) view(c *call) view {
	v := b.link.view(c)
	if c.opts.Quirks.BacklinkBug {
		v.relations[0].name, v.relations[1].name = v.relations[1].name, v.relations[0].name
	}
	return v
}

// incoming returns the links to an item, oldest first.
func (st *state) incoming(it *item) []*link {
	return slices.SortedFunc(maps.Values(st.backlinks[it.fullID()]), func(a, b *link) int { return cmp.Compare(a.Serial, b.Serial) })
}

// backlinksOf leaves out those from projects that the caller cannot read.
func (c *call) backlinksOf(it *item) []backlink {
	var visible []backlink
	for _, l := range c.incoming(it) {
		if c.user.belongsTo(c.items[l.Source].Project) {
			visible = append(visible, backlink{l})
		}
	}
	return visible
}

// stored returns the link with the same ends and role as l, or nil.
func (st *state) stored(l *link) *link { return st.backlinks[l.Target][l.identity().ID] }

func (c *call) addLink(it *item, l *link) {
	remember(c, &it.Links)
	l.Serial = c.nextSerial()
	it.Links = append(it.Links, l)
	put(c, c.linksTo(l.Target), l.identity().ID, l)
}

// unlink removes the item's links that pass test.
func (c *call) unlink(it *item, test func(*link) bool) {
	for _, l := range it.Links {
		if test(l) {
			put(c, c.linksTo(l.Target), l.identity().ID, nil)
		}
	}
	remember(c, &it.Links)
	it.Links = without(it.Links, test)
}

func (c *call) listLinks() (response, error)     { return list(c, c.item.Links) }
func (c *call) listBacklinks() (response, error) { return list(c, c.backlinksOf(c.item)) }

func (c *call) namedLink() (*link, error) {
	want := &link{Source: c.item.fullID(), Role: c.param("role"), Target: c.param("targetProject") + "/" + c.param("target")}
	if l := c.stored(want); l != nil {
		return l, nil
	}
	return nil, notFound("Link", want.identity().ID)
}

func (c *call) getLink() (response, error) { return c.found(c.namedLink()) }

// createLinks stores a link whether or not its role and target exist. A second
// link in a document's structure role is acknowledged and not kept. The real
// server does both.
func (c *call) createLinks() (response, error) {
	type newLink struct {
		Role string `json:"role"`
		linkState
	}
	c.editItem(c.item)
	structural := c.item.structuralLink()
	return createEach(c, "linkedworkitems", func(in envelope, attrs newLink) (*link, error) {
		target, err := in.required("workItem", "workitems")
		l := &link{Source: c.item.fullID(), Role: attrs.Role, Target: target, linkState: attrs.linkState}
		switch {
		case err != nil:
			return nil, err
		case l.Role == "":
			return nil, in.missing("role")
		case c.stored(l) != nil:
			return nil, conflict(in.at+".", itemRef(target), "Work Item '%s' is already linked with role '%s'.", target, l.Role)
		case c.opts.Quirks.EnforceLinkRules && !c.obeysRules(l):
			return nil, badBody(in.attribute("role"), "The role '%s' cannot link these types.", l.Role)
		case structural == nil || structural.Role != l.Role:
			c.addLink(c.item, l)
		}
		return l, nil
	})
}

func (it *item) structuralLink() *link {
	return find(it.Links, func(l *link) bool { return l.Structural })
}

func (c *call) obeysRules(l *link) bool {
	rules, target := c.project.linkRole(l.Role).LinkRules, c.items[l.Target]
	if len(rules) == 0 || target == nil {
		return true
	}
	from, to := c.item.kind(), target.kind()
	return slices.ContainsFunc(rules, func(r linkRule) bool {
		return slices.Contains(r.From, from) && (slices.Contains(r.To, to) || r.SameType && from == to)
	})
}

func (c *call) patchLink() (response, error) {
	l, err := c.namedLink()
	if err != nil {
		return response{}, err
	}
	type change struct {
		Suspect  *bool   `json:"suspect"`
		Revision *string `json:"revision"`
	}
	return patchOne(c, l, func(_ envelope, attrs change) error {
		c.editItem(c.item)
		l.linkState = linkState{*cmp.Or(attrs.Suspect, &l.Suspect), *cmp.Or(attrs.Revision, &l.Revision)}
		return nil
	})
}

func (c *call) deleteLink() (response, error) {
	gone, err := c.namedLink()
	c.editItem(c.item)
	c.unlink(c.item, func(l *link) bool { return l == gone })
	return noContent, err
}

// deleteLinks does not mind a link that is not there.
func (c *call) deleteLinks() (response, error) {
	gone, err := c.doomed("linkedworkitems")
	c.editItem(c.item)
	c.unlink(c.item, func(l *link) bool { return gone[l.identity().ID] })
	return noContent, err
}
