package standin

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// A comment cannot be deleted, and only Resolved ever changes.
type comment struct {
	Owner    ref
	ID       string // its position, from 1
	Parent   string `json:",omitempty"`
	Author   string
	Created  time.Time
	Title    string `json:",omitempty"`
	HTML     string
	Resolved bool     `json:",omitzero"`
	Replies  []string `json:",omitempty"`
}

func (m *comment) identity() ref { return m.Owner.child("comments", m.ID) }

func (m *comment) view(c *call) view {
	project, _, _ := strings.Cut(m.Owner.ID, "/")
	attrs := attributes{"id": m.ID, "created": timestamp(m.Created), "title": m.Title, "resolved": m.Resolved}
	if m.HTML != "" {
		attrs["text"] = text{htmlText, m.HTML}
	}
	relations := []relation{toOne("author", userRef(m.Author)), toOne("project", projectRef(project))}
	if m.Parent != "" {
		relations = append(relations, toOne("parentComment", m.Owner.child("comments", m.Parent)))
	}
	var replies []ref
	for _, id := range m.Replies {
		replies = append(replies, m.Owner.child("comments", id))
	}
	return view{attrs, append(relations, toMany("childComments", replies)), links{Self: c.url(m.Owner, "comments", m.ID)}}
}

func (r *record) comment(id string) *comment {
	if n, err := strconv.Atoi(id); err == nil && n >= 1 && n <= len(r.Comments) {
		return r.Comments[n-1]
	}
	return nil
}

func (c *call) namedComment() (*comment, error) {
	_, rec := c.owner()
	if m := rec.comment(c.param("comment")); m != nil {
		return m, nil
	}
	return nil, notFound("Comment", c.param("comment"))
}

func (c *call) getComment() (response, error) { return c.found(c.namedComment()) }

func (c *call) listComments() (response, error) {
	_, rec := c.owner()
	return list(c, rec.Comments)
}

type newComment struct {
	Text     text   `json:"text"`
	Title    string `json:"title"`
	Resolved bool   `json:"resolved"`
}

func (c *call) createComments() (response, error) {
	owner, rec := c.owner()
	c.edit(rec)
	return createEach(c, owner.child("comments", "").Type, c.createComment)
}

// createComment turns plain text into HTML, as the real server does.
func (c *call) createComment(in envelope, attrs newComment) (*comment, error) {
	owner, rec := c.owner()
	switch {
	case !attrs.Text.valid():
		return nil, in.missing("text")
	case attrs.Title != "" && c.document != nil:
		return nil, badBody(in.attribute("title"), "A document comment has no title.")
	}
	author, err := c.author(in)
	m := &comment{
		Owner: owner, ID: strconv.Itoa(len(rec.Comments) + 1), Author: author, Created: c.now,
		Title: attrs.Title, HTML: attrs.Text.html(), Resolved: attrs.Resolved,
	}
	if err = cmp.Or(err, c.thread(in, m)); err != nil {
		return nil, err
	}
	rec.Comments = append(rec.Comments, m)
	return m, nil
}

// thread makes m a reply, if the request names a parent.
func (c *call) thread(in envelope, m *comment) error {
	id, err := in.related("parentComment", in.Type)
	if id == "" {
		return err
	}
	owner, rec := c.owner()
	local, ok := strings.CutPrefix(id, owner.ID+"/")
	parent := rec.comment(local)
	if !ok || parent == nil {
		return badReference(in.relationship("parentComment"), in.Type, id)
	}
	remember(c, parent)
	m.Parent, parent.Replies = parent.ID, append(parent.Replies, m.ID)
	return nil
}

func (c *call) patchComment() (response, error) {
	m, err := c.namedComment()
	if err != nil {
		return response{}, err
	}
	type change struct {
		Resolved bool `json:"resolved"`
	}
	return patchOne(c, m, func(in envelope, attrs change) error {
		if m.Parent != "" {
			return badBody(in.attribute("resolved"), "Only a top-level comment can be resolved.")
		}
		_, rec := c.owner()
		c.edit(rec)
		m.Resolved = attrs.Resolved
		return nil
	})
}
