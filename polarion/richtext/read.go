package richtext

import (
	"html"
	"slices"
	"strconv"
	"strings"

	"remit/polarion/richtext/markup"
)

// A reader turns HTML into blocks.
type reader struct {
	atoms   atomSet
	fresh   bool            // the HTML was rendered from an agent's Markdown, not stored
	checked map[string]bool // whether the Markdown of a line reads back
	depth   int
	err     error // only if fresh
}

// readStored reads HTML from Polarion, and collects its atoms.
func readStored(src string) (*block, atomSet) {
	nodes := markup.Parse(src)
	r := reader{atoms: atomSet{}, checked: map[string]bool{}}
	// Those inside a placeholder count too: an agent may write its content anew.
	for n := range markup.All(nodes...) {
		if a := namedAtom(n); a != nil && r.atoms[a.key] == nil {
			r.atoms[a.key] = a
		}
	}
	return r.flow(rootBlock, nodes), r.atoms
}

// readMarkdown reads what an agent wrote, which may name atoms.
func readMarkdown(markdown string, atoms atomSet) (*block, error) {
	rendered, err := render(markdown, atoms)
	if err != nil {
		return nil, err
	}
	nodes := markup.Parse(rendered)
	applyHouseStyle(nodes)
	r := reader{atoms: atoms, fresh: true}
	root := r.flow(rootBlock, nodes)
	return root, r.err
}

// block returns n as a block, or nil if Markdown cannot say it.
func (r *reader) block(n *markup.Node) *block {
	if r.depth > maxDepth || isMacro(n) && n.Tag != "table" {
		return nil
	}
	switch kind := blockKind(n.Tag); kind {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return r.oneLine(kind, n)
	case "blockquote":
		return r.flow(kind, n.Children)
	case "ul", "ol":
		return r.list(n)
	case "table":
		return r.table(n)
	case "pre":
		return codeBlock(n)
	case "hr":
		return (&block{kind: kind}).keyed()
	}
	return nil
}

// members returns the block whose children are those of n, each made by read,
// or nil if n holds anything but elements with one of tags.
func (r *reader) members(n *markup.Node, read func(*markup.Node) *block, tags ...string) *block {
	for _, child := range n.Children {
		if !isFiller(child) && !slices.Contains(tags, child.Tag) {
			return nil
		}
	}
	parent, in := &block{kind: blockKind(n.Tag)}, &frame{}
	for _, child := range n.Children {
		if isFiller(child) {
			parent.tail = append(parent.tail, r.hidden([]piece{{raw: child.Closed(), in: in}})...)
			continue
		}
		b := read(child)
		b.node, b.in, b.gap, parent.tail = child, in, parent.tail, nil
		parent.children = append(parent.children, b)
	}
	if len(parent.children) == 0 {
		return nil
	}
	return parent.keyed()
}

// isFiller reports whether n can be passed over between items, rows or cells.
func isFiller(n *markup.Node) bool {
	return n.Kind == markup.Text && isSpace(n.Raw) || n.Kind == markup.Stray || n.Kind == markup.Comment ||
		n.Tag == "colgroup" || n.Tag == "col"
}

func (r *reader) list(n *markup.Node) *block {
	b := r.members(n, func(item *markup.Node) *block { return r.flow("li", item.Children) }, "li")
	if b != nil && n.Tag == "ol" {
		b.start = 1
		if start, err := strconv.ParseUint(n.Attr("start"), 10, 24); err == nil {
			b.start = int(start)
		}
		b.key = strconv.Itoa(b.start) + b.key
	}
	return b
}

// oneLine returns a heading or a cell, which Markdown writes on one line. Line
// breaks in it become placeholders; if it holds blocks, all of it does.
func (r *reader) oneLine(kind blockKind, n *markup.Node) *block {
	b := &block{kind: kind}
	pieces := r.pieces(nil, n.Children, &frame{})
	start := slices.IndexFunc(pieces, piece.visible)
	if start < 0 {
		b.tail, b.lines = r.hidden(pieces), []*line{{}}
		return b.keyed()
	}
	end := len(pieces)
	for !pieces[end-1].visible() {
		end--
	}
	content := pieces[start:end]
	if slices.ContainsFunc(content, func(p piece) bool { return p.kind == blockPiece || p.in.box() != content[0].in.box() }) {
		inner := strings.TrimSuffix(n.Closed()[len(n.Start):], n.EndTag())
		a := r.atoms.placeholder(inner, "content: "+plain(n.Children, hintSeparators))
		content = []piece{{kind: atomPiece, raw: a.raw, in: &frame{}, atom: a}}
	} else {
		b.head, b.tail = r.hidden(pieces[:start]), r.hidden(pieces[end:])
	}
	for i, p := range content {
		if p.kind == breakPiece {
			content[i].kind, content[i].atom = atomPiece, r.atoms.placeholder(p.raw, tagNames["br"])
		}
	}
	b.lines = []*line{r.newLine(piece{}, content)}
	return b.keyed()
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// codeBlock returns nil if n holds more than text.
func codeBlock(n *markup.Node) *block {
	var code strings.Builder
	for child := range markup.All(n.Children...) {
		switch {
		case child.Kind == markup.Text:
			code.WriteString(html.UnescapeString(child.Raw))
		case child.Tag == "br":
			code.WriteByte('\n')
		case child.Tag != "code" && child.Tag != "span" || (marks{}).inside(child).struck || !isFrame(child):
			return nil
		}
	}
	return (&block{kind: "pre", code: strings.Trim(printable(newlines.Replace(code.String())), "\n")}).keyed()
}
