package roster

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"remit/gateway/plain"

	"go.yaml.in/yaml/v3"
)

// maxShown is how many characters of one value a message or a change shows.
const maxShown = 160

func clip(s string) string { return plain.Shorten(s, maxShown) }

func quote(s string) string { return strconv.Quote(clip(s)) }

// word quotes s only if it could be misread, or could disturb a terminal.
func word(s string) string {
	special := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(` ",[]{}`, r) }
	if s == "" || strings.ContainsFunc(s, special) {
		return strconv.Quote(s)
	}
	return s
}

// choices ends a message about a word that is not one of those allowed.
func choices(got string, allowed []string) string {
	list := "(allowed: " + strings.Join(allowed, ", ") + ")"
	best := plain.Nearest(got, allowed)
	if best == "" {
		return " " + list
	}
	return fmt.Sprintf("; did you mean %q? %s", best, list)
}

// show writes a value on one line. It is empty for a value that is not set.
func show(v reflect.Value) string {
	if !v.IsValid() {
		return ""
	}
	return oneLine(encode(v))
}

// oneLine clips the members of a map one by one, so that a long one cannot hide the rest.
func oneLine(n *yaml.Node) string {
	var parts []string
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, oneLine(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for key, value := range pairs(n) {
			parts = append(parts, word(key.Value)+": "+clip(oneLine(value)))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return word(n.Value)
}

// contrast shows two values. Where they are long, it starts near their first difference.
func contrast(a, b reflect.Value) (string, string) {
	x, y := show(a), show(b)
	switch {
	case hasMembers(a) || hasMembers(b):
		return x, y
	case clip(x) == x && clip(y) == y:
		return x, y
	}
	const lead = 20
	xs, ys := []rune(x), []rune(y)
	same := 0
	for same < min(len(xs), len(ys)) && xs[same] == ys[same] {
		same++
	}
	if same > lead {
		x, y = "…"+string(xs[same-lead:]), "…"+string(ys[same-lead:])
	}
	return clip(x), clip(y)
}
