package polarion

import (
	"bytes"
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"strings"
)

// Attachment describes a file that is attached to an item.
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
	r := sending(http.MethodPost, p.item(item, "attachments"), page[resource[Attachment]]{Data: []resource[Attachment]{
		{Type: "workitem_attachments", Attributes: Attachment{FileName: fileName, Title: title}},
	}})
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	err := form.WriteField("resource", string(r.body)) // as a plain field: with a JSON content type, Polarion fails
	file, fileErr := form.CreateFormFile("files", fileName)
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
	return attachmentID(ids[0]), nil
}
