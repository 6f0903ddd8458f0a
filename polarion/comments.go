package polarion

import (
	"context"
	"path"
	"slices"
	"time"
)

// Comment is a comment on an item or a document. It can never be changed or removed.
type Comment struct {
	ID       string    `json:"-"`
	Author   string    `json:"-"` // whoever posted the comment could choose this
	Title    string    `json:"title,omitzero"`
	Text     Text      `json:"text"`
	Created  time.Time `json:"created,omitzero"`
	Resolved bool      `json:"resolved,omitzero"`
}

// commentsOf returns the oldest first.
func commentsOf(found []resource[Comment]) []Comment {
	comments := each(found, func(r resource[Comment]) Comment {
		c := r.Attributes
		c.ID, c.Author = path.Base(r.ID), r.Relationships["author"].id()
		return c
	})
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.Created.Compare(b.Created) })
	return comments
}

// AddComment comments on an item, and returns the comment's id. Its author is
// the client's user unless the comment names another, which takes a permission.
func (p Project) AddComment(ctx context.Context, item string, c Comment) (string, error) {
	return lastOf(create(ctx, p.client, p.item(item, "comments"), c.resource("workitem_comments")))
}

// AddDocumentComment is [Project.AddComment] for a document, whose comments have
// no title. The sidebar shows one only once the body has an anchor for it.
func (p Project) AddDocumentComment(ctx context.Context, name DocumentName, c Comment) (string, error) {
	c.Title = ""
	return lastOf(create(ctx, p.client, p.document(name, "comments"), c.resource("document_comments")))
}

// DocumentComments returns the comments on a document, oldest first.
func (p Project) DocumentComments(ctx context.Context, name DocumentName) ([]Comment, error) {
	found, err := getAll[resource[Comment]](ctx, p.client, p.document(name, "comments").fields("document_comments", all))
	return commentsOf(found), err
}

func (c Comment) resource(resourceType string) resource[Comment] {
	r := resource[Comment]{Type: resourceType, Attributes: Comment{Title: c.Title, Text: c.Text}}
	if c.Author != "" {
		r.Relationships = map[string]relationship{"author": to("users", c.Author)}
	}
	return r
}
