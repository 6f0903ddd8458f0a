package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/gateway/ledger"
	"remit/gateway/wire"
	"remit/polarion"
)

// Outline is the headings that a task wrote in one document.
type Outline struct {
	Document, Title, URL string
	Headings             []Heading
}

// Heading is that of a chapter. A main chapter's level is 2.
type Heading struct {
	Level int
	Text  string
}

// Outlines returns the documents that a task wrote or added chapters to. They come
// from the recorded changes, so no agent can claim a chapter that it did not write.
func (s Session) Outlines(ctx context.Context, task string) (outlines []Outline, _ error) {
	t, err := s.readable(ctx, task)
	if err != nil || !s.May(ctx, "ledger.read", t.Project) {
		return nil, err
	}
	rows, err := s.documentCalls(ctx, t.ID)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		changes, err := s.Gateway.Changes(row.Decision.Changes)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			i := slices.IndexFunc(outlines, func(o Outline) bool { return o.Document == c.Target })
			if i < 0 && addsHeading(c) {
				i, outlines = len(outlines), append(outlines, Outline{Document: c.Target, URL: s.PolarionURL(t.Project, c.Target)})
			}
			if i >= 0 && !c.Context {
				outlines[i].apply(c)
			}
		}
	}
	return outlines, nil
}

// documentCalls returns a task's calls that may have added or removed a heading, oldest first.
func (s Session) documentCalls(ctx context.Context, task string) (rows []*ledger.Row, _ error) {
	if s.Gateway.Roster().Roster.Team.Polarion == nil {
		return nil, nil
	}
	s.flush()
	for _, tool := range []string{"create_document", "extend_document", "remove_document_part"} {
		for row, err := range s.Gateway.Ledger.Read(ctx, ledger.Filter{Task: task, Name: tool}) {
			if err != nil {
				return nil, err
			} else if row.Status == ledger.Done {
				rows = append(rows, row)
			}
		}
	}
	slices.SortFunc(rows, func(a, b *ledger.Row) int { return cmp.Compare(a.ID, b.ID) })
	return rows, nil
}

const newDocument = "new document"

func addsHeading(c wire.Change) bool {
	return c.Field == newDocument || strings.HasPrefix(c.Field, "new chapter ")
}

func (o *Outline) apply(c wire.Change) {
	first, _, _ := strings.Cut(c.New, "\n")
	marks, text, _ := strings.Cut(first, " ")
	switch removed := slices.IndexFunc(o.Headings, func(h Heading) bool { return h.Text == c.Old }); {
	case c.Field == newDocument:
		o.Title = text
	case addsHeading(c):
		o.Headings = append(o.Headings, Heading{len(marks), text})
	case c.New == "" && removed >= 0:
		o.Headings = slices.Delete(o.Headings, removed, removed+1)
	}
}

// PolarionURL returns where a person sees an item, or a document given as space/name. It is "" without Polarion.
func (o *Ops) PolarionURL(project, object string) string {
	config := o.Gateway.Roster().Roster.Team.Polarion
	if config == nil || object == "" {
		return ""
	}
	server, err := polarion.New(polarion.Options{URL: config.URL})
	if err != nil {
		return ""
	}
	p := server.As("").Project(project)
	if name, err := polarion.ParseDocumentName(object); err == nil && !polarion.IsItemID(object) {
		return p.DocumentURL(name)
	}
	return p.ItemURL(object)
}
