package check

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"remit/gateway/policy"
)

// How many characters are shown of a value, and of a sentence that may quote one.
const (
	maxValue    = 200
	maxSentence = 600
)

// plain makes text that may come from an agent's arguments safe for a terminal:
// one line, with nothing that moves the cursor or reorders what follows.
func plain(s string, limit int) string {
	var b strings.Builder
	for _, r := range s {
		switch limit--; {
		case limit < 0:
			return b.String() + "…"
		case unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// oneLine joins the lines of source code or of a description.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// suggest ends a message about a word that is none of names.
func suggest(word string, names []string) string {
	if near := policy.Nearest(word, names); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// oneOf is like suggest, for names that are few enough to list.
func oneOf(word string, names []string) string {
	if near := suggest(word, names); near != "" {
		return near
	}
	return "; it can be " + strings.Join(names, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
