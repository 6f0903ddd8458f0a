package livedoc

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"remit/polarion/richtext"
	"remit/polarion/richtext/markup"
)

// AppendHeading adds a heading, which Polarion turns into a work item when the
// body is saved. A level outside 1 to 6 is taken as the nearest of those.
func (b *Body) AppendHeading(level int, text string) {
	text = strings.Join(strings.Fields(text), " ")
	b.AppendText(fmt.Sprintf("<h%d>%s</h%[1]d>", min(max(level, 1), 6), richtext.FromPlain(text)))
}

// AppendText adds each block of src, which comes from richtext, as a part with a
// unique id. Bare inline content is put in a paragraph.
func (b *Body) AppendText(src string) {
	parts := b.adopt(src, nil)
	if last := len(b.Parts) - 1; last >= 0 && len(parts) > 0 {
		// If it was left open, the new parts would be inside it.
		b.Parts[last].HTML = markup.Closed(b.Parts[last].nodes()...)
	}
	b.insert(len(b.Parts), parts)
}

// Replace puts the blocks of src in the place of part i, as AppendText adds
// them. The first takes over the part's id if it is of the same kind, unless
// another block still has that id.
func (b *Body) Replace(i int, src string) {
	if src == b.Parts[i].HTML {
		return
	}
	old := b.Parts[i].nodes()
	b.ids.remove(old...)
	parts := b.adopt(src, old[0])
	b.insert(i, parts)
	b.cut(i + len(parts))
}

// Remove takes out part i.
func (b *Body) Remove(i int) {
	b.ids.remove(b.Parts[i].nodes()...)
	b.cut(i)
}

// AnchorComment ties a document comment to the first paragraph with text, or to
// a new paragraph below the title. Polarion's sidebar shows no comment that
// lacks an anchor. A comment that has one is left as it is.
func (b *Body) AnchorComment(id string) {
	id = "polarion-comment:" + id
	if b.ids.count[id] > 0 {
		return
	}
	anchor := `<span id="` + html.EscapeString(id) + `"></span>`
	for i, p := range b.Parts {
		if n := p.paragraph(); n != nil && n.End != "" && !p.isBlank() {
			b.Parts[i].HTML = n.Start + n.Inner() + anchor + n.End
			b.ids.count[id]++
			return
		}
	}
	at := 0
	if len(b.Parts) > 0 && b.Parts[0].Kind == Heading && b.Parts[0].nodes()[0].End != "" {
		at = 1
	}
	b.insert(at, b.adopt(anchor, nil))
}

// insert puts parts before part i, after the gap that precedes it.
func (b *Body) insert(i int, parts []Part) {
	b.Parts = slices.Insert(b.Parts, i, parts...)
	b.gaps = slices.Insert(b.gaps, i+1, make([]string, len(parts))...)
}

func (b *Body) cut(i int) {
	b.Parts = slices.Delete(b.Parts, i, i+1)
	b.gaps = slices.Replace(b.gaps, i, i+2, b.gaps[i]+b.gaps[i+1])
}

// adopt returns the blocks of src as parts with unique ids. They take the place
// of replaced, unless that is nil.
func (b *Body) adopt(src string, replaced *markup.Node) []Part {
	blocks := asBlocks(src)
	b.ids.add(blocks...)
	parts := make([]Part, len(blocks))
	for i, n := range slices.Backward(blocks) { // so that of two with one id, the first keeps it
		if b.ids.needsID(n) {
			b.ids.count[n.Attr("id")]--
			continue
		}
		parts[i] = run{n}.part()
	}
	for i, n := range blocks {
		if parts[i].HTML == "" {
			parts[i] = b.identify(n, replaced)
		}
		replaced = nil
	}
	return parts
}

// identify returns n as a part with the id of replaced if it can have that, or
// else with a fresh one.
func (b *Body) identify(n, replaced *markup.Node) Part {
	var id string
	if kind := kindOf(n); replaced != nil && kindOf(replaced) == kind && kind != Macro {
		id = replaced.Attr("id")
	}
	if id == "" || b.ids.count[id] > 0 {
		id = b.ids.fresh(kindOf(n))
	}
	b.ids.count[id]++
	return run(markup.Parse(n.StartWithID(id) + n.Raw[len(n.Start):])).part()
}

// asBlocks returns the content of src as closed block elements.
func asBlocks(src string) []*markup.Node {
	runs, _ := split(src)
	var blocks []*markup.Node
	for _, r := range runs {
		closed := markup.Closed(r...)
		switch {
		case r[0].IsBlock():
		case slices.ContainsFunc(r, func(n *markup.Node) bool { return n.Contains((*markup.Node).IsBlock) }):
			closed = "<div>" + closed + "</div>" // a block would end a paragraph early
		default:
			closed = "<p>" + closed + "</p>"
		}
		blocks = append(blocks, slices.DeleteFunc(markup.Parse(closed), func(n *markup.Node) bool { return !n.IsBlock() })...)
	}
	return blocks
}
