package polarion

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// DefaultSpace is the space that every project has.
const DefaultSpace = "_default"

// DocumentName names a document in a project. Both parts can hold blanks, and Name a slash.
type DocumentName struct{ Space, Name string }

func (n DocumentName) String() string { return n.Space + "/" + n.Name }

// ParseDocumentName reads space/name.
func ParseDocumentName(s string) (DocumentName, error) {
	space, name, _ := strings.Cut(s, "/")
	if space == "" || name == "" {
		return DocumentName{}, fmt.Errorf("%.120q is not a document's space/name, such as %s/Specification", s, DefaultSpace)
	}
	return DocumentName{space, name}, nil
}

// Document is a LiveDoc. It can never be deleted.
type Document struct {
	DocumentName
	Title, Type, Status string
	StructureRole       string // of the link from each of its items to the heading above
	Updated             time.Time
	Body                string   // HTML; lists leave it out
	ItemTypes           []string // those that it has a layout for
}

type documentAttributes struct {
	Name          string    `json:"moduleName,omitzero"`
	Title         string    `json:"title,omitzero"`
	Type          string    `json:"type,omitzero"`
	Status        string    `json:"status,omitzero"`
	StructureRole string    `json:"structureLinkRole,omitzero"`
	Updated       time.Time `json:"updated,omitzero"`
	Body          Text      `json:"homePageContent,omitzero"`
	Layouts       []layout  `json:"renderingLayouts,omitempty"`
	Numbered      bool      `json:"usesOutlineNumbering,omitzero"`
}

type layout struct {
	Type       string     `json:"type"`
	Label      string     `json:"label"`
	Layouter   string     `json:"layouter"`
	Properties []property `json:"properties"`
}

type property struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (p Project) document(name DocumentName, below ...string) request {
	return p.at("spaces", name.Space, "documents", name.Name).below(below...)
}

func documentOf(name DocumentName, a documentAttributes) *Document {
	return &Document{
		DocumentName: name, Title: a.Title, Type: a.Type, Status: a.Status, StructureRole: a.StructureRole, Updated: a.Updated,
		Body: a.Body.Value, ItemTypes: each(a.Layouts, func(l layout) string { return l.Type }),
	}
}

// Documents lists the project's documents.
func (p Project) Documents(ctx context.Context) (documents []*Document, _ error) {
	found, err := getAll[resource[documentAttributes]](ctx, p.client, p.at("documents").fields("documents", "title,type,status,updated"))
	for _, r := range found {
		if id, ours := p.local(r.ID); ours {
			name, _ := ParseDocumentName(id)
			documents = append(documents, documentOf(name, r.Attributes))
		}
	}
	return documents, err
}

// Document reads a document with its body. The list of parts is not used: it
// follows from the body, and Polarion fails to give it for some bodies.
func (p Project) Document(ctx context.Context, name DocumentName) (*Document, error) {
	found, err := getOne[documentAttributes](ctx, p.client, p.document(name).fields("documents", all))
	if errors.Is(err, ErrNotFound) || err == nil && found.ID != p.full(name.String()) {
		return nil, fmt.Errorf("there is no document %.200q in %s: %w", name, p.ID, ErrNotFound)
	}
	return documentOf(name, found.Attributes), err
}

// CreateDocument makes a document. Without a layout for each type of item in it, Polarion's editor breaks.
func (p Project) CreateDocument(ctx context.Context, d *Document) error {
	if p.document(d.DocumentName).err != nil || strings.Contains(d.Space, "/") { // it could be neither read nor deleted
		return fmt.Errorf("%.200q cannot name a document: %w", d.DocumentName, ErrRejected)
	}
	_, err := create(ctx, p.client, p.at("spaces", d.Space, "documents"), resource[documentAttributes]{Type: "documents", Attributes: documentAttributes{
		Name: d.Name, Title: d.Title, Type: d.Type, Status: d.Status, StructureRole: d.StructureRole, Body: HTML(d.Body), Numbered: true,
		Layouts: each(d.ItemTypes, func(itemType string) layout {
			return layout{itemType, itemType, "paragraph", []property{{"fieldsAtStart", "id"}, {"fieldsAtEnd", "status"}}}
		}),
	}})
	return err
}

// SetBody replaces a document's whole body. Polarion turns each new heading into an item.
func (p Project) SetBody(ctx context.Context, name DocumentName, body string) error {
	return patch(ctx, p.client, p.document(name), resource[documentAttributes]{
		Type: "documents", ID: p.full(name.String()), Attributes: documentAttributes{Body: HTML(body)},
	})
}

// Move takes an item out of any document that it is in, and puts it after a part of this one, or else at the end.
func (p Project) Move(ctx context.Context, item string, into DocumentName, afterPart string) error {
	move := struct {
		Document string `json:"targetDocument"`
		After    string `json:"previousPart,omitzero"`
	}{Document: p.full(into.String())}
	if afterPart != "" {
		move.After = move.Document + "/" + afterPart
	}
	return p.client.do(ctx, sending(http.MethodPost, p.item(item, "actions", "moveToDocument"), move), nil)
}
