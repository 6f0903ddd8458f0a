package check

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

type yamlMember struct{ key, value *yaml.Node }

// membersOf returns a map's members, merged ones (<<) included, or a list's
// items with their indexes as keys.
func membersOf(n *yaml.Node) []yamlMember {
	if n == nil {
		return nil
	}
	var members, merged []yamlMember
	if n = unalias(n); n.Kind == yaml.SequenceNode {
		for i, item := range n.Content {
			members = append(members, yamlMember{&yaml.Node{Value: strconv.Itoa(i), Line: item.Line}, item})
		}
		return members
	}
	for pair := range slices.Chunk(n.Content, 2) {
		switch key, value := unalias(pair[0]), pair[1]; {
		case key.ShortTag() != "!!merge":
			members = append(members, yamlMember{key, value})
		case value.Kind == yaml.SequenceNode:
			for _, source := range value.Content {
				merged = append(merged, membersOf(source)...)
			}
		default:
			merged = membersOf(value)
		}
	}
	for _, m := range merged {
		if !slices.ContainsFunc(members, func(own yamlMember) bool { return own.key.Value == m.key.Value }) {
			members = append(members, m)
		}
	}
	return members
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// toJSON writes a node as JSON, with each value on the line that it had.
// Numbers that JSON does not have, such as 007, become text and are listed.
func toJSON(n *yaml.Node) (text []byte, unclear []*yaml.Node) {
	w := jsonWriter{line: 1}
	w.value(n)
	return w.text, w.unclear
}

type jsonWriter struct {
	text    []byte
	line    int
	unclear []*yaml.Node
}

func (w *jsonWriter) moveTo(n *yaml.Node) {
	for ; w.line < n.Line; w.line++ {
		w.text = append(w.text, '\n')
	}
}

func (w *jsonWriter) write(s string) { w.text = append(w.text, s...) }

func (w *jsonWriter) quote(s string) {
	w.text, _ = jsontext.AppendQuote(w.text, s) // the YAML parser has checked the encoding
}

func (w *jsonWriter) value(n *yaml.Node) {
	w.moveTo(n)
	switch n = unalias(n); n.Kind {
	case yaml.MappingNode:
		w.collection(n, "{", "}")
	case yaml.SequenceNode:
		w.collection(n, "[", "]")
	default:
		w.scalar(n)
	}
}

func (w *jsonWriter) collection(n *yaml.Node, opening, closing string) {
	w.write(opening)
	for i, m := range membersOf(n) {
		if i > 0 {
			w.write(", ")
		}
		if n.Kind == yaml.MappingNode {
			w.moveTo(m.key)
			w.quote(m.key.Value)
			w.write(": ")
		}
		w.value(m.value)
	}
	w.write(closing)
}

func (w *jsonWriter) scalar(n *yaml.Node) {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		w.write("null")
	case tag == "!!bool":
		w.write(strings.ToLower(n.Value))
	case isNumber(n):
		w.write(n.Value)
	case tag == "!!int" || tag == "!!float":
		w.unclear = append(w.unclear, n)
		fallthrough
	default:
		w.quote(n.Value)
	}
}

// isNumber goes by the spelling, since YAML gives up on numbers past 64 bits.
func isNumber(n *yaml.Node) bool {
	value := jsontext.Value(n.Value)
	return n.Style == 0 && value.Kind() == '0' && value.IsValid()
}
