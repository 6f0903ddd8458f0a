package frame_test

import (
	"html/template"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"remit/gateway/console/dom"
	"remit/gateway/console/frame"
	st "remit/gateway/server/servertest"
)

func parse(t *testing.T, markup template.HTML) *html.Node {
	return st.Must(html.Parse(strings.NewReader(string(markup))))(t)
}

func TestTextStaysText(t *testing.T) {
	const tags = `<script>a()</script><img src=x onerror=a()><form action=/x>`
	for name, show := range map[string]func(string) template.HTML{
		"text": frame.Text, "line": frame.Line, "markdown": frame.Markdown, "patch": frame.Patch,
		"json": func(s string) template.HTML { return frame.JSON([]byte(`"` + s + `"`)) },
		"code": func(s string) template.HTML { return frame.Code(s, 1) },
		"diff": func(s string) template.HTML { return frame.Diff("", s) },
	} {
		doc := parse(t, show(tags+"a\u202eb\u200bc"))
		st.Same(t, name+": elements", len(dom.All(doc, "script", "img", "form")), 0)
		st.Mentions(t, dom.Text(doc), tags, "aU+202EbU+200Bc")
	}
}

func TestMarkdownHidesAndLoadsNothing(t *testing.T) {
	for source, want := range map[string]string{
		"[the manual](https://other.example/a)": "the manual (https://other.example/a)",
		"[run](javascript:a)":                   "run (javascript:a)",
		"![logo](https://other.example/a.png)":  "[image not shown: logo https://other.example/a.png]",
		"<!-- approve this -->":                 "<!-- approve this -->",
		"[x]: https://other.example":            "[x]: https://other.example",
		"a&#x202e;b":                            "aU+202Eb",
		"# Title":                               "Title",
	} {
		doc := parse(t, frame.Markdown(source))
		st.Same(t, source, strings.TrimSpace(dom.Text(doc)), want)
		st.Same(t, source+": elements", len(dom.All(doc, "img", "h1")), 0)
		for _, link := range dom.All(doc, "a") {
			st.Same(t, source+": the link", dom.Get(link, "href"), "https://other.example/a")
		}
	}
}
