// Package markup parses HTML into a tree that remembers its bytes, so that one
// part of a text can be replaced and the rest written back exactly as it was.
//
// A browser's parser repairs what it reads. This one only finds where elements
// end: it moves nothing, adds nothing and drops nothing.
package markup

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Kind is the sort of a node.
type Kind int

// The kinds of node.
const (
	Element Kind = iota
	Text
	Comment   // also a doctype or a processing instruction
	Stray     // an end tag that closes nothing
	Truncated // a tag or comment that the input ends in the middle of
)

// A Node is an element or a leaf. The Raw of an element is its Start, the Raw
// of each child, and its End.
type Node struct {
	Kind     Kind
	Tag      string // in lower case; empty unless Kind is Element
	Attrs    []html.Attribute
	Raw      string
	Start    string
	End      string // empty if the source has no end tag
	Children []*Node

	unclosed bool // it needs an end tag and has none
}

// Attr returns the decoded value of an attribute, or "".
func (n *Node) Attr(name string) string {
	for _, a := range n.Attrs {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// Inner returns the bytes between the tags of an element.
func (n *Node) Inner() string { return n.Raw[len(n.Start) : len(n.Raw)-len(n.End)] }

// IsBlock reports whether n is an element that cannot be inside a paragraph.
func (n *Node) IsBlock() bool { return blocks[n.Tag] }

// HeadingLevel returns 1 to 6 for a heading, and 0 for any other node.
func (n *Node) HeadingLevel() int { return headingLevel(n.Tag) }

// EndTag returns End, or the tag that is missing if n was left open.
func (n *Node) EndTag() string {
	if n.unclosed {
		return "</" + n.Tag + ">"
	}
	return n.End
}

// Closed returns Raw in a form that cannot swallow what is written after it:
// missing end tags are added and a truncated tag becomes text.
func (n *Node) Closed() string {
	var ends []string
	last := n
	for last.unclosed {
		ends = append(ends, last.EndTag())
		if len(last.Children) == 0 {
			break
		}
		last = last.Children[len(last.Children)-1]
	}
	raw := n.Raw
	if last.Kind == Truncated {
		raw = strings.TrimSuffix(raw, last.Raw) + html.EscapeString(last.Raw)
	}
	slices.Reverse(ends)
	return raw + strings.Join(ends, "")
}

// Raw returns the bytes of nodes.
func Raw(nodes ...*Node) string {
	var b strings.Builder
	for _, n := range nodes {
		b.WriteString(n.Raw)
	}
	return b.String()
}

// Closed is Raw with the last node closed.
func Closed(nodes ...*Node) string {
	if len(nodes) == 0 {
		return ""
	}
	return Raw(nodes[:len(nodes)-1]...) + nodes[len(nodes)-1].Closed()
}

// StartWithID returns the start tag with the given id, or with none for "".
func (n *Node) StartWithID(id string) string {
	var b strings.Builder
	b.WriteString("<" + n.Tag)
	if id != "" {
		b.WriteString(` id="` + html.EscapeString(id) + `"`)
	}
	isID := func(a html.Attribute) bool { return a.Key == "id" }
	if !slices.ContainsFunc(n.Attrs, isID) {
		return b.String() + n.Start[len("<")+len(n.Tag):]
	}
	for _, a := range n.Attrs {
		if !isID(a) {
			b.WriteString(" " + a.Key + `="` + html.EscapeString(a.Val) + `"`)
		}
	}
	if n.EndTag() == "" {
		b.WriteByte('/')
	}
	return b.String() + ">"
}

// Walk yields each node twice in document order: with true before its children
// and with false after them. It does not recurse, so any depth is safe.
func Walk(nodes ...*Node) iter.Seq2[*Node, bool] {
	type level struct {
		parent *Node
		rest   []*Node
	}
	return func(yield func(*Node, bool) bool) {
		for stack := []level{{rest: nodes}}; ; {
			top := &stack[len(stack)-1]
			if len(top.rest) == 0 {
				if top.parent == nil || !yield(top.parent, false) {
					return
				}
				stack = stack[:len(stack)-1]
				continue
			}
			n := top.rest[0]
			top.rest = top.rest[1:]
			if !yield(n, true) {
				return
			}
			stack = append(stack, level{n, n.Children})
		}
	}
}

// All yields nodes and their descendants in document order.
func All(nodes ...*Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for n, entering := range Walk(nodes...) {
			if entering && !yield(n) {
				return
			}
		}
	}
}

// Contains reports whether match holds for n or any of its descendants.
func (n *Node) Contains(match func(*Node) bool) bool {
	for d := range All(n) {
		if match(d) {
			return true
		}
	}
	return false
}
