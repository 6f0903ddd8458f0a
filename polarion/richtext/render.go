package richtext

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// atomTag marks the place of an atom in rendered Markdown. An agent cannot write
// it, since nothing here parses raw HTML.
const atomTag = "wbr"

var linkSchemes = []string{"http", "https", "mailto"}

// markdownParser lacks raw HTML and link definitions, so both stay visible text.
var markdownParser = parser.NewParser(
	parser.WithBlockParsers(inOrder(
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), shallow{parser.NewListParser()},
		parser.NewListItemParser(), parser.NewCodeBlockParser(), parser.NewATXHeadingParser(),
		parser.NewFencedCodeBlockParser(), shallow{parser.NewBlockquoteParser()}, parser.NewParagraphParser(),
	)...),
	parser.WithInlineParsers(inOrder(
		atomParser{}, meter{}, parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(),
		delimiters{parser.NewEmphasisParser()}, delimiters{extension.NewStrikethroughParser()},
	)...),
	parser.WithParagraphTransformers(inOrder(extension.NewTableParagraphTransformer())...),
)

var htmlRenderer = renderer.NewRenderer(renderer.WithNodeRenderers(inOrder(
	html.NewRenderer(html.WithHardWraps(), html.WithXHTML()),
	extension.NewStrikethroughHTMLRenderer(),
	extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
)...))

func inOrder(values ...any) []util.PrioritizedValue {
	ordered := make([]util.PrioritizedValue, len(values))
	for i, v := range values {
		ordered[i] = util.Prioritized(v, i)
	}
	return ordered
}

var sanitiser = func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowElements(strings.Fields("p br hr h1 h2 h3 h4 h5 h6 blockquote pre code strong em del ul ol li table thead tbody tr th td")...)
	p.AllowAttrs("href").OnElements("a")
	p.AllowURLSchemes(linkSchemes...)
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("align").Matching(regexp.MustCompile(`^(left|center|right)$`)).OnElements("th", "td")
	p.AllowAttrs("key").OnElements(atomTag)
	return p
}()

// A rendering is the state of one call of render.
type rendering struct {
	source []byte
	atoms  atomSet
	work   int   // see meter
	err    error // the first
}

var renderingKey = parser.NewContextKey()

func renderingOf(pc parser.Context) *rendering {
	r, _ := pc.Get(renderingKey).(*rendering)
	return r
}

func (r *rendering) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// render returns sanitised HTML for markdown, with an atomTag for each atom.
func render(markdown string, atoms atomSet) (string, error) {
	markdown = newlines.Replace(markdown)
	if err := checkSource(markdown); err != nil {
		return "", err
	}
	r := &rendering{source: []byte(markdown), atoms: atoms}
	pc := parser.NewContext()
	pc.Set(renderingKey, r)
	document := markdownParser.Parse(text.NewReader(r.source), parser.WithContext(pc))
	if r.revise(document, 0); r.err != nil {
		return "", r.err
	}
	var out strings.Builder
	if err := htmlRenderer.Render(&out, r.source, document); err != nil {
		return "", fmt.Errorf("rendering Markdown: %w", err)
	}
	if err := checkCharacters(out.String()); err != nil { // written as an entity
		return "", err
	}
	return sanitiser.Sanitize(out.String()), nil
}
