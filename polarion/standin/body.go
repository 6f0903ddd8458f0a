package standin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

const (
	macroPrefix = "polarion_wiki macro name="
	itemMacro   = "module-workitem"
)

// blockTags are the elements that need an id at the top of a body.
var blockTags = map[string]bool{"p": true, "ul": true, "ol": true, "table": true, "div": true, "blockquote": true, "pre": true}

// A body is a document's HTML, cut into its top-level nodes with no byte lost.
type body []node

type node struct {
	HTML string
	Tag  string `json:",omitempty"`
	// ID is the part's id. What has none, such as white space, is not a part.
	ID       string `json:",omitempty"`
	Type     string `json:",omitempty"`
	Item     string `json:",omitempty"` // without its project
	Project  string `json:",omitempty"` // of Item, if it is not the document's
	Level    int    `json:",omitzero"`
	Layout   int    `json:",omitzero"`
	External bool   `json:",omitzero"`
	Unclosed bool   `json:",omitzero"`
}

func (b body) String() string {
	var s strings.Builder
	for _, n := range b {
		s.WriteString(n.HTML)
	}
	return s.String()
}

// readable reports whether the real server could list the parts.
func (b body) readable() bool {
	return !slices.ContainsFunc(b, func(n node) bool { return n.Unclosed || n.ID == "" && blockTags[n.Tag] })
}

// parseBody accepts anything: bad markup is saved, and breaks later reads.
func parseBody(markup string) body {
	var b body
	z := html.NewTokenizer(strings.NewReader(markup))
	start, end, depth := 0, 0, 0
	var open html.Token
	for z.Next() != html.ErrorToken {
		end += len(z.Raw())
		t := z.Token()
		if depth == 0 {
			open = t
		}
		switch {
		case t.Data != open.Data || !blockTags[t.Data] && headingLevel(t.Data) == 0:
		case t.Type == html.StartTagToken:
			depth++
		case t.Type == html.EndTagToken && depth > 0:
			depth--
		}
		if depth == 0 {
			b, start = append(b, newNode(open, markup[start:end])), end
		}
	}
	if start < len(markup) {
		b = append(b, node{HTML: markup[start:], Unclosed: true})
	}
	return b
}

// headingLevel returns 2 for h2, and 0 for what is not a heading.
func headingLevel(tag string) int {
	if len(tag) == 2 && tag[0] == 'h' && tag[1] >= '1' && tag[1] <= '6' {
		return int(tag[1] - '0')
	}
	return 0
}

func attr(t html.Token, name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func newNode(open html.Token, markup string) node {
	if open.Type != html.StartTagToken && open.Type != html.SelfClosingTagToken {
		return node{HTML: markup}
	}
	n := node{HTML: markup, Tag: open.Data, Type: "normal", Level: headingLevel(open.Data)}
	if n.Tag == "table" {
		n.Type = "table"
	}
	id := attr(open, "id")
	if macro, ok := strings.CutPrefix(id, macroPrefix); ok {
		n.readMacro(macro)
	} else if blockTags[n.Tag] {
		n.ID = id
	}
	return n
}

// readMacro reads an id such as "module-workitem;params=id=PU-1|layout=0".
// Like the real server, it types a table of figures and a page break "normal".
func (n *node) readMacro(macro string) {
	name, list, _ := strings.Cut(macro, ";params=")
	params := map[string]string{}
	for param := range strings.SplitSeq(list, "|") {
		key, value, _ := strings.Cut(param, "=")
		params[key] = value
	}
	switch name {
	case itemMacro:
		n.Item, n.Project, n.External = params["id"], params["project"], params["external"] == "true"
		n.Layout, _ = strconv.Atoi(params["layout"])
		if n.Type = headingType; n.Level == 0 {
			n.Type = "workitem"
			n.Level, _ = strconv.Atoi(params["level"])
		}
		n.ID = n.Type + "_" + n.Item
	case "toc":
		n.Type, n.ID = name, name
	case "table", "tof", "page_break", "pagebreak":
		n.ID = strings.ReplaceAll(name, "_", "") + "_" + cmp.Or(params["uid"], "0")
	default:
		n.Type, n.ID = "wikiblock", "wikiblock_"+cmp.Or(params["uid"], "0")
	}
}

// macroNode returns an empty element that stands for a macro.
func macroNode(tag, name string, params ...string) node {
	id := macroPrefix + name
	if len(params) > 0 {
		id += ";params=" + strings.Join(params, "|")
	}
	return parseBody(fmt.Sprintf(`<%s id="%s"></%[1]s>`, tag, html.EscapeString(id)))[0]
}
