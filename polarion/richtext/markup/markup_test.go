package markup

import (
	"strings"
	"testing"
)

// outline shows the elements of nodes as tag(children), and leaves as their bytes.
func outline(nodes []*Node) string {
	var b strings.Builder
	for n, entering := range Walk(nodes...) {
		switch {
		case n.Kind == Element && entering:
			b.WriteString(n.Tag + "(")
		case n.Kind == Element:
			b.WriteString(")")
		case entering:
			b.WriteString(n.Raw)
		}
	}
	return b.String()
}

var cases = []struct{ src, outline, closed string }{
	{"<P>a<br>b</P>", "p(abr()b)", "<P>a<br>b</P>"},
	{"<p>a<p><b>b", "p(a)p(b(b))", "<p>a<p><b>b</b></p>"},
	{"<ul><li>a<ol><li>b</ol><li>c", "ul(li(aol(li(b)))li(c))", "<ul><li>a<ol><li>b</ol><li>c</li></ul>"},
	{"<b><table><td>a</b><th>b</table>", "b(table(td(a</b>)th(b)))", "<b><table><td>a</b><th>b</table></b>"},
	{"<div/>a</i>", "div()a</i>", "<div/>a</i>"},
	{"<script><p>", "script(<p>)", "<script><p></script>"},
	{`<p><a href="`, `p(<a href=")`, "<p>&lt;a href=&#34;</p>"},
	{"<!-- a >", "<!-- a >", "&lt;!-- a &gt;"},
}

func TestParseFindsWhereElementsEnd(t *testing.T) {
	for _, c := range cases {
		if nodes := Parse(c.src); outline(nodes) != c.outline || Closed(nodes...) != c.closed {
			t.Errorf("%q: got %q, closed as %q", c.src, outline(nodes), Closed(nodes...))
		}
	}
}

func TestStartWithID(t *testing.T) {
	for _, c := range [][3]string{
		{"<P class=a>", `"`, `<p id="&#34;" class=a>`},
		{"<p id=1 class=a>", "2", `<p id="2" class="a">`},
		{"<hr id=1>", "", "<hr/>"},
	} {
		if got := Parse(c[0])[0].StartWithID(c[1]); got != c[2] {
			t.Errorf("%q: got %q, want %q", c[0], got, c[2])
		}
	}
}

func FuzzParseKeepsEveryByte(f *testing.F) {
	for _, c := range cases {
		f.Add(c.src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		nodes := Parse(src)
		if got := Raw(nodes...); got != src {
			t.Fatalf("got %q", got)
		}
		for n := range All(nodes...) {
			if n.Kind == Element && n.Inner() != Raw(n.Children...) {
				t.Fatalf("%q has the children %q", n.Raw, Raw(n.Children...))
			}
		}
	})
}
