package frame

import (
	"bytes"
	"html/template"
	"regexp"
	"strings"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// maxMarkdown bounds the parser's time. Longer texts are shown as they were written.
const maxMarkdown = 32 << 10

var (
	// Without the parsers for HTML and for link definitions, both stay text that the reader sees.
	markdown = goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		)),
		goldmark.WithExtensions(extension.Table, extension.Strikethrough),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(honest{}, 1))),
	)
	sanitizer = newSanitizer()
	emoji     = regexp.MustCompile(`(\p{So})\x{FE0F}`) // the selector only asks for colour
)

func without[P any](parsers []util.PrioritizedValue, unwanted P) (rest []util.PrioritizedValue) {
	for _, p := range parsers {
		if p.Value != any(unwanted) {
			rest = append(rest, p)
		}
	}
	return rest
}

func newSanitizer() *bluemonday.Policy {
	p := bluemonday.NewPolicy().AllowElements(strings.Fields("p br hr h3 h4 em strong del code pre blockquote ul ol li table thead tbody tr th td")...)
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowAttrs("href").OnElements("a")
	return p.AllowURLSchemes("http", "https").RequireNoReferrerOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)
}

// Markdown shows an agent's Markdown. It loads nothing, and a link's text is always its address.
func Markdown(source string) template.HTML {
	var out bytes.Buffer
	if len(source) > maxMarkdown || markdown.Convert([]byte(emoji.ReplaceAllString(typed(source), "$1")), &out) != nil {
		return Text(source)
	}
	return markup(`<div class="prose">%s</div>`, reveal(sanitizer.Sanitize(out.String())))
}

// honest renders what could pass for something else.
type honest struct{}

func (honest) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindHeading} {
		r.Register(kind, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			opening, closing := around(n)
			if !entering {
				opening = closing
			}
			_, err := w.WriteString(string(opening))
			return ast.WalkContinue, err
		})
	}
}

func around(n ast.Node) (opening, closing template.HTML) {
	switch n := n.(type) {
	case *ast.Link:
		return "", markup(` (<a href="%s">%[1]s</a>)`, string(util.URLEscape(n.Destination, true)))
	case *ast.Image:
		return "[image not shown: ", markup(` %s]`, string(n.Destination))
	case *ast.Heading: // below the page's own
		if n.Level <= 2 {
			return "<h3>", "</h3>"
		}
	}
	return "<h4>", "</h4>"
}
