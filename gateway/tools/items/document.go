package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/provenance"
	"remit/polarion"
	"remit/polarion/livedoc"
	"remit/polarion/richtext"
)

// A document is a LiveDoc with its headings, whose text is in items of their own.
type document struct {
	*polarion.Document
	body     *livedoc.Body             // a plan edits it, and its work saves it
	headings map[string]*polarion.Item // by id
	digest   string                    // as it was read
	made     provenance.Made
}

func parseName(name string) (polarion.DocumentName, error) {
	parsed, err := polarion.ParseDocumentName(name)
	if err != nil {
		return parsed, mistaken("%.120q is not a document's space/name; list_documents gives those", name)
	}
	return parsed, nil
}

func (c *call) aboutDocument(access input.Access, d *polarion.Document) input.Target {
	return input.Target{Access: access, Kind: input.Document, Project: c.project.ID, ID: d.String(), Type: d.Type, Status: d.Status}
}

// document takes the turn at a document, reads it, and names it as a target.
func (c *call) document(ctx context.Context, access input.Access, name string) (*document, error) {
	d, err := c.documentInTurn(ctx, name)
	if err == nil {
		c.touch(madeBy(d.made, c.aboutDocument(access, d.Document)))
	}
	return d, err
}

func (c *call) documentInTurn(ctx context.Context, name string) (*document, error) {
	parsed, err := parseName(name)
	if err != nil {
		return nil, err
	}
	if err := c.turn.take(ctx, name); err != nil {
		return nil, err
	}
	d, err := c.readDocument(ctx, parsed)
	if err != nil {
		return nil, err
	}
	if d.made, err = provenance.Get(c.g.Store, c.object(name)); err != nil {
		return nil, err
	}
	return d, c.verify(name, &d.made, func() string { return d.digest })
}

func (c *call) readDocument(ctx context.Context, name polarion.DocumentName) (*document, error) {
	found, err := c.project.Document(ctx, name)
	if errors.Is(err, polarion.ErrNotFound) {
		return nil, mistaken("there is no document %.200q in %s; list_documents gives their names", name, c.project.ID)
	} else if err != nil {
		return nil, err
	}
	d := &document{Document: found, body: livedoc.Parse(found.Body)}
	ids := c.itemsIn(d.body.Parts, livedoc.Heading)
	if d.headings, err = c.project.Items(ctx, ids, polarion.Summary); err != nil {
		return nil, err
	}
	substance := content{"type": d.Type, titleField: d.Title, statusField: d.Status, "body": d.body.Content()}
	for id, heading := range d.headings {
		substance["heading "+id] = heading.Title
	}
	d.digest = substance.digest()
	return d, nil
}

// itemsIn returns the project's items that parts of a kind stand for.
func (c *call) itemsIn(parts []livedoc.Part, kind livedoc.Kind) (ids []string) {
	for _, p := range parts {
		if p.Kind == kind && p.Item != "" && c.isLocal(p) {
			ids = append(ids, p.Item)
		}
	}
	return ids
}

func (c *call) isLocal(p livedoc.Part) bool { return p.Project == "" || p.Project == c.project.ID }

func (d *document) titleOf(heading livedoc.Part) string {
	if it := d.headings[heading.Item]; it != nil {
		return plain.Collapse(it.Title)
	}
	return richtext.Text(heading.HTML) // it is yet to be saved
}

// documentWithPart is [call.document] with the index of one of its parts.
func (c *call) documentWithPart(ctx context.Context, access input.Access, name, part string) (*document, int, error) {
	d, err := c.document(ctx, access, name)
	if err != nil {
		return nil, 0, err
	}
	if i := d.body.Index(part); i >= 0 {
		return d, i, nil
	}
	return nil, 0, mistaken("%s has no part %.100q; read_document gives the ids of its parts", d, part)
}

// whyWithheld returns why the agent may not read a document, or "".
func (c *call) whyWithheld(ctx context.Context, d *document) string {
	return c.objection(ctx, []input.Target{c.aboutDocument(input.Read, d.Document)})
}

// chapter returns the index of the heading that has that part id, item id or text.
func (c *call) chapter(ctx context.Context, d *document, name string) (int, error) {
	var matches []int
	var all []string
	for i, p := range d.body.Parts {
		if p.Kind != livedoc.Heading {
			continue
		}
		if all = append(all, fmt.Sprintf("%s (%s)", p.ID, d.titleOf(p))); p.ID == name || p.Item == name {
			return i, nil
		}
		if strings.EqualFold(d.titleOf(p), plain.Collapse(name)) {
			matches = append(matches, i)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case c.whyWithheld(ctx, d) != "": // a mistake is answered even if the call would be held
		return 0, mistaken("%.100q does not name one chapter of %s; read_document gives their part ids", name, d)
	default:
		return 0, mistaken("%s has %d chapters called %.100q; name one by its part id: %s", d, len(matches), name, list(all))
	}
}

// A line is a part of a document, reduced to what stays when Polarion saves it.
type line struct {
	part int
	gist string
}

// outline returns the parts that show anything, but for those of some items.
func (d *document) outline(without ...string) (lines []line) {
	for i, p := range d.body.Parts {
		var gist string
		switch p.Kind {
		case livedoc.Heading:
			gist = fmt.Sprintf("h%d %s", p.Level, d.titleOf(p))
		case livedoc.Item, livedoc.Macro:
			gist = p.ID + " " + richtext.Text(p.HTML)
		default:
			gist = richtext.Text(p.HTML)
		}
		if gist != "" && (p.Kind != livedoc.Item || !slices.Contains(without, p.Item)) {
			lines = append(lines, line{i, gist})
		}
	}
	return lines
}

// matches reports whether two documents read the same, wherever those items are.
func (d *document) matches(other *document, moved ...string) bool {
	return d.Type == other.Type && d.Title == other.Title && d.Status == other.Status &&
		slices.EqualFunc(d.outline(moved...), other.outline(moved...), func(a, b line) bool { return a.gist == b.gist })
}

// save writes a document's edited body, and returns the document as it then is.
func (c *call) save(ctx context.Context, d *document, done string) (*document, error) {
	// The body is written whole, and planning and recording the call took time.
	if now, err := c.project.Document(ctx, d.DocumentName); err != nil {
		return nil, err
	} else if now.Body != d.Body || now.Status != d.Status {
		return nil, justChanged(d.String())
	}
	sent := c.project.SetBody(ctx, d.DocumentName, d.body.String())
	if sent != nil && !errors.Is(sent, polarion.ErrUncertain) {
		return nil, sent
	}
	after, err := c.readDocument(ctx, d.DocumentName)
	if err != nil {
		return nil, cmp.Or(sent, notReadBack(err))
	}
	if !d.matches(after) {
		return nil, cmp.Or(sent, notKept("%s reads differently; someone may have saved it at the same moment, so read it again", d))
	}
	c.did("%s", done)
	return after, c.carryDocument(d, after, true)
}

func (c *call) carryDocument(d, after *document, asExpected bool) error {
	after.made = d.made
	return c.carry(d.String(), &after.made, after.digest, asExpected && c.owns(d.made))
}
