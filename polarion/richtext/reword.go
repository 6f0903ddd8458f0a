package richtext

import (
	"html"
	"slices"
)

// A token is a word, a space or an atom, followed by whatever does not show.
type token []piece

// words merges a changed line. Words that are still there keep their bytes and
// frames, and new words take the frames of their neighbours, or else base.
func (m *merger) words(before, after []piece, base *frame) []piece {
	merged, old := tokens(before)
	_, written := tokens(after)
	numbers := map[reading]rune{}
	done := 0
	for _, d := range diff(number(old, numbers), number(written, numbers)) {
		merged = append(merged, slices.Concat(old[done:d.Start]...)...)
		m.drop(slices.Concat(old[d.Start:d.End]...))
		models := neighbours(old, d.Start, d.End)
		for _, t := range written[d.ReplStart:d.ReplEnd] {
			p := t[0]
			p.in = frameFor(p, models, base)
			merged = append(merged, p)
		}
		done = d.End
	}
	return append(merged, slices.Concat(old[done:]...)...)
}

// tokens splits a line into what precedes its first word, and its tokens.
func tokens(pieces []piece) (lead []piece, list []token) {
	add := func(p piece) {
		switch last := len(list) - 1; {
		case p.kind == blankPiece && last < 0:
			lead = append(lead, p)
		case p.kind == blankPiece, p.kind == spacePiece && last >= 0 && list[last][0].kind == spacePiece:
			list[last] = append(list[last], p)
		default:
			list = append(list, token{p})
		}
	}
	for _, p := range pieces {
		if p.kind != textPiece {
			add(p)
			continue
		}
		for word := range words(p.raw) {
			if word == "<" || word == "&" { // harmless where it was, but not before a new word
				word = html.EscapeString(word)
			}
			add(textOrSpace(word, p.in, p.marks))
		}
	}
	return lead, list
}

// A reading is what Markdown shows of a token.
type reading struct {
	content string
	marks   marks
}

// number gives tokens that read the same one number, which is what diff compares.
func number(list []token, numbers map[reading]rune) []rune {
	out := make([]rune, len(list))
	for i, t := range list {
		r := reading{t[0].content(), t[0].marks}
		if numbers[r] == 0 {
			numbers[r] = rune(len(numbers) + 1)
		}
		out[i] = numbers[r]
	}
	return out
}

// neighbours returns the pieces whose looks suit what replaces old[start:end],
// best first: the first that it replaces, then the plainer of those beside it.
func neighbours(old []token, start, end int) []piece {
	var list []piece
	if start > 0 {
		list = append(list, old[start-1][0])
	}
	if end < len(old) {
		list = append(list, old[end][0])
	}
	slices.SortStableFunc(list, func(a, b piece) int { return len(a.in.path) - len(b.in.path) })
	if start < end {
		list = slices.Insert(list, 0, old[start][0])
	}
	return list
}

func frameFor(p piece, models []piece, base *frame) *frame {
	for _, model := range models {
		// A space can look plain and be the end of a bold run.
		if model.marks == p.marks && (model.kind == textPiece || model.in.marks == p.marks) {
			return model.in
		}
	}
	if len(models) > 0 {
		base = models[0].in.unmarked()
	}
	return p.in.within(base)
}
