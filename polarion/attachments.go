package polarion

import (
	"bytes"
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"strings"
)

// Attachment describes a file that is attached to an item or a document.
type Attachment struct {
	ID       string `json:"-"` // such as 5-name.png
	FileName string `json:"fileName"`
	Title    string `json:"title,omitzero"`
	Length   int64  `json:"length,omitzero"`
}

func attachmentOf(r resource[Attachment]) Attachment {
	r.Attributes.ID = attachmentID(r.ID)
	return r.Attributes
}

// attachmentID cuts off the project and the item. What is left holds a file's name, and so may hold a slash.
func attachmentID(full string) string {
	parts := strings.SplitN(full, "/", 3)
	return parts[len(parts)-1]
}

// Attach attaches a file to an item, and returns the id that Polarion gave it.
func (p Project) Attach(ctx context.Context, item, fileName, title string, content []byte) (string, error) {
	id, err := p.upload(ctx, p.item(item, "attachments"), "workitem_attachments", Attachment{FileName: fileName, Title: title}, content)
	return attachmentID(id), err
}

// AttachToDocument attaches a file to a document, for good. Its name is its id, and must be new there.
func (p Project) AttachToDocument(ctx context.Context, name DocumentName, fileName, title string, content []byte) error {
	_, err := p.upload(ctx, p.document(name, "attachments"), documentAttachments, Attachment{FileName: fileName, Title: title}, content)
	return err
}

// DocumentAttachments lists the files that are attached to a document.
func (p Project) DocumentAttachments(ctx context.Context, name DocumentName) ([]Attachment, error) {
	found, err := getAll[resource[Attachment]](ctx, p.client, p.document(name, "attachments").fields(documentAttachments, all))
	return each(found, func(r resource[Attachment]) Attachment {
		_, r.ID, _ = strings.Cut(r.ID, "/") // a document's name has one part more than an item's
		return attachmentOf(r)
	}), err
}

const documentAttachments = "document_attachments"

func (p Project) upload(ctx context.Context, to request, resourceType string, a Attachment, content []byte) (string, error) {
	r := sending(http.MethodPost, to, page[resource[Attachment]]{Data: []resource[Attachment]{{Type: resourceType, Attributes: a}}})
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	err := form.WriteField("resource", string(r.body)) // as a plain field: with a JSON content type, Polarion fails
	file, fileErr := form.CreateFormFile("files", a.FileName)
	if fileErr == nil {
		_, fileErr = file.Write(content)
	}
	if err := errors.Join(err, fileErr, form.Close()); err != nil {
		return "", err
	}
	r.body, r.contentType = body.Bytes(), form.FormDataContentType()
	ids, err := created(ctx, p.client, r, 1)
	if err != nil {
		return "", err
	}
	return ids[0], nil
}
