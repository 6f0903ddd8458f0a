package richtext

import (
	"slices"
	"strings"

	"remit/polarion/richtext/markup"
)

// A block is a unit of Markdown's structure. It holds lines or other blocks.
type block struct {
	kind     blockKind
	key      string       // equal for blocks that read the same
	node     *markup.Node // nil for the root, a paragraph or a lone atom
	in       *frame
	lines    []*line
	children []*block
	code     string // of a code block
	start    int    // of a numbered list
	intact   bool   // node.Raw is still right

	gap       []piece // what does not show between the block before and this one
	continues bool    // it shared its box with the paragraph before, so gap holds the breaks between them
	head      []piece // what does not show in it, before its content
	tail      []piece // and after its content
}

// A blockKind is the tag of a block, or one of these.
type blockKind string

const (
	rootBlock      blockKind = "root"
	paragraphBlock blockKind = "paragraph"
	atomBlock      blockKind = "atom"
	headerBlock    blockKind = "header" // the first row of a table, if it has only th
	cellBlock      blockKind = "cell"
)

// keyed sets the key of b from its content, and returns b.
func (b *block) keyed() *block {
	var key strings.Builder
	key.WriteString("\x03" + string(b.kind) + "\x03" + b.code)
	for _, l := range b.lines {
		key.WriteString(l.key + "\n")
	}
	for _, child := range b.children {
		key.WriteString(child.key)
	}
	b.key = key.String() + "\x04"
	return b
}

// flow returns the block whose content is nodes: paragraphs and other blocks.
func (r *reader) flow(kind blockKind, nodes []*markup.Node) *block {
	parent := &block{kind: kind}
	rest := r.pieces(nil, nodes, &frame{})
	var previous *block
	for {
		start := slices.IndexFunc(rest, piece.visible)
		if start < 0 {
			parent.tail = previous.claimTail(r.hidden(rest))
			return parent.keyed()
		}
		b, length := r.nextBlock(rest[start:])
		b.continues = b.sharesBox(previous) && !r.fresh
		if b.gap = r.hidden(rest[:start]); !b.continues {
			b.gap = b.claimHead(previous.claimTail(b.gap))
		}
		parent.children = append(parent.children, b)
		previous, rest = b, rest[start+length:]
	}
}

// hidden returns pieces that do not show. Those of a stored text are kept;
// rendered Markdown has none worth keeping.
func (r *reader) hidden(pieces []piece) []piece {
	if r.fresh {
		return nil
	}
	return slices.Clip(pieces)
}

// nextBlock returns the block that pieces start with, and how many it takes.
func (r *reader) nextBlock(pieces []piece) (*block, int) {
	first := pieces[0]
	switch {
	case first.kind == blockPiece:
		return first.block, 1
	case first.standsAlone():
		if first.marks = (marks{}); r.fresh {
			first.in = &frame{} // out of the paragraph that Markdown put it in
		}
		b := &block{kind: atomBlock, in: first.in, lines: []*line{r.newLine(piece{}, []piece{first})}}
		return b.keyed(), 1
	}
	b := &block{kind: paragraphBlock, in: first.in.outer()}
	pieces = pieces[:paragraphLength(pieces)]
	lead, start := piece{}, 0
	for i, p := range pieces {
		if p.kind == breakPiece {
			b.lines = append(b.lines, r.newLine(lead, pieces[start:i]))
			lead, start = p, i+1
		}
	}
	b.lines = append(b.lines, r.newLine(lead, pieces[start:]))
	return b.keyed(), len(pieces)
}

// paragraphLength counts up to the last visible piece before an empty line, a
// block or the edge of a box.
func paragraphLength(pieces []piece) int {
	var length, breaks int
	for i, p := range pieces {
		if p.kind == breakPiece {
			breaks++
		}
		if breaks > 1 || p.standsAlone() || p.in.box() != pieces[0].in.box() {
			break
		}
		if p.visible() {
			length, breaks = i+1, 0
		}
	}
	return length
}

// sharesBox reports whether only line breaks can keep b apart from previous.
func (b *block) sharesBox(previous *block) bool {
	return previous != nil && previous.kind == paragraphBlock && b.kind == paragraphBlock && previous.in.box() == b.in.box()
}

// owns reports whether p is in the same p or div as b.
func (b *block) owns(p piece) bool {
	return b != nil && b.kind == paragraphBlock && b.in.box() != nil && p.in.box() == b.in.box()
}

// claimTail takes what belongs to b from the start of gap, and returns the rest.
func (b *block) claimTail(gap []piece) []piece {
	for len(gap) > 0 && b.owns(gap[0]) {
		b.tail, gap = append(b.tail, gap[0]), gap[1:]
	}
	return gap
}

// claimHead takes what belongs to b from the end of gap, and returns the rest.
func (b *block) claimHead(gap []piece) []piece {
	i := len(gap)
	for i > 0 && b.owns(gap[i-1]) {
		i--
	}
	if i < len(gap) {
		b.head = gap[i:]
	}
	return gap[:i]
}
