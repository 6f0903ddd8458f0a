package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/store"
	"remit/gateway/tools"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/sandbox/files"
)

func init() {
	register(tool{
		name: "attach_file", plan: taking(planAttachFile), required: []string{"path"}, inWorkspace: true,
		access: input.Attach, kind: input.Item,
		description: "Attaches a file from your workspace to a work item or a document, as evidence: UTF-8 text, or a PNG, JPEG, GIF or WebP image, " +
			"of up to 5 MiB. Give either id or document. A document's attachment can never be removed.",
		arguments: `"id": ` + anItem + `, "document": ` + aDocument + `, "title": ` + aLine + `,
			"path": {"type": "string", "maxLength": 4096, "description": "Of the file, such as app/results.txt."},
			"name": {"type": "string", "maxLength": 200, "description": "For the attachment, in place of the file's own."}`,
	})
}

type attaching struct {
	ID       string `json:"id"`
	Document string `json:"document"`
	Path     string `json:"path"`
	Name     string `json:"name"`
	Title    string `json:"title"`
}

func planAttachFile(ctx context.Context, c *call, args attaching) (work, error) {
	switch {
	case (args.ID == "") == (args.Document == ""):
		return nil, mistaken("give either id, for a work item, or document")
	case args.ID != "":
		return c.planItemAttachment(ctx, args)
	default:
		return c.planDocumentAttachment(ctx, args)
	}
}

func (c *call) planItemAttachment(ctx context.Context, args attaching) (work, error) {
	it, err := c.item(ctx, input.Attach, polarion.Fields|polarion.Attachments, args.ID)
	if err != nil {
		return nil, err
	}
	u, err := c.uploadTo(ctx, it.ID, args)
	return func(ctx context.Context) (string, error) {
		return "", c.apply(ctx, it, write{
			send: func() error {
				_, err := c.project.Attach(ctx, it.ID, u.Name, u.title, u.content)
				return err
			},
			kept: func(after *polarion.Item) error { return u.keptIn(it.Attachments, after.Attachments) },
			done: fmt.Sprintf("Attached %s to %s.", u.Name, it.ID),
		})
	}, err
}

func (c *call) planDocumentAttachment(ctx context.Context, args attaching) (work, error) {
	d, err := c.document(ctx, input.Attach, args.Document)
	if err != nil {
		return nil, err
	}
	u, err := c.uploadTo(ctx, d.String(), args)
	if err != nil {
		return nil, err
	}
	before, err := c.project.DocumentAttachments(ctx, d.DocumentName)
	if slices.ContainsFunc(before, func(a polarion.Attachment) bool { return a.FileName == u.Name }) {
		return nil, mistaken("%s has an attachment %s already, which cannot be replaced; give another name", d, u.Name)
	}
	return func(ctx context.Context) (string, error) {
		sent := c.project.AttachToDocument(ctx, d.DocumentName, u.Name, u.title, u.content)
		if sent != nil && !errors.Is(sent, polarion.ErrUncertain) {
			return "", sent
		}
		after, err := c.project.DocumentAttachments(ctx, d.DocumentName)
		if err != nil {
			return "", cmp.Or(sent, notReadBack(err))
		} else if err := u.keptIn(before, after); err != nil {
			return "", cmp.Or(sent, err)
		}
		c.did("Attached %s to %s.", u.Name, d)
		return "", nil
	}, err
}

// An upload is read once, so the bytes that the policy was told of are those that are sent.
type upload struct {
	input.File
	title   string
	content []byte
}

// uploadTo reads the file, and tells the policy of it.
func (c *call) uploadTo(ctx context.Context, target string, args attaching) (*upload, error) {
	u := &upload{title: plain.Collapse(args.Title)}
	err := checkText("title", u.title)
	if err != nil {
		return nil, err
	}
	if u.content, err = tools.Files(c.boxes, c.caller).Read(ctx, args.Path); err != nil {
		if _, isProblem := errors.AsType[files.ProblemError](err); isProblem {
			return nil, mistake{err}
		}
		return nil, fmt.Errorf("reading the workspace: %w", err)
	}
	if u.Name, u.Type = safeName(cmp.Or(args.Name, path.Base(args.Path)), u.content); u.Type == "" {
		return nil, mistaken("%.200q is binary; only UTF-8 text and PNG, JPEG, GIF or WebP images can be attached", args.Path)
	}
	u.Size, u.Digest = len(u.content), store.Digest(u.content)
	c.file = &u.File
	c.willChange(wire.Change{Target: target, Field: "attachment", New: plain.Collapse(fmt.Sprintf("%s (%s, %d bytes, SHA-256 %s) %s", u.Name, u.Type, u.Size, u.Digest, u.title))})
	return u, nil
}

func (u *upload) keptIn(before, after []polarion.Attachment) error {
	for _, a := range after {
		if a.FileName == u.Name && a.Length == int64(u.Size) && !slices.Contains(before, a) {
			return nil
		}
	}
	return notKept("there is no new attachment %s of %d bytes", u.Name, u.Size)
}

// inertText has the extensions under which no browser or spreadsheet runs what a text says.
var inertText = []string{".diff", ".json", ".log", ".md", ".patch", ".yaml", ".yml"}

// safeName returns a name whose extension fits the content, since Polarion
// keeps no media type and has only that to go by. The type is "" for binary content.
func safeName(name string, content []byte) (_, mediaType string) {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ._-", r) {
			return r
		}
		return '_'
	}, fmt.Sprintf("%.100s", plain.Collapse(name)))
	has, sniffed := strings.ToLower(path.Ext(name)), http.DetectContentType(content)
	mediaType, needs := sniffed, extensions[sniffed]
	switch {
	case needs == ".jpg" && has == ".jpeg":
		needs = has
	case needs != "":
	case !files.IsText(content):
		return "", ""
	case slices.Contains(inertText, has) && !strings.HasPrefix(sniffed, "text/html") && !strings.HasPrefix(sniffed, "text/xml"):
		mediaType, needs = "text/plain", has
	default:
		mediaType, needs = "text/plain", ".txt"
	}
	if has != needs {
		name += needs
	}
	return name, mediaType
}
