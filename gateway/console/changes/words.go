package changes

import (
	"fmt"
	"html/template"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"

	"remit/gateway/console/frame"
)

// Sizes in bytes.
const (
	callRoom = 192 << 10 // of one call's texts on a page
	textRoom = 64 << 10  // of any one of them
	foldOver = 3000      // an unchanged stretch that is longer shows only its ends
	foldEnds = 600
)

// A room is how much of a call has been put on the page.
type room struct {
	used int
	cut  bool
}

// take returns as much of s as fits, and a mark for the rest.
func (r *room) take(s string) (_ string, rest template.HTML) {
	fits := runeStart(s, min(len(s), textRoom, max(callRoom-r.used, 0)))
	if r.used += fits; fits == len(s) {
		return s, ""
	}
	r.cut = true
	return s[:fits], omission("cut", "%d more bytes are not shown here", len(s)-fits)
}

func (r *room) text(s string) template.HTML {
	s, rest := r.take(s)
	return frame.Escape(s) + rest
}

func omission(class, format string, n int) template.HTML {
	return template.HTML(`<span class="omitted ` + class + `">` + fmt.Sprintf(format, n) + `</span>`)
}

// runeStart moves an offset back to the start of a character.
func runeStart(s string, i int) int {
	for i > 0 && i < len(s) && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

// words shows one text with the words that go and those that come. It compares
// lines first, so that a long text costs only as much as its changes.
func (r *room) words(before, after string) template.HTML {
	var b strings.Builder
	for _, lines := range compare(slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))) {
		stretches := []stretch{lines}
		if lines.old != "" && lines.new != "" && len(lines.old)+len(lines.new) <= 2*textRoom {
			stretches = compare(split(lines.old), split(lines.new))
		}
		for _, s := range stretches {
			b.WriteString(string(r.unchanged(s.same) + r.marked("del", s.old) + r.marked("ins", s.new)))
		}
	}
	return template.HTML(b.String())
}

func (r *room) marked(tag template.HTML, s string) template.HTML {
	if s == "" {
		return ""
	}
	shown := r.text(s)
	if strings.Trim(s, "\n") == "" { // which would show nothing
		shown = template.HTML(strings.ReplaceAll(string(shown), "\n", "¶\n"))
	}
	return "<" + tag + ">" + shown + "</" + tag + ">"
}

func (r *room) unchanged(s string) template.HTML {
	if len(s) <= foldOver {
		return r.text(s)
	}
	head, tail := runeStart(s, foldEnds), runeStart(s, len(s)-foldEnds)
	return r.text(s[:head]) + omission("folded", "%d unchanged characters", utf8.RuneCountInString(s[head:tail])) + r.text(s[tail:])
}

// A stretch is text that stays, or else text that goes and what takes its place.
type stretch struct{ same, old, new string }

// compare takes two changes with only a space between them as one, which reads better.
func compare(before, after []string) (stretches []stretch) {
	var diffs []lcs.Diff
	for _, d := range lcs.DiffLines(before, after) {
		if n := len(diffs) - 1; n >= 0 && d.Start == diffs[n].End+1 && before[diffs[n].End] == " " {
			diffs[n].End, diffs[n].ReplEnd = d.End, d.ReplEnd
		} else {
			diffs = append(diffs, d)
		}
	}
	at := 0
	for _, d := range diffs {
		stretches = append(stretches,
			stretch{same: strings.Join(before[at:d.Start], "")},
			stretch{old: strings.Join(before[d.Start:d.End], ""), new: strings.Join(after[d.ReplStart:d.ReplEnd], "")})
		at = d.End
	}
	return append(stretches, stretch{same: strings.Join(before[at:], "")})
}

// split returns the words of s, and each other character by itself. A number with a point in it is one word.
func split(s string) (tokens []string) {
	start, joins := 0, false
	for i, r := range s {
		decimal := (r == '.' || r == ',') && i > 0 && i+1 < len(s) && isDigit(s[i-1]) && isDigit(s[i+1])
		inWord := decimal || unicode.In(r, unicode.L, unicode.M, unicode.N) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		if i > 0 && (!inWord || !joins) {
			tokens, start = append(tokens, s[start:i]), i
		}
		joins = inWord
	}
	return append(tokens, s[start:])
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
