package richtext

import (
	"math"
	"slices"
	"strings"
)

// A line is the inline content between two line breaks.
type line struct {
	lead   piece // the break before it; zero in a first line
	pieces []piece
	key    string // equal for lines that read the same
}

// newLine returns the line of pieces, which it may change.
func (r *reader) newLine(lead piece, pieces []piece) *line {
	l := &line{lead: lead, pieces: pieces}
	l.settleSpaces()
	l.setKey()
	if r.fresh {
		l.dropHidden()
	} else {
		r.makeExpressible(l)
	}
	return l
}

// dropHidden removes what an agent wrote but the Markdown of l would not show.
func (l *line) dropHidden() {
	l.pieces = slices.DeleteFunc(l.pieces, func(p piece) bool { return p.kind == blankPiece })
	for i, p := range l.pieces {
		if p.kind == spacePiece && p.marks.link != p.in.marks.link { // as in a[ ](address)b
			l.pieces[i].in, l.pieces[i].raw = p.in.outer(), " "
		}
	}
}

// settleSpaces leaves one space between words and none at the ends, and takes
// from each the marks that would put it next to a delimiter.
func (l *line) settleSpaces() {
	var previous, space *piece
	for i := range l.pieces {
		switch p := &l.pieces[i]; {
		case p.visible():
			if space != nil {
				space.kind, space.marks = spacePiece, space.marks.shared(previous.marks).shared(p.marks)
			}
			previous, space = p, nil
		case p.kind == spacePiece && previous != nil && space == nil:
			p.kind, space = blankPiece, p
		default:
			p.kind = blankPiece
		}
	}
}

// setKey marks where formats change with control characters, which text cannot hold.
func (l *line) setKey() {
	var b strings.Builder
	var current marks
	for _, p := range l.pieces {
		if p.kind == blankPiece {
			continue
		}
		if p.marks.link != current.link {
			b.WriteString("\x01" + p.marks.link + "\x01")
		}
		if m := p.marks; m != current {
			for i, set := range []bool{m.struck, m.bold, m.italic, m.code} {
				if set {
					b.WriteByte(0x10 + byte(i))
				}
			}
			b.WriteByte(0x1F)
		}
		current = p.marks
		b.WriteString(p.content())
	}
	l.key = b.String()
}

// makeExpressible sees to it that the Markdown of l reads back as l. Not every
// emphasis does: **"this"**one, for example. Such a line is shown without bold
// and italics, which its frames still keep, and failing that as a placeholder.
func (r *reader) makeExpressible(l *line) {
	if r.readsBack(l) {
		return
	}
	for i := range l.pieces {
		l.pieces[i].marks.bold, l.pieces[i].marks.italic = false, false
	}
	if l.setKey(); r.readsBack(l) {
		return
	}
	w := newWriter(nil, math.MaxInt)
	for _, p := range l.pieces {
		w.put(p.in.within(&frame{}), p.raw)
	}
	w.enter(&frame{})
	a := r.atoms.placeholder(string(w.out), "text: "+l.markdown())
	l.pieces = []piece{a.piece(l.pieces[0].in.outer())}
	l.setKey()
}

func (r *reader) readsBack(l *line) bool {
	if !slices.ContainsFunc(l.pieces, func(p piece) bool { return p.marks != marks{} }) {
		return true
	}
	root, err := readMarkdown(l.markdown(), r.atoms)
	return err == nil && len(root.children) == 1 && len(root.children[0].lines) == 1 && root.children[0].lines[0].key == l.key
}
