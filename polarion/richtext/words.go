package richtext

import (
	"html"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var entity = regexp.MustCompile(`^&#?\w{1,32};`)

// words splits the bytes of a text node into the units that an edit keeps or
// replaces: words, entities, and single characters of any other sort, which
// includes the scripts that are written without spaces.
func words(raw string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := raw; rest != ""; {
			n := wordLength(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func wordLength(s string) int {
	if s[0] == '&' {
		return max(1, len(entity.FindString(s)))
	}
	if n := len(s) - len(strings.TrimLeftFunc(s, inWord)); n > 0 {
		return n
	}
	_, n := utf8.DecodeRuneInString(s)
	return n
}

func inWord(r rune) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !isUnspaced(r) }

// isUnspaced reports whether r is of a script in which a word need not end in a space.
func isUnspaced(r rune) bool {
	return r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// cutSpace splits the bytes of a text node around its visible part.
func cutSpace(raw string) (before, visible, after string) {
	var start, end, pos int
	for word := range words(raw) {
		if !isSpace(word) {
			if end == 0 {
				start = pos
			}
			end = pos + len(word)
		}
		pos += len(word)
	}
	return raw[:start], raw[start:end], raw[end:]
}

func isSpace(raw string) bool { return strings.TrimSpace(html.UnescapeString(raw)) == "" }

// collapse turns each run of white space into one space, and trims the ends.
func collapse(s string) string { return strings.Join(strings.Fields(s), " ") }

// printable replaces the characters that XML, and so Polarion, cannot hold.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if forbidden(r) {
			return utf8.RuneError
		}
		return r
	}, s)
}

func forbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}
