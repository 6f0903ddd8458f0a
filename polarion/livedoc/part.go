package livedoc

import (
	"strings"

	"remit/polarion/richtext"
	"remit/polarion/richtext/markup"
)

// Kind is the sort of a part.
type Kind string

// The kinds of part.
const (
	Heading Kind = "heading"
	Item    Kind = "item"
	Text    Kind = "text" // a paragraph, a list, a quotation or code
	Table   Kind = "table"
	Macro   Kind = "macro" // a table of contents or figures, a page break, a wiki block, or anything else
)

// A Part is a top-level node of a body.
type Part struct {
	ID       string // as the parts endpoint has it, such as heading_X-1 or polarion_416; "" if the node has none
	Kind     Kind
	Level    int    // of a heading, 1 to 6
	Item     string // the work item of a heading or an item
	Project  string // set if that item is another project's
	External bool   // a reference, not an item that lives in this document
	HTML     string // its exact bytes
}

const (
	macroPrefix = "polarion_wiki macro name="
	textPrefix  = "polarion_"
	itemMacro   = "module-workitem"
)

func (r run) part() Part {
	n := r[0]
	if !n.IsBlock() {
		return Part{Kind: Text, HTML: markup.Raw(r...)}
	}
	p := Part{ID: partID(n), Kind: kindOf(n), Level: n.HeadingLevel(), HTML: n.Raw}
	if name, params := macro(n); name == itemMacro {
		p.Item, p.Project, p.External = params["id"], params["project"], params["external"] == "true"
	}
	return p
}

func kindOf(n *markup.Node) Kind {
	switch name, _ := macro(n); {
	case n.HeadingLevel() > 0:
		return Heading
	case name == itemMacro:
		return Item
	case n.Tag == "table":
		return Table
	case name != "" || isWikiBlock(n):
		return Macro
	}
	switch n.Tag {
	case "p", "ul", "ol", "blockquote", "pre":
		return Text
	}
	return Macro
}

func partID(n *markup.Node) string {
	name, params := macro(n)
	number, numbered := strings.CutPrefix(n.Attr("id"), textPrefix)
	switch {
	case name == "" && numbered && isWikiBlock(n):
		return "wikiblock_" + number
	case name == "":
		return n.Attr("id")
	case name == itemMacro && n.HeadingLevel() > 0:
		return "heading_" + params["id"]
	case name == itemMacro:
		return "workitem_" + params["id"]
	}
	name = strings.ReplaceAll(name, "_", "")
	if uid := params["uid"]; uid != "" {
		return name + "_" + uid
	}
	return name
}

func isWikiBlock(n *markup.Node) bool {
	return strings.Contains(n.Attr("class"), "polarion-dle-wiki-block")
}

// macro reads an id such as "polarion_wiki macro name=table;params=uid=21|width=50%".
func macro(n *markup.Node) (name string, params map[string]string) {
	call, ok := strings.CutPrefix(n.Attr("id"), macroPrefix)
	if !ok {
		return "", nil
	}
	name, list, _ := strings.Cut(call, ";params=")
	params = map[string]string{}
	for param := range strings.SplitSeq(list, "|") {
		key, value, _ := strings.Cut(param, "=")
		params[key] = value
	}
	return name, params
}

func (p Part) nodes() run { return markup.Parse(p.HTML) }

// paragraph returns the element of p if it is a paragraph, or nil.
func (p Part) paragraph() *markup.Node {
	if p.Kind != Text {
		return nil
	}
	if n := p.nodes()[0]; n.Tag == "p" {
		return n
	}
	return nil
}

// isBlank reports whether p is text that shows nothing.
func (p Part) isBlank() bool {
	return p.Kind == Text && richtext.Markdown(richtext.WithoutCommentAnchors(p.HTML)) == ""
}
