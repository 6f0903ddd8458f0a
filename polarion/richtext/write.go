package richtext

import (
	"fmt"
	"html"
	"slices"

	"remit/polarion/richtext/markup"
)

const lineBreak = "<br/>"

// A writer turns blocks into HTML, opening and closing frames as the content
// moves between them.
type writer struct {
	out     []byte
	open    []*markup.Node        // the frames open in the current block
	ids     map[*markup.Node]bool // the elements whose id has been written
	dropped map[string][]string   // from the merger
	limit   int                   // of out, since a few bytes of Markdown can copy a large atom
	err     error
}

func newWriter(dropped map[string][]string, limit int) *writer {
	return &writer{ids: map[*markup.Node]bool{}, dropped: dropped, limit: limit}
}

// children writes the content of b, and leaves no frame open.
func (w *writer) children(b *block) {
	var previous *block
	for _, child := range b.children {
		w.separate(previous, child)
		w.block(child)
		previous = child
	}
	w.lines(b)
	w.enter(&frame{})
}

// separate writes what goes before b. Line breaks that kept two paragraphs
// apart go with that need, not with either paragraph.
func (w *writer) separate(previous, b *block) {
	gap := b.gap
	switch touches := b.sharesBox(previous); {
	case touches && !b.continues:
		w.put(b.in, lineBreak+lineBreak)
	case !touches && b.continues:
		gap = slices.DeleteFunc(slices.Clone(gap), func(p piece) bool { return p.in.box() == b.in.box() })
	}
	w.pieces(gap)
}

func (w *writer) block(b *block) {
	switch {
	case b.node == nil:
		w.lines(b)
	case b.intact:
		w.put(b.in, b.node.Closed())
	case b.kind == "hr":
		w.put(b.in, "<hr/>")
	case b.kind == "pre":
		w.put(b.in, startTag(b.node)+html.EscapeString(b.code)+"</pre>")
	default:
		w.put(b.in, startTag(b.node))
		outer := w.open
		w.open = nil
		w.children(b)
		w.out, w.open = append(w.out, endTag(b.node)...), outer
	}
}

// startTag returns the start tag of n, which is to get content even if it was <td/>.
func startTag(n *markup.Node) string {
	if n.EndTag() == "" {
		return n.Start[:len(n.Start)-len("/>")] + ">"
	}
	return n.Start
}

func endTag(n *markup.Node) string {
	if n.End == "" {
		return "</" + n.Tag + ">"
	}
	return n.End
}

func (w *writer) lines(b *block) {
	w.pieces(b.head)
	for i, l := range b.lines {
		switch {
		case i == 0:
		case l.lead.kind == breakPiece:
			w.put(l.lead.in, l.lead.raw)
		default:
			w.put(b.in, lineBreak)
		}
		w.pieces(l.pieces)
	}
	w.pieces(b.tail)
}

func (w *writer) pieces(pieces []piece) {
	for _, p := range pieces {
		if p.kind == atomPiece && p.raw == "" {
			p.raw = w.bytesOf(p.atom)
		}
		w.put(p.in, p.raw)
	}
}

// bytesOf returns the markup for an atom that has been moved, copied or added.
func (w *writer) bytesOf(a *atom) string {
	if moved := w.dropped[a.key]; len(moved) > 0 {
		w.dropped[a.key] = moved[1:]
		return moved[0]
	}
	if a.unique && w.err == nil {
		w.err = fmt.Errorf("%s can be moved but not copied: use it only once", a.key)
	}
	return a.raw
}

func (w *writer) put(in *frame, raw string) {
	if len(w.out) > w.limit {
		w.err = errTooLong
		return
	}
	w.enter(in)
	w.out = append(w.out, raw...)
}

// enter closes and opens elements until those of in are the open ones.
func (w *writer) enter(in *frame) {
	common := 0
	for common < min(len(w.open), len(in.path)) && w.open[common] == in.path[common] {
		common++
	}
	for _, n := range slices.Backward(w.open[common:]) {
		w.out = append(w.out, n.EndTag()...)
	}
	for _, n := range in.path[common:] {
		w.out = append(w.out, w.reopen(n)...)
	}
	w.open = in.path
}

// reopen returns the start tag of a frame. If an edit splits the frame, only
// the first part has its id.
func (w *writer) reopen(n *markup.Node) string {
	if !hasID(n) {
		return n.Start
	}
	if w.ids[n] {
		return n.StartWithID("")
	}
	w.ids[n] = true
	return n.Start
}
