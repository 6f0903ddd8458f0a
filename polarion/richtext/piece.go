package richtext

import (
	"encoding/hex"
	"html"
	"slices"
	"strings"

	"remit/polarion/richtext/markup"
)

// A piece is a leaf of the HTML, or part of one, and the frame that it is in.
type piece struct {
	kind  pieceKind
	raw   string
	in    *frame
	text  string // of text or a space: what it reads as
	marks marks  // what the Markdown shows, which can be less than in.marks
	atom  *atom
	block *block
}

type pieceKind int

const (
	blankPiece pieceKind = iota // it shows nothing, but has bytes to keep
	spacePiece
	breakPiece
	textPiece
	atomPiece // without raw if an agent wrote it: the writer finds the bytes
	blockPiece
)

func (p piece) visible() bool { return p.kind >= textPiece }

func (p piece) standsAlone() bool { return p.kind == blockPiece || p.kind == atomPiece && p.atom.block }

// content identifies p apart from its marks.
func (p piece) content() string {
	if p.kind == atomPiece {
		return "\x02" + p.atom.key + "\x02"
	}
	return p.text
}

// pieces appends the content of nodes, which are in the frame in, to list.
func (r *reader) pieces(list []piece, nodes []*markup.Node, in *frame) []piece {
	r.depth++
	defer func() { r.depth-- }()
	for _, n := range nodes {
		switch {
		case n.Kind == markup.Text:
			list = appendText(list, n.Raw, in)
		case n.Kind == markup.Stray:
			list = append(list, piece{raw: n.Raw, in: in})
		case n.Tag == "br" && in.marks.link != "": // or each line would repeat the address
			list = append(list, piece{kind: spacePiece, raw: n.Raw, in: in, text: " ", marks: in.marks})
		case n.Tag == "br":
			list = append(list, piece{kind: breakPiece, raw: n.Raw, in: in})
		case r.depth > maxDepth || !isFrame(n):
			list = append(list, r.element(n, in))
		case len(n.Children) == 0:
			list = append(list, piece{in: in.enter(n)})
		default:
			list = r.pieces(list, n.Children, in.enter(n))
		}
	}
	return list
}

func appendText(list []piece, raw string, in *frame) []piece {
	before, visible, after := cutSpace(raw)
	for _, part := range []string{before, visible, after} {
		if part != "" {
			list = append(list, textOrSpace(part, in, in.marks))
		}
	}
	return list
}

func textOrSpace(raw string, in *frame, m marks) piece {
	if text := printable(collapse(html.UnescapeString(raw))); text != "" {
		return piece{kind: textPiece, raw: raw, in: in, text: text, marks: m}
	}
	return piece{kind: spacePiece, raw: raw, in: in, text: " ", marks: m}
}

// element returns n, which is not a frame, as a block or else as an atom.
func (r *reader) element(n *markup.Node, in *frame) piece {
	if b := r.block(n); b != nil {
		b.node, b.in = n, in
		return piece{kind: blockPiece, in: in, block: b}
	}
	p := piece{kind: atomPiece, in: in, marks: in.marks}
	p.marks.code = false
	switch p.atom = namedAtom(n); {
	case r.fresh && n.Tag == atomTag:
		key, _ := hex.DecodeString(n.Attr("key")) // as marker wrote it
		p.atom = r.atoms[string(key)]
		return p
	case r.fresh: // all that is rendered can be read, unless it is too deep
		r.err = errTooDeep
		return piece{in: in}
	case p.atom == nil:
		p.atom = r.atoms.placeholder(n.Closed(), hint(n))
	}
	p.raw = p.atom.raw
	return p
}

var inlineFrames = strings.Fields("span a b strong i em u s strike del ins code tt font small big mark o:p")

// isFrame reports whether n adds nothing to its content but looks.
func isFrame(n *markup.Node) bool {
	m := marks{}.inside(n)
	switch {
	case n.Tag == "p":
		return !isMacro(n) && !m.struck
	case n.Tag == "div":
		return !isMacro(n) && !m.struck && !isWidget(n)
	case !slices.Contains(inlineFrames, n.Tag) || isWidget(n) || strings.HasPrefix(n.Attr("id"), "polarion"):
		return false
	case len(n.Children) == 0: // a target for links, or nothing
		return !hasID(n) && n.Attr("name") == "" && n.Attr("href") == ""
	case n.Attr("href") != "" && m.link == "":
		return false
	}
	// Marks do not reach into blocks, and these two are too much to lose.
	return m.link == "" && !m.struck || !n.Contains((*markup.Node).IsBlock)
}

func isMacro(n *markup.Node) bool { return strings.HasPrefix(n.Attr("id"), macroPrefix) }

func isWidget(n *markup.Node) bool { return strings.Contains(n.Attr("class"), "polarion-") }
