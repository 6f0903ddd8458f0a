package richtext

import "slices"

// A merger builds the text that an agent wrote out of as much of the stored
// text as it can.
type merger struct {
	// dropped holds, by key, the bytes of atoms that are gone from their place.
	// They are the first choice for the same atom elsewhere.
	dropped map[string][]string
}

// block returns what to write for after, which is a version of before.
func (m *merger) block(before, after *block) *block {
	merged := *before
	switch {
	case before.key == after.key:
		merged.intact = true
	case before.kind == atomBlock || before.start != after.start:
		merged.node, merged.in = after.node, after.in
		fallthrough
	default:
		merged.code = after.code
		merged.lines = m.lines(before, after)
		merged.children = m.children(before, after)
	}
	return &merged
}

func (m *merger) children(before, after *block) []*block {
	p := pairChildren(before, after)
	merged := slices.Clone(after.children)
	for i, from := range p.origin {
		if from != unpaired {
			merged[i] = m.block(before.children[from], merged[i])
		} else if last := before.children; merged[i].kind == "tr" && last[len(last)-1].kind == "tr" {
			merged[i].in = last[len(last)-1].in // the same tbody
		}
	}
	for i, taken := range p.taken {
		if !taken {
			m.dropBlock(before.children[i])
		}
	}
	return merged
}

func pairChildren(before, after *block) *pairing {
	entries := func(parent *block) []entry {
		list := make([]entry, len(parent.children))
		for i, b := range parent.children {
			list[i] = entry{b.kind, b.key}
			if b.kind == cellBlock && len(before.children) == len(after.children) {
				list[i].key = "" // a cell's style belongs to its column
			}
		}
		return list
	}
	return pair(entries(before), entries(after))
}

func (m *merger) lines(before, after *block) []*line {
	p := pair(lineEntries(before), lineEntries(after))
	merged := make([]*line, len(after.lines))
	for i, from := range p.origin {
		l := line{}
		if from != unpaired {
			l = *before.lines[from]
		}
		if l.key != after.lines[i].key {
			l.pieces = m.words(l.pieces, after.lines[i].pieces, before.lineFrame())
		}
		merged[i] = &l
	}
	for i, taken := range p.taken {
		if !taken {
			m.drop(before.lines[i].pieces)
		}
	}
	return merged
}

func lineEntries(b *block) []entry {
	list := make([]entry, len(b.lines))
	for i, l := range b.lines {
		list[i].key = l.key
	}
	return list
}

// lineFrame returns the frame for a line of b that has no earlier version.
func (b *block) lineFrame() *frame {
	if b.kind == paragraphBlock {
		return b.in
	}
	return &frame{}
}

func (m *merger) dropBlock(b *block) {
	for _, l := range b.lines {
		m.drop(l.pieces)
	}
	for _, child := range b.children {
		m.dropBlock(child)
	}
}

func (m *merger) drop(pieces []piece) {
	for _, p := range pieces {
		if p.kind == atomPiece {
			m.dropped[p.atom.key] = append(m.dropped[p.atom.key], p.raw)
		}
	}
}
