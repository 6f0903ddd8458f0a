package demo

import (
	"cmp"
	"context"
	"slices"

	"remit/polarion"
	"remit/polarion/livedoc"
	"remit/polarion/richtext"
)

type document struct {
	Space, Name, Title, Type, Author string

	Chapters []struct {
		Heading, Text string
		Level         int // 2 if left out; the title is 1
		Items         []string
	}
	Comments []comment
}

func (d document) name() polarion.DocumentName {
	return polarion.DocumentName{Space: d.Space, Name: d.Name}
}

// createDocument writes the headings and the text first. Items can only be moved in.
func (l loader) createDocument(ctx context.Context, d document) error {
	made := &polarion.Document{DocumentName: d.name(), Title: d.Title, Type: d.Type, StructureRole: "parent"}
	body := livedoc.Parse("")
	body.AppendHeading(1, d.Title)
	for _, chapter := range d.Chapters {
		html, err := richtext.HTML(chapter.Text)
		if err != nil {
			return err
		}
		body.AppendHeading(cmp.Or(chapter.Level, 2), chapter.Heading)
		body.AppendText(html)
		for _, it := range l.Items {
			if slices.Contains(chapter.Items, it.ID) && !slices.Contains(made.ItemTypes, it.Type) {
				made.ItemTypes = append(made.ItemTypes, it.Type)
			}
		}
	}
	made.Body = body.String()
	if err := l.as[d.Author].CreateDocument(ctx, made); err != nil {
		return err
	}
	if err := l.placeItems(ctx, d); err != nil {
		return err
	}
	return l.commentOn(ctx, d)
}

func (l loader) bodyOf(ctx context.Context, d document) (*livedoc.Body, error) {
	saved, err := l.as[d.Author].Document(ctx, d.name())
	if err != nil {
		return nil, err
	}
	return livedoc.Parse(saved.Body), nil
}

func (l loader) placeItems(ctx context.Context, d document) error {
	body, err := l.bodyOf(ctx, d)
	if err != nil {
		return err
	}
	end := body.ChapterEnd(0) // of the title
	for _, chapter := range d.Chapters {
		end = body.ChapterEnd(end)
		// Each lands right after the chapter's text, so the last goes first.
		for _, id := range slices.Backward(chapter.Items) {
			if err := l.as[d.Author].Move(ctx, id, d.name(), body.Parts[end-1].ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l loader) commentOn(ctx context.Context, d document) error {
	for _, c := range d.Comments {
		text, err := richText(c.Text)
		if err != nil {
			return err
		}
		id, err := l.as[c.Author].AddDocumentComment(ctx, d.name(), polarion.Comment{Text: text})
		if err != nil {
			return err
		}
		body, err := l.bodyOf(ctx, d)
		if err != nil {
			return err
		}
		body.AnchorComment(id)
		if err := l.as[c.Author].SetBody(ctx, d.name(), body.String()); err != nil {
			return err
		}
	}
	return nil
}
