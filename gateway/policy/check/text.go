package check

import (
	"fmt"
	"strings"

	"remit/gateway/plain"
)

// How many characters are shown of a value, and of a sentence that may quote one.
const (
	maxValue    = 200
	maxSentence = 600
)

// excerpt makes text that may come from an agent's arguments short, and safe for a terminal.
func excerpt(s string, limit int) string { return plain.Line(plain.Shorten(s, limit)) }

// suggest ends a message about a word that is none of names.
func suggest(word string, names []string) string {
	if near := plain.Nearest(word, names); near != "" {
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
