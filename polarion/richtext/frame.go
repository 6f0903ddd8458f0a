package richtext

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/util"

	"remit/polarion/richtext/markup"
)

// A frame is an element that Markdown sees through, such as a styled span or a
// p. Content remembers its frames instead of being held by them, so that it can
// be moved word by word and still be written inside the same tags.
//
// Frames are counted from the nearest enclosing block, which is the zero frame.
type frame struct {
	path  []*markup.Node // outermost first
	boxed int            // the length of the path up to its innermost block element
	marks marks          // what the elements after that add up to
}

// enter returns the frame inside n, which is a child of f.
func (f *frame) enter(n *markup.Node) *frame {
	inner := &frame{path: append(slices.Clip(f.path), n), boxed: f.boxed, marks: f.marks.inside(n)}
	if n.IsBlock() {
		inner.boxed, inner.marks = len(inner.path), marks{}
	}
	return inner
}

// box returns the p or div that content is in, or nil if it is bare.
func (f *frame) box() *markup.Node {
	if f.boxed == 0 {
		return nil
	}
	return f.path[f.boxed-1]
}

// outer returns f without its inline elements.
func (f *frame) outer() *frame { return &frame{path: f.path[:f.boxed], boxed: f.boxed} }

// unmarked returns f up to the first element that Markdown shows.
func (f *frame) unmarked() *frame {
	base := f.outer()
	for _, n := range f.path[f.boxed:] {
		inner := base.enter(n)
		if inner.marks != (marks{}) {
			break
		}
		base = inner
	}
	return base
}

// within returns the inline elements of f, placed inside base.
func (f *frame) within(base *frame) *frame {
	for _, n := range f.path[f.boxed:] {
		base = base.enter(n)
	}
	return base
}

// marks are the inline formats that Markdown can say.
type marks struct {
	link                       string
	struck, bold, italic, code bool
}

var boldWeight = regexp.MustCompile(`^(bold|[6-9]00)`)

// inside returns the marks of text in n, given those around n.
func (m marks) inside(n *markup.Node) marks {
	switch n.Tag {
	case "a":
		m.link = safeURL(n.Attr("href"))
	case "s", "strike", "del":
		m.struck = true
	case "b", "strong":
		m.bold = true
	case "i", "em":
		m.italic = true
	case "code", "tt":
		m.code = true
	}
	for declaration := range strings.SplitSeq(strings.ToLower(n.Attr("style")), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		switch value = strings.TrimSpace(value); strings.TrimSpace(property) {
		case "font-weight":
			m.bold = boldWeight.MatchString(value)
		case "font-style":
			m.italic = value != "normal"
		case "text-decoration", "text-decoration-line":
			m.struck = m.struck || strings.Contains(value, "line-through")
		}
	}
	return m
}

// shared returns the marks that m and other have in common, up to the first in
// which they differ. The order is that in which Markdown nests them.
func (m marks) shared(other marks) marks {
	switch {
	case m.link != other.link:
		return marks{}
	case m.struck != other.struck:
		return marks{link: m.link}
	case m.bold != other.bold:
		m.bold, m.italic, m.code = false, false, false
	case m.italic != other.italic:
		m.italic, m.code = false, false
	case m.code != other.code:
		m.code = false
	}
	return m
}

// safeURL returns href in its encoded form if an agent may link to it, or "".
func safeURL(href string) string {
	u, err := url.Parse(string(util.URLEscape([]byte(strings.TrimSpace(href)), false)))
	if err != nil || !slices.Contains(linkSchemes, u.Scheme) || len(u.String()) > maxURL {
		return ""
	}
	return u.String()
}
