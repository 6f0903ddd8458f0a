package markup

import (
	"strings"

	"golang.org/x/net/html"
)

var (
	voids  = set("area base br col embed hr img input link meta param source track wbr")
	blocks = set(`address article aside blockquote caption center dd details div dl dt fieldset figcaption figure
		footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section table tbody td tfoot th thead tr ul`)

	// families holds the elements that end one another, under one name each.
	families = map[string]string{
		"th": "td", "thead": "tbody", "tfoot": "tbody", "ol": "ul",
		"h2": "h1", "h3": "h1", "h4": "h1", "h5": "h1", "h6": "h1",
	}
)

func set(names string) map[string]bool {
	s := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		s[name] = true
	}
	return s
}

func family(tag string) string {
	if name, ok := families[tag]; ok {
		return name
	}
	return tag
}

func headingLevel(tag string) int {
	if family(tag) != "h1" {
		return 0
	}
	return int(tag[1] - '0')
}

// Parse returns the top-level nodes of src. Their Raw fields add up to src,
// however malformed it is. It takes linear time.
func Parse(src string) []*Node {
	root := &Node{}
	p := parser{src: src, open: []opened{{node: root}}, depths: map[string][]int{}}
	z := html.NewTokenizer(strings.NewReader(src))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		raw := src[p.pos : p.pos+len(z.Raw())]
		p.token(z, kind, raw)
		p.pos += len(raw)
	}
	if p.pos < len(src) {
		p.add(&Node{Kind: Truncated, Raw: src[p.pos:]})
		p.pos = len(src)
	}
	p.closeFrom(1)
	return root.Children
}

type parser struct {
	src    string
	pos    int              // where the current token starts
	open   []opened         // outermost first, from a root that is never closed
	depths map[string][]int // the indexes into open of each family, so that nothing searches it
}

type opened struct {
	node *Node
	pos  int
}

func (p *parser) token(z *html.Tokenizer, kind html.TokenType, raw string) {
	switch kind {
	case html.TextToken:
		if raw == "</" {
			p.add(&Node{Kind: Truncated, Raw: raw})
		} else {
			p.add(&Node{Kind: Text, Raw: raw})
		}
	case html.StartTagToken, html.SelfClosingTagToken:
		t := z.Token()
		empty := kind == html.SelfClosingTagToken || voids[t.Data]
		if empty || t.Data == "plaintext" {
			z.NextIsNotRawText()
		}
		p.start(&Node{Tag: t.Data, Attrs: t.Attr, Raw: raw, Start: raw, unclosed: !empty})
	case html.EndTagToken:
		tag, _ := z.TagName()
		p.end(string(tag), raw)
	default:
		p.add(comment(raw))
	}
}

func comment(raw string) *Node {
	end := ">"
	if strings.HasPrefix(raw, "<!--") && !strings.HasSuffix(raw, "--!>") {
		end = "-->"
	}
	if !strings.HasSuffix(raw, end) {
		return &Node{Kind: Truncated, Raw: raw}
	}
	return &Node{Kind: Comment, Raw: raw}
}

func (p *parser) add(n *Node) {
	parent := p.open[len(p.open)-1].node
	parent.Children = append(parent.Children, n)
}

func (p *parser) start(n *Node) {
	name := family(n.Tag)
	if n.IsBlock() {
		p.closeFrom(p.find("p"))
	}
	switch name {
	case "td", "tr", "tbody", "h1":
		p.closeFrom(p.find(name))
	case "li":
		if item := p.find(name); item > p.innermost("ul") {
			p.closeFrom(item)
		}
	}
	p.add(n)
	if n.unclosed {
		p.depths[name] = append(p.depths[name], len(p.open))
		p.open = append(p.open, opened{n, p.pos})
	}
}

func (p *parser) end(tag, raw string) {
	depth := p.find(family(tag))
	if depth == 0 {
		p.add(&Node{Kind: Stray, Raw: raw})
		return
	}
	o := p.open[depth]
	p.closeFrom(depth)
	o.node.Raw, o.node.End, o.node.unclosed = p.src[o.pos:p.pos+len(raw)], raw, false
}

// find returns the depth of the innermost open element of a family, or 0. As in
// a browser, what is outside the current table is out of reach.
func (p *parser) find(name string) int {
	if depth := p.innermost(name); depth >= p.innermost("table") {
		return depth
	}
	return 0
}

func (p *parser) innermost(name string) int {
	if depths := p.depths[name]; len(depths) > 0 {
		return depths[len(depths)-1]
	}
	return 0
}

// closeFrom ends the element at depth, if that is not 0, and all those inside it.
func (p *parser) closeFrom(depth int) {
	if depth == 0 {
		return
	}
	for _, o := range p.open[depth:] {
		o.node.Raw = p.src[o.pos:p.pos]
		name := family(o.node.Tag)
		p.depths[name] = p.depths[name][:len(p.depths[name])-1]
	}
	p.open = p.open[:depth]
}
