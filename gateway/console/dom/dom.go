// Package dom reads and edits parsed HTML.
package dom

import (
	"slices"

	"golang.org/x/net/html"
)

// All returns the elements below n that have one of the tags.
func All(n *html.Node, tags ...string) (found []*html.Node) {
	for d := range n.Descendants() {
		if d.Type == html.ElementNode && slices.Contains(tags, d.Data) {
			found = append(found, d)
		}
	}
	return found
}

// Closest returns the nearest element around n that has the tag, or nil.
func Closest(n *html.Node, tag string) *html.Node {
	for a := range n.Ancestors() {
		if a.Data == tag {
			return a
		}
	}
	return nil
}

// Has reports whether n has an attribute.
func Has(n *html.Node, key string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key })
}

// Get returns an attribute's value, or "".
func Get(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// Set gives n an attribute.
func Set(n *html.Node, key, value string) {
	Toggle(n, key, false)
	n.Attr = append(n.Attr, html.Attribute{Key: key, Val: value})
}

// Toggle adds or removes an attribute that has no value.
func Toggle(n *html.Node, key string, on bool) {
	if n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); on {
		n.Attr = append(n.Attr, html.Attribute{Key: key})
	}
}

// Text returns all the text in n.
func Text(n *html.Node) string {
	var text []byte
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text = append(text, d.Data...)
		}
	}
	return string(text)
}

// Choice returns what an option, a checkbox or a radio button sends when it is chosen.
func Choice(n *html.Node) string {
	switch {
	case Has(n, "value"):
		return Get(n, "value")
	case n.Data == "option":
		return Text(n)
	default:
		return "on"
	}
}

// Fill puts values in the controls, as a person would. Controls of one name take the values in turn.
func Fill(controls []*html.Node, values map[string][]string) {
	used := map[string]int{}
	for _, n := range controls {
		name, kind := Get(n, "name"), Get(n, "type")
		given := values[name]
		switch {
		case n.Data == "select":
			for _, option := range All(n, "option") {
				Toggle(option, "selected", slices.Contains(given, Choice(option)))
			}
		case kind == "checkbox" || kind == "radio":
			Toggle(n, "checked", slices.Contains(given, Choice(n)))
		case used[name] >= len(given):
		case n.Data == "textarea":
			n.FirstChild, n.LastChild = nil, nil
			n.AppendChild(&html.Node{Type: html.TextNode, Data: given[used[name]]})
			used[name]++
		default:
			Set(n, "value", given[used[name]])
			used[name]++
		}
	}
}
