package richtext

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remit/polarion/richtext/markup"
)

// A reader turns HTML into blocks.
type reader struct {
	atoms atomSet
	fresh bool // the HTML was rendered from an agent's Markdown, not stored
	depth int
	err   error // only if fresh
}

// readStored reads HTML from Polarion, and collects its atoms.
func readStored(src string) (*block, atomSet) {
	nodes := markup.Parse(src)
	r := reader{atoms: atomSet{}}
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

// members returns the block whose children are made from nodes by read, or nil
// if nodes hold anything but elements with one of tags.
func (r *reader) members(kind blockKind, nodes []*markup.Node, read func(*markup.Node) *block, tags ...string) *block {
	if slices.ContainsFunc(nodes, func(n *markup.Node) bool { return !isFiller(n) && !slices.Contains(tags, n.Tag) }) {
		return nil
	}
	parent, in := &block{kind: kind}, &frame{}
	for _, n := range nodes {
		if isFiller(n) {
			r.pass(parent, n, in)
		} else {
			parent.add(read(n), n, in)
		}
	}
	if len(parent.children) == 0 {
		return nil
	}
	return parent.keyed()
}

// pass keeps the bytes of filler, as the tail of parent until a child follows.
func (r *reader) pass(parent *block, filler *markup.Node, in *frame) {
	parent.tail = append(parent.tail, r.hidden([]piece{{raw: filler.Closed(), in: in}})...)
}

// add appends child, which was read from n.
func (b *block) add(child *block, n *markup.Node, in *frame) {
	child.node, child.in, child.gap = n, in, b.tail
	b.children, b.tail = append(b.children, child), nil
}

// isFiller reports whether n can be passed over between items, rows or cells.
func isFiller(n *markup.Node) bool {
	return n.Kind == markup.Text && isSpace(n.Raw) || n.Kind == markup.Stray || n.Kind == markup.Comment ||
		n.Tag == "colgroup" || n.Tag == "col"
}

func (r *reader) list(n *markup.Node) *block {
	item := func(li *markup.Node) *block { return r.flow("li", li.Children) }
	b := r.members(blockKind(n.Tag), nestSublists(n.Children), item, "li")
	if b != nil && n.Tag == "ol" {
		b.start = 1
		if start, err := strconv.Atoi(n.Attr("start")); err == nil && start >= 0 && start <= maxNumber {
			b.start = start
		}
		b.key = strconv.Itoa(b.start) + b.key
	}
	return b
}

// nestSublists gives each item the list that follows it, which is where
// Polarion's editor puts a sublist. The end tag moves only if the item is edited.
func nestSublists(nodes []*markup.Node) []*markup.Node {
	var nested []*markup.Node
	for len(nodes) > 0 {
		item, end := *nodes[0], 1
		for i := 1; item.Tag == "li" && i < len(nodes); i++ {
			if nodes[i].Tag == "ul" || nodes[i].Tag == "ol" {
				end = i + 1
			} else if !isFiller(nodes[i]) {
				break
			}
		}
		if end > 1 {
			item.Raw, item.Children = markup.Closed(nodes[:end]...), slices.Concat(item.Children, nodes[1:end])
		}
		nested, nodes = append(nested, &item), nodes[end:]
	}
	return nested
}

// oneLine returns a heading or a cell, which Markdown writes on one line. Line
// breaks in it become placeholders; if it holds blocks, all of it does.
func (r *reader) oneLine(kind blockKind, n *markup.Node) *block {
	b := &block{kind: kind}
	var content []piece
	nested := n.Contains(func(d *markup.Node) bool { return d != n && d.IsBlock() && d.Tag != "p" && d.Tag != "div" })
	if !nested {
		b.head, content, b.tail = cutHidden(r.pieces(nil, n.Children, &frame{}))
	}
	if nested || slices.ContainsFunc(content, func(p piece) bool { return p.in.box() != content[0].in.box() }) {
		a := r.atoms.placeholder(markup.Closed(n.Children...), "content: "+plain(n.Children, true))
		b.head, content, b.tail = nil, []piece{a.piece(&frame{})}, nil
	}
	for i, p := range content {
		if p.kind == breakPiece {
			content[i] = r.atoms.placeholder(p.raw, tagNames["br"]).piece(p.in)
		}
	}
	b.head, b.lines, b.tail = r.hidden(b.head), []*line{r.newLine(piece{}, content)}, r.hidden(b.tail)
	return b.keyed()
}

// cutHidden splits pieces around the part from the first visible one to the last.
func cutHidden(pieces []piece) (head, content, tail []piece) {
	end := len(pieces)
	for end > 0 && !pieces[end-1].visible() {
		end--
	}
	start := max(0, slices.IndexFunc(pieces, piece.visible))
	return pieces[:start], pieces[start:end], pieces[end:]
}

var (
	newlines  = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	blankLine = regexp.MustCompile(`(?m)^[ \t]+$`) // inside a list, Markdown cannot tell it from an empty one
)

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
	text := blankLine.ReplaceAllString(printable(newlines.Replace(code.String())), "")
	return (&block{kind: "pre", code: strings.Trim(text, "\n")}).keyed()
}
