package richtext

import (
	"cmp"
	"strings"

	"remit/polarion/richtext/markup"
)

const macroPrefix = "polarion_wiki macro name="

var (
	hintSeparators = map[string]string{"td": "| ", "th": "| ", "tr": "// ", "li": "• "}
	tagNames       = map[string]string{
		"a": "link", "br": "line break", "img": "image", "ol": "list", "ul": "list", "p": "paragraph",
		"pre": "code", "sub": "subscript", "sup": "superscript", "td": "cell", "th": "cell",
	}
)

// hint says what n is and what it holds, for a placeholder.
func hint(n *markup.Node) string {
	content := plain([]*markup.Node{n}, true)
	switch {
	case n.Kind != markup.Element:
		content = n.Raw
	case n.Tag == "img" && strings.HasPrefix(content, "data:"):
		content = cmp.Or(n.Attr("alt"), n.Attr("title"))
	case content == "":
		_, content, _ = strings.Cut(n.Attr("id"), ";params=id=")
	}
	if isSpace(content) {
		return describe(n)
	}
	return describe(n) + ": " + content
}

func describe(n *markup.Node) string {
	class := n.Attr("class")
	switch macro, isMacro := strings.CutPrefix(n.Attr("id"), macroPrefix); {
	case n.Kind != markup.Element:
		return "hidden markup"
	case isMacro:
		name, _, _ := strings.Cut(macro, ";")
		return name
	case isCommentAnchor(n):
		return "comment anchor"
	case isFormula(n):
		return "formula"
	case n.Attr("data-type") == "crossReference":
		return "cross reference"
	case strings.Contains(class, "polarion-rte-link"):
		return "reference"
	case strings.Contains(class, "polarion-rte-caption"):
		return "caption number"
	case strings.Contains(class, "polarion-dle-wiki-block"):
		return "wiki block"
	case (marks{}).inside(n).struck:
		return "struck out"
	}
	return cmp.Or(tagNames[n.Tag], n.Tag)
}
