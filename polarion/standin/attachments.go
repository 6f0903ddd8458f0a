package standin

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const binaryType = "application/octet-stream"

// An attachment has no media type, and its content is never inspected.
type attachment struct {
	Owner                       ref
	ID, FileName, Title, Author string
	Updated                     time.Time
	Content                     []byte
}

func (a *attachment) identity() ref { return a.Owner.child("attachments", a.ID) }

func (a *attachment) view(c *call) view {
	project, _, _ := strings.Cut(a.Owner.ID, "/")
	self := c.url(a.Owner, "attachments", a.ID)
	return view{
		attributes{"id": a.ID, "fileName": a.FileName, "title": a.Title, "updated": timestamp(a.Updated), "length": len(a.Content)},
		[]relation{toOne("author", userRef(a.Author)), toOne("project", projectRef(project))},
		links{Self: self, Content: self + "/content"},
	}
}

func (r *record) attachment(id string) *attachment {
	return find(r.Attachments, func(a *attachment) bool { return a.ID == id })
}

func (c *call) namedAttachment() (*attachment, error) {
	_, rec := c.owner()
	if a := rec.attachment(c.param("attachment")); a != nil {
		return a, nil
	}
	return nil, notFound("Attachment", c.param("attachment"))
}

func (c *call) getAttachment() (response, error) { return c.found(c.namedAttachment()) }

func (c *call) getAttachmentContent() (response, error) {
	a, err := c.namedAttachment()
	if err != nil {
		return response{}, err
	}
	return response{http.StatusOK, binaryType, a.Content}, nil
}

func (c *call) listAttachments() (response, error) {
	if c.query.Has("sort") {
		return response{}, badParameter("sort", "Invalid query parameter: sort.")
	}
	_, rec := c.owner()
	return list(c, rec.Attachments)
}

func (c *call) deleteAttachment() (response, error) {
	gone, err := c.namedAttachment()
	c.editItem(c.item)
	c.item.Attachments = without(c.item.Attachments, func(a *attachment) bool { return a == gone })
	return noContent, err
}

// createAttachments numbers an item's files, and never reuses a number. A
// document's files go by name alone.
func (c *call) createAttachments() (response, error) {
	form, err := c.readForm()
	if err != nil {
		return response{}, err
	}
	type newAttachment struct {
		FileName string `json:"fileName"`
		Title    string `json:"title"`
	}
	owner, rec := c.owner()
	c.edit(rec)
	c.body = form.resource
	return createEach(c, owner.child("attachments", "").Type, func(in envelope, attrs newAttachment) (*attachment, error) {
		file, ok := form.take(cmp.Or(in.LocalID, "files"))
		name := cmp.Or(attrs.FileName, file.name)
		a := &attachment{owner, name, name, attrs.Title, c.user.ID, c.now, file.content}
		switch {
		case !ok:
			return nil, badBody(in.at, "No file was sent for this attachment.")
		case name == "":
			return nil, in.missing("fileName")
		case c.item != nil:
			rec.LastAttachment++
			a.ID = strconv.Itoa(rec.LastAttachment) + "-" + name
		case rec.attachment(name) != nil:
			return nil, conflict(in.at, a.identity(), "The attachment '%s' already exists.", name)
		}
		rec.Attachments = append(rec.Attachments, a)
		return a, nil
	})
}

// A form is a multipart upload.
type form struct {
	resource []byte
	files    map[string][]upload // by field name, in order
}

type upload struct {
	name    string
	content []byte
}

func (f form) take(field string) (upload, bool) {
	queue := f.files[field]
	if len(queue) == 0 {
		return upload{}, false
	}
	f.files[field] = queue[1:]
	return queue[0], true
}

func (c *call) readForm() (form, error) {
	f := form{files: map[string][]upload{}}
	_, params, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type"))
	reader := multipart.NewReader(bytes.NewReader(c.body), params["boundary"])
	for {
		var content []byte
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return f, nil
		}
		if err == nil {
			content, err = io.ReadAll(part)
		}
		switch {
		case err != nil:
			return f, failure(http.StatusBadRequest, "The multipart body is malformed: %v.", err)
		case part.FormName() != "resource":
			f.files[part.FormName()] = append(f.files[part.FormName()], upload{part.FileName(), content})
		case mediaType(part.Header.Get("Content-Type")) == jsonType:
			// The real server fails on this, correct as it looks.
			return f, failure(http.StatusInternalServerError, "An internal error occurred.")
		case len(content) > bodyLimit:
			return f, tooLarge(bodyLimit)
		default:
			f.resource = content
		}
	}
}
