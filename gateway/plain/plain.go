// Package plain keeps text from agents, tools and rules harmless and honest on
// a terminal, and helps people past their typing slips.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/agnivade/levenshtein"
)

// Line returns s on one line, with every character that would move the cursor,
// reorder the text or not show at all written as an escape.
func Line(s string) string { return escape(s, "", goEscape) }

// Text is Line for text that keeps its lines and tabs.
func Text(s string) string { return escape(s, "\n\t", goEscape) }

// JSON is Text for JSON, which stays valid and means the same.
func JSON(s string) string {
	// A carriage return is white space to JSON, but would let one member print over another.
	return escape(strings.ReplaceAll(s, "\r", " "), "\n\t", jsonEscape)
}

func escape(s, keep string, spell func(rune) string) string {
	hidden := func(r rune) bool { return !visible(r) && !strings.ContainsRune(keep, r) }
	if !strings.ContainsFunc(s, hidden) {
		return strings.ToValidUTF8(s, "\uFFFD")
	}
	var b strings.Builder
	for _, r := range s {
		if hidden(r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// visible also rules out the fillers and selectors that count as printable but show nothing.
func visible(r rune) bool {
	return unicode.IsPrint(r) && (r < 0x300 || !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point))
}

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

func jsonEscape(r rune) (escaped string) {
	for _, unit := range utf16.AppendRune(nil, r) {
		escaped += fmt.Sprintf(`\u%04x`, unit)
	}
	return escaped
}

// Collapse puts s on one line, with single spaces between its words. It escapes nothing.
func Collapse(s string) string { return strings.Join(strings.Fields(s), " ") }

// Shorten cuts s after limit characters, and marks the cut.
func Shorten(s string, limit int) string {
	for i := range s {
		if limit--; limit < 0 {
			return s[:i] + "…"
		}
	}
	return s
}

// Nearest returns the name that word is most likely a misspelling of, or "".
func Nearest(word string, names []string) string {
	word = strings.ToLower(Shorten(word, 200))
	nearest, least := "", 3 // further off than this is another word, not a slip
	for _, name := range names {
		folded := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(word, folded)
		if len(word) > 3 && strings.HasPrefix(folded, word) {
			distance = min(distance, 2)
		}
		if distance < min(least, len(name)) {
			nearest, least = name, distance
		}
	}
	return nearest
}

// Count returns n with its noun, as in "1 rule" and "2 rules".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
