package richtext

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// blockStart matches a line that would not be read as part of a paragraph.
var blockStart = regexp.MustCompile(`^(?:>|(?:[-+]|#+|\d+([.)]))(?: |$)|[-=:|][-=:| ]*$)`)

// markdown returns l as a line of a paragraph.
func (l *line) markdown() string {
	text := l.inline()
	match := blockStart.FindStringSubmatchIndex(text)
	if match == nil {
		return text
	}
	at := max(0, match[2]) // after a number, or else at the start
	return text[:at] + `\` + text[at:]
}

func (l *line) inline() string {
	shown := slices.DeleteFunc(slices.Clone(l.pieces), func(p piece) bool { return p.kind == blankPiece })
	var out string
	var parts []string
	for _, run := range runs(shown, func(p piece) string { return p.marks.link }) {
		text := emphasise(run, emphases)
		if link := run[0].marks.link; link != "" {
			text = showLink(text, link)
			if before, ok := strings.CutSuffix(out, "!"); ok { // or it would be an image
				out = before + `\!`
			}
		}
		parts, out = append(parts, out), text
	}
	return strings.Join(append(parts, out), "")
}

var destinationEscapes = strings.NewReplacer("(", `\(`, ")", `\)`)

func showLink(text, link string) string {
	if text == escape(link, true) {
		return "<" + link + ">"
	}
	return "[" + text + "](" + destinationEscapes.Replace(link) + ")"
}

type emphasis struct {
	delimiter string
	on        func(piece) bool
}

// emphases are in the order in which they nest.
var emphases = []emphasis{
	{"~~", func(p piece) bool { return p.marks.struck }},
	{"**", func(p piece) bool { return p.marks.bold }},
	{"*", func(p piece) bool { return p.marks.italic }},
}

func emphasise(pieces []piece, kinds []emphasis) string {
	if len(kinds) == 0 {
		return showText(pieces)
	}
	var b strings.Builder
	for _, run := range runs(pieces, kinds[0].on) {
		text := emphasise(run, kinds[1:])
		if kinds[0].on(run[0]) {
			text = kinds[0].delimiter + text + kinds[0].delimiter
		}
		b.WriteString(text)
	}
	return b.String()
}

// showText shows pieces that differ in no mark but code.
func showText(pieces []piece) string {
	var b strings.Builder
	for _, run := range runs(pieces, func(p piece) [2]bool { return [2]bool{p.kind == atomPiece, p.marks.code} }) {
		var text strings.Builder
		for _, p := range run {
			if p.kind == atomPiece {
				b.WriteString(p.atom.markdown)
			}
			text.WriteString(p.text)
		}
		if run[0].marks.code {
			b.WriteString(codeSpan(text.String()))
		} else {
			b.WriteString(escape(text.String(), run[0].marks.link != ""))
		}
	}
	return b.String()
}

// runs splits pieces wherever their key changes.
func runs[K comparable](pieces []piece, key func(piece) K) [][]piece {
	var all [][]piece
	start := 0
	for i := range pieces {
		if i+1 == len(pieces) || key(pieces[i+1]) != key(pieces[start]) {
			all, start = append(all, pieces[start:i+1]), i+1
		}
	}
	return all
}

func codeSpan(code string) string {
	n := longestBackticks(code)
	if n > 0 {
		code = " " + code + " "
	}
	fence := strings.Repeat("`", n+1)
	return fence + code + fence
}

func longestBackticks(s string) int {
	var longest, run int
	for _, c := range []byte(s) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// escape puts a backslash before each character of text that could be taken
// for inline Markdown, and before few others.
func escape(text string, inBrackets bool) string {
	var b strings.Builder
	for i := range len(text) {
		if isSyntax(text, i) || inBrackets && text[i] == ']' {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

func isSyntax(text string, i int) bool {
	rest := text[i+1:]
	switch text[i] {
	case '\\', '*', '`', '[':
		return true
	case '~':
		return i == 0 || rest == "" || rest[0] == '~' || text[i-1] == '~'
	case '_':
		before, _ := utf8.DecodeLastRuneInString(text[:i])
		after, _ := utf8.DecodeRuneInString(rest)
		return !inWord(before) || !inWord(after)
	case '&':
		return entity.MatchString(text[i:])
	case '{':
		return strings.HasPrefix(text[i:], placeholderOpen)
	case '<': // raw HTML is text anyway, so only an address matters
		end := strings.IndexAny(rest, " <>")
		return end < 0 && rest != "" || end > 0 && strings.ContainsAny(rest[:end], ":@")
	}
	return false
}
