package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/livedoc"
)

// maxMoves is the limit for one call. Each move saves the whole document, so they go one by one.
const maxMoves = 200

// A move takes items into a document.
type move struct {
	items   map[string]*item
	sources []*document // that they leave
	places  []place
}

// A place is where some items go, in that order.
type place struct {
	after string // a part's id; "" for the end
	ids   []string
}

// planMove takes the turn at items, and names them and the documents that they leave as targets.
func (c *call) planMove(ctx context.Context, into *document, ids []string) (*move, error) {
	if len(ids) > maxMoves {
		return nil, mistaken("one call may place at most %d items", maxMoves)
	}
	items, err := c.items(ctx, input.Move, polarion.Fields, ids...)
	if err != nil {
		return nil, err
	}
	m := &move{items: map[string]*item{}}
	leaving := map[string][]string{}
	var sources []string
	for _, it := range items {
		if m.items[it.ID] = it; it.Document != (polarion.DocumentName{}) && it.Document != into.DocumentName {
			sources = append(sources, it.Document.String())
			leaving[it.Document.String()] = append(leaving[it.Document.String()], it.ID)
		}
	}
	if err := c.turn.take(ctx, sources...); err != nil {
		return nil, err
	}
	for _, name := range distinct(sources) {
		source, err := c.document(ctx, input.EditBody, name)
		if err != nil {
			return nil, err
		}
		m.sources = append(m.sources, source)
		c.willChange(wire.Change{Target: name, Field: "items", Old: strings.Join(leaving[name], "\n")})
	}
	for _, it := range items {
		if err := checkFits(into, it.Type); err != nil {
			return nil, fmt.Errorf("%s: %w", it.ID, err)
		}
	}
	return m, nil
}

func checkFits(d *document, itemType string) error {
	switch {
	case itemType == headingType:
		return mistaken("a heading cannot be moved")
	case len(d.ItemTypes) > 0 && !slices.Contains(d.ItemTypes, itemType): // Polarion would take it, and then fail to show its fields
		return mistaken("%s is not laid out for a %s, only for: %s; use another document, or ask a person to add the type", d, itemType, list(d.ItemTypes))
	default:
		return nil
	}
}

// willPlace notes that items go into a chapter, and returns their names. How each
// reads is among the changes, so it cannot be rewritten unseen while its placement waits.
func (c *call) willPlace(m *move, into *document, chapter string, ids []string) string {
	var s sheet
	for _, id := range ids {
		it, from := m.items[id], ""
		if it.Document != (polarion.DocumentName{}) {
			from = it.Document.String()
		}
		c.willChange(wire.Change{Target: id, Field: "document", Old: from, New: fmt.Sprintf("%s, %s", into, chapter)})
		title, description := show(titleField, it.Values[titleField]), htmlIn(it.Values[descriptionField])
		for _, shown := range []wire.Change{{Target: id, Field: titleField, Old: title, New: title}, textChange(id, descriptionField, description, description)} {
			shown.Context = true
			c.willChange(shown)
		}
		s.line("%s (%s)", id, it.Type)
	}
	return s.text()
}

// anchor returns the id of the last part before end that stays where it is.
func (m *move) anchor(d *document, end int) string {
	for _, p := range slices.Backward(d.body.Parts[:end]) {
		if p.ID != "" && (p.Kind != livedoc.Item || m.items[p.Item] == nil) {
			return p.ID
		}
	}
	return ""
}

// carryOut makes the moves until one fails, and then reads back all that it tried.
func (c *call) carryOut(ctx context.Context, m *move, into *document) error {
	tried, failed := m.send(ctx, c.project, into.DocumentName)
	if len(tried) == 0 {
		return failed
	}
	documents := append([]*document{into}, m.sources...)
	reads := each(documents, func(d *document) future[*document] {
		return start(func() (*document, error) { return c.readDocument(ctx, d.DocumentName) })
	})
	found, err := c.project.Items(ctx, tried, contentDetail)
	after, unread := reads[0]()
	if err := cmp.Or(err, unread); err != nil {
		return errors.Join(failed, fmt.Errorf("moving %s: %w", list(tried), notReadBack(err)))
	}
	var moved []string
	var failures []error
	for i, id := range tried {
		it, now := m.items[id], found[id]
		arrived := now != nil && now.Document == into.DocumentName && after.body.Index(partOf(id)) >= 0
		if i == len(tried)-1 && errors.Is(failed, polarion.ErrUncertain) {
			if !arrived || into.body.Index(partOf(id)) >= 0 { // to be where it was already proves nothing
				break
			}
			failed = m.leftAfter(len(tried))
		}
		switch {
		case !arrived:
			failures = append(failures, notKept("%s is not in the document", id))
			continue
		case into.made.Intact() && into.made.Agent == it.made.Agent:
			failures = append(failures, c.carryItem(it, now, []string{documentField, linksField}))
		case it.made.Intact():
			failures = append(failures, c.release(id, &it.made, "it was placed in "+into.String()+", which is not its maker's own"))
		}
		moved = append(moved, id)
	}
	if len(moved) > 0 {
		c.did("Placed %s in %s.", strings.Join(moved, ", "), into)
	}
	for i, d := range documents {
		if after, err := reads[i](); err == nil {
			failures = append(failures, c.carryDocument(d, after, d.matches(after, tried...)))
		}
	}
	return errors.Join(append(failures, failed)...)
}

// leftAfter is the error of a move that stopped at a lost answer, after so many items had arrived.
func (m *move) leftAfter(count int) error {
	left := slices.Concat(each(m.places, func(p place) []string { return p.ids })...)[count:]
	if len(left) == 0 {
		return nil
	}
	return fmt.Errorf("placing %s and what follows it: not tried, because an answer from Polarion was lost", left[0])
}

// send returns the items that Polarion has moved, or may have.
func (m *move) send(ctx context.Context, p polarion.Project, into polarion.DocumentName) (tried []string, _ error) {
	for _, place := range m.places {
		for _, id := range place.ids {
			err := p.Move(ctx, id, into, place.after)
			if err == nil || errors.Is(err, polarion.ErrUncertain) {
				tried = append(tried, id)
			}
			if err != nil {
				return tried, fmt.Errorf("placing %s and what follows it: %w", id, err)
			}
			place.after = partOf(id)
		}
	}
	return tried, nil
}

func partOf(item string) string { return "workitem_" + item }
